//! Loading a kernel, and launching it with an explicit grid and block.

use std::marker::PhantomData;

use gridstride_std::launch::{Entry, InParts, Kernel, Map, Reduce, SafeKernel, Scan, Select};

use super::{Args, Packed, Ptx, ReadyKernel};
use crate::backend::{Launch, Resources};
use crate::device::Device;
use crate::types::{Error, Result, require};

/// What `#[kernel]`, `#[map]`, `#[reduce]`, `#[scan]` and `#[select]` give the host.
pub trait Loadable: sealed::Loadable {}

mod sealed {
    pub trait Loadable {
        /// The entry point, the elements in a map's or a reduction's packet, and a reduction's other kernels.
        fn into_parts(self) -> (super::Entry, usize, Option<&'static super::InParts>);
    }
}

macro_rules! loadable {
    ($([$($generics:tt)*] $handle:ty: |$it:ident| $parts:expr;)*) => {$(
        impl<$($generics)*> Loadable for $handle {}
        impl<$($generics)*> sealed::Loadable for $handle {
            fn into_parts(self) -> (Entry, usize, Option<&'static InParts>) {
                let $it = self;
                $parts
            }
        }
    )*};
}

loadable! {
    [P] Kernel<P>: |kernel| (kernel.entry(), 1, None);
    [P] SafeKernel<P>: |kernel| (kernel.entry(), 1, None);
    [P, R] Scan<P, R>: |scan| (scan.entry(), 1, None);
    [P, R] Select<P, R>: |selection| (selection.entry(), 1, None);
    [P, R, const RANK: usize] Reduce<P, R, RANK>: |reduction| Reduce::into_parts(reduction);
    [P, const RANK: usize] Map<P, RANK>: |map| {
        let (entry, packet_len) = Map::into_parts(map);
        (entry, packet_len, None)
    };
}

/// A kernel or a pattern that is ready to run on one stream. Arguments of the wrong number, type or
/// mutability do not compile.
///
/// ```
/// use gridstride::{Device, Launch, kernels};
///
/// let device = Device::auto()?;
/// let (x, mut y) = (device.upload(&[1.0f32, 2.0])?, device.upload(&[1.0f32, 1.0])?);
/// let axpy = device.load(kernels::PTX, kernels::axpy())?;
/// // SAFETY: `y` is as long as `x`.
/// unsafe { axpy.launch(Launch::new(4, 128), (2.0f32, &x, &mut y))? };
/// assert_eq!(device.download(&y)?, [3.0, 5.0]);
/// # Ok::<(), gridstride::Error>(())
/// ```
pub struct Launcher<K> {
    pub(super) device: Device,
    pub(super) kernel: ReadyKernel,
    pub(super) packet_len: usize,
    pub(super) in_parts: Option<&'static InParts>,
    kind: PhantomData<K>,
}

impl Device {
    /// Readies a kernel or a pattern. A GPU compiles the PTX when it is first loaded.
    ///
    /// # Errors
    /// [`Error::Ptx`] if the PTX lacks the kernel, is from another build of it, or
    /// is refused by the driver, if a value parameter holds a reference, and if a generic kernel was not compiled
    /// for these arguments.
    #[inline]
    pub fn load<K: Loadable>(&self, ptx: Ptx, kernel: K) -> Result<Launcher<K>> {
        let (entry, packet_len, in_parts) = kernel.into_parts();
        Ok(Launcher {
            device: self.clone(),
            kernel: ReadyKernel::new(self, ptx, &entry)?,
            packet_len,
            in_parts,
            kind: PhantomData,
        })
    }
}

impl<K> Launcher<K> {
    /// What the kernel takes of a GPU with the blocks of `launch`. `None` on the CPU device.
    ///
    /// # Errors
    /// [`Error::InvalidLaunch`] if the launch is beyond a limit.
    pub fn resources(&self, launch: Launch) -> Result<Option<Resources>> {
        self.kernel.resources(&self.device, launch)
    }
}

impl<P> Launcher<Kernel<P>> {
    /// Queues the kernel.
    ///
    /// # Errors
    /// [`Error::InvalidLaunch`], which names the limit, and on the CPU
    /// device [`Error::Kernel`].
    ///
    /// # Safety
    /// The launch and the arguments must meet the kernel's own conditions: it must stay inside its
    /// arrays, write only those passed as `*mut`, and not race. [`Device::cpu_checked`] tests that.
    pub unsafe fn launch<'a>(&self, launch: Launch, args: impl Args<'a, P>) -> Result<()> {
        // SAFETY: the types match, and the rest is the caller's condition.
        unsafe { self.kernel.launch(&self.device, launch, &Packed::of(args)) }
    }
}

impl<P> Launcher<SafeKernel<P>> {
    /// Queues the kernel.
    ///
    /// # Errors
    /// [`Error::InvalidLaunch`], which names the limit, [`Error::InvalidInput`] if an array does not have the shape
    /// given with it or is empty where the kernel takes `&T`, and on the CPU device [`Error::Kernel`].
    pub fn launch<'a>(&self, launch: Launch, args: impl Args<'a, P>) -> Result<()> {
        let (packed, name) = (Packed::of(args), self.kernel.loaded.entry.name);
        for &(position, len) in &packed.lens {
            require!(len > 0, "`{name}` takes one element as argument {position}, and the array is empty");
        }
        // Past this, two threads could get the same number, and so the same elements.
        let threads: f64 = launch.grid().into_iter().chain(launch.block()).map(f64::from).product();
        if threads > 2f64.powi(62) {
            return Err(Error::InvalidLaunch(format!(
                "cannot launch `{name}`: {threads:e} threads pass the limit of 2^62"
            )));
        }
        // SAFETY: the kernel is safe code, its arrays come with their sizes, and the borrows keep written ones apart.
        unsafe { self.kernel.launch(&self.device, launch, &packed) }
    }
}

impl<K> std::fmt::Debug for Launcher<K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` on {}", self.kernel.loaded.entry.name, self.device.info().id)
    }
}
