//! Loading a kernel, and launching it with an explicit grid and block.

use std::marker::PhantomData;
use std::sync::Arc;

use gridstride_std::Constant;
use gridstride_std::launch::{Entry, Kernel, Map, Reduce};

use super::Packed;
use crate::backend::{Backend, Loaded, Place, Transfer, Work};
use crate::error::require;
use crate::{Args, Device, Launch, Pod, Ptx, Result};

/// What `#[kernel]`, `#[map]` and `#[reduce]` give the host.
pub trait Loadable: sealed::Loadable {}

mod sealed {
    pub trait Loadable {
        /// The entry point, and for a pattern the elements in a packet.
        fn into_parts(self) -> (super::Entry, usize);
    }
}

impl<P> Loadable for Kernel<P> {}
impl<P> sealed::Loadable for Kernel<P> {
    fn into_parts(self) -> (Entry, usize) {
        (self.entry(), 1)
    }
}

impl<P, const RANK: usize> Loadable for Map<P, RANK> {}
impl<P, const RANK: usize> sealed::Loadable for Map<P, RANK> {
    fn into_parts(self) -> (Entry, usize) {
        Map::into_parts(self)
    }
}

impl<P, R, const RANK: usize> Loadable for Reduce<P, R, RANK> {}
impl<P, R, const RANK: usize> sealed::Loadable for Reduce<P, R, RANK> {
    fn into_parts(self) -> (Entry, usize) {
        Reduce::into_parts(self)
    }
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
    pub(crate) kernel: Arc<Loaded>,
    pub(super) packet_len: usize,
    kind: PhantomData<K>,
}

/// What a kernel takes of a GPU, for one block shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// Registers for each thread.
    pub registers: usize,
    /// Shared memory for each block, static and dynamic.
    pub shared_bytes: usize,
    /// Local memory for each thread: arrays and spills that are not in registers.
    pub local_bytes: usize,
    /// The blocks that a multiprocessor holds at once.
    pub blocks_per_multiprocessor: usize,
    /// Their share of the threads that it could hold, from 0 to 1.
    pub occupancy: f64,
}

impl Device {
    /// Readies a kernel, a map or a reduction. A GPU compiles the PTX when it is first loaded.
    ///
    /// # Errors
    /// [`Error::Ptx`](crate::Error::Ptx) if the PTX lacks the kernel, is from another build of it, or
    /// is refused by the driver, and if a value parameter holds a reference.
    pub fn load<K: Loadable>(&self, ptx: Ptx, kernel: K) -> Result<Launcher<K>> {
        let (entry, packet_len) = kernel.into_parts();
        Ok(Launcher { device: self.clone(), kernel: self.context().load(ptx, entry)?, packet_len, kind: PhantomData })
    }

    /// Sets an array that a kernel crate declared with `constant!`. It first waits for every stream.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) in a recording, and those of [`Device::load`].
    pub fn set_constant<T: Pod, const N: usize, const ID: u64>(
        &self,
        ptx: Ptx,
        _array: &Constant<T, N, ID>,
        values: &[T; N],
    ) -> Result<()> {
        self.check_unrecorded("set a constant")?;
        let bytes = bytemuck::bytes_of(values);
        let gpu = match &self.context().backend {
            Backend::Cpu(cpu) => {
                cpu.set_constant(ID, bytes);
                return Ok(());
            }
            Backend::Gpu(gpu) => gpu,
        };
        if let Some(address) = gpu.find_constant(ptx, ID, bytes.len())? {
            let from = Place { address: bytes.as_ptr() as usize, pitch: bytes.len(), on_host: true };
            let to = Place { address, on_host: false, ..from };
            gpu.call(cust::context::CurrentContext::synchronize)?;
            // SAFETY: the array has this size, and the wait keeps `values` borrowed.
            unsafe { self.submit(&Work::Copy(Transfer { from, to, row_bytes: bytes.len(), rows: 1 }), &[])? };
            self.synchronize()?;
        }
        Ok(())
    }

    /// # Safety
    /// The arguments must be those of the kernel, and must meet its conditions.
    pub(crate) unsafe fn launch_packed(&self, kernel: &Arc<Loaded>, launch: Launch, packed: &Packed<'_>) -> Result<()> {
        kernel.limits.check(&kernel.entry, &launch)?;
        let bytes: usize = kernel.entry.param_bytes.iter().sum();
        require!(bytes <= 4096, "the parameters of `{}` take {bytes} bytes, and the limit is 4096", kernel.entry.name);
        let capped = self.context().for_blocks_of(launch.block().iter().product(), kernel)?;
        let kernel = capped.as_ref().unwrap_or(kernel);
        // SAFETY: the caller's condition.
        unsafe { self.submit(&Work::Launch { kernel, launch, params: &packed.params }, &packed.memory) }
    }
}

impl<K> Launcher<K> {
    /// What the kernel takes of a GPU with the blocks of `launch`. `None` on the CPU device.
    ///
    /// # Errors
    /// [`Error::InvalidLaunch`](crate::Error::InvalidLaunch) if the launch is beyond a limit.
    pub fn resources(&self, launch: Launch) -> Result<Option<Resources>> {
        self.kernel.limits.check(&self.kernel.entry, &launch)?;
        let (context, threads) = (self.device.context(), launch.block().iter().product());
        let capped = context.for_blocks_of(threads, &self.kernel)?;
        let on_gpu = context.gpu().zip(capped.as_ref().unwrap_or(&self.kernel).on_gpu.as_ref());
        on_gpu.map(|(gpu, kernel)| gpu.resources(kernel, threads, launch.shared_bytes())).transpose()
    }
}

impl<P> Launcher<Kernel<P>> {
    /// Queues the kernel.
    ///
    /// # Errors
    /// [`Error::InvalidLaunch`](crate::Error::InvalidLaunch), which names the limit, and on the CPU
    /// device [`Error::Kernel`](crate::Error::Kernel).
    ///
    /// # Safety
    /// The launch and the arguments must meet the kernel's own conditions: it must stay inside its
    /// arrays, write only those passed as `*mut`, and not race. [`Device::cpu_checked`] tests that.
    pub unsafe fn launch<'a>(&self, launch: Launch, args: impl Args<'a, P>) -> Result<()> {
        // SAFETY: the types match, and the rest is the caller's condition.
        unsafe { self.device.launch_packed(&self.kernel, launch, &Packed::of(args)) }
    }
}

impl<K> std::fmt::Debug for Launcher<K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}` on {}", self.kernel.entry.name, self.device.info().id)
    }
}

pub(crate) fn entry_of(kernel: impl Loadable) -> Entry {
    kernel.into_parts().0
}
