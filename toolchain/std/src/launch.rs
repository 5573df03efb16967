//! The handles that the attribute macros give the host, which carry a kernel's parameter types.

use alloc::string::String;
use core::marker::PhantomData;

use crate::algorithms::stencil::Tiling;
use crate::algorithms::stencil::general::Demand;
use crate::algorithms::tuning::Resident;
pub use crate::array::{Output, Shaped};
use crate::constant::mix;

/// A parameter passed by value.
pub struct Value<T>(PhantomData<T>);
/// A `&[T]` parameter.
pub struct Slice<T>(PhantomData<T>);
/// A `*const T` or `&T` parameter.
pub struct Ptr<T>(PhantomData<T>);
/// A `*mut T` parameter, or a pattern's `&mut T`.
pub struct PtrMut<T>(PhantomData<T>);
/// A stencil's read-only field of `T`.
pub struct ReadOnly<T>(PhantomData<T>);
/// A stencil's `&[T]` parameter.
pub struct Table<T>(PhantomData<T>);

/// The launches that a kernel accepts. Zero stands for no bound.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub block: Option<[u32; 3]>,
    pub max_threads: u32,
    pub min_blocks: u32,
    /// The kernel uses no axis after this many.
    pub axes: usize,
}

impl Shape {
    pub const fn at_most(max_threads: u32, min_blocks: u32) -> Self {
        Self { block: None, max_threads, min_blocks, axes: 3 }
    }

    pub const fn exactly(sizes: &[u32], min_blocks: u32) -> Self {
        let mut block = [1; 3];
        block.split_at_mut(sizes.len()).0.copy_from_slice(sizes);
        Self { block: Some(block), ..Self::at_most(block[0] * block[1] * block[2], min_blocks) }
    }
}

/// A kernel, without its types.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub name: &'static str,
    pub module_path: &'static str,
    pub on_cpu: unsafe fn(*const *const u8),
    /// Does all that its usual launch does, as plain loops. It takes the same parameters.
    pub whole: Option<unsafe fn(*const *const u8)>,
    /// The size of each parameter as the driver passes it.
    pub param_bytes: &'static [usize],
    pub shape: Shape,
    pub stamp: Stamp,
    /// Why it cannot be loaded, if it stands in for an instance of a generic kernel that was not compiled.
    pub unlisted: Option<fn() -> String>,
}

/// What tells one build of a kernel from another. The GPU's build leaves the same in the PTX.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    /// See [`code_stamp`].
    pub code: u64,
    /// A hash of the package's name and version.
    pub package: u64,
    /// The kernel's file belongs to another package, as with `#[path]`.
    pub is_borrowed: bool,
    /// The package's features that are on.
    pub features: &'static [&'static str],
}

/// Adds to the hash of a kernel's source the numbers that its host relies on, such as its types' sizes.
#[doc(hidden)]
pub const fn code_stamp(mut source: u64, mut numbers: &[usize]) -> u64 {
    while let [first, rest @ ..] = numbers {
        (source, numbers) = (mix(source, *first as u64), rest);
    }
    source
}

#[doc(hidden)]
pub const fn param_bytes<T: Copy>() -> usize {
    assert!(size_of::<T>() > 0, "a kernel's parameter cannot be of size zero");
    size_of::<T>()
}

/// An explicit kernel, whose parameters are the tuple `P`.
#[repr(C)]
pub struct Kernel<P>(pub(crate) Entry, PhantomData<fn(P)>);

impl<P> Kernel<P> {
    /// Has launchers refuse a grid or a block that extends along a later axis.
    #[doc(hidden)]
    pub const fn using_axes(mut self, axes: usize) -> Self {
        self.0.shape.axes = axes;
        self
    }

    /// Has launchers refuse any other block.
    #[doc(hidden)]
    pub const fn requiring_block(mut self, block: [u32; 3]) -> Self {
        self.0.shape.block = Some(block);
        self
    }
}

/// An explicit kernel that safe code can launch: a safe function that takes no raw pointer, and writes through an
/// [`Output`] or a slice of atomics.
#[repr(C)]
pub struct SafeKernel<P>(pub(crate) Entry, PhantomData<fn(P)>);

macro_rules! explicit_kernels {
    ($($handle:ident),*) => {$(
        impl<P> $handle<P> {
            /// The kernel's name.
            pub const fn name(&self) -> &'static str {
                self.0.name
            }

            /// # Safety
            /// `P` must describe the entry's parameters, and a `SafeKernel` must be sound for any launch.
            #[doc(hidden)]
            pub const unsafe fn from_entry(entry: Entry) -> Self {
                Self(entry, PhantomData)
            }

            #[doc(hidden)]
            pub const fn entry(&self) -> Entry {
                self.0
            }
        }
    )*};
}

explicit_kernels!(Kernel, SafeKernel);

/// A [`macro@crate::map`] over `RANK` dimensions, whose parameters are the tuple `P`.
#[repr(C)]
pub struct Map<P, const RANK: usize>(pub(crate) Entry, usize, PhantomData<fn(P)>);

/// A [`macro@crate::reduce`] over `RANK` dimensions, with parameters `P` and result `R`.
#[repr(C)]
pub struct Reduce<P, R, const RANK: usize>(pub(crate) Entry, usize, Option<&'static InParts>, PhantomData<fn(P) -> R>);

/// A [`macro@crate::scan`], with parameters `P` and outputs `R`.
#[repr(C)]
pub struct Scan<P, R>(pub(crate) Entry, PhantomData<fn(P) -> R>);

/// A [`macro@crate::select`], with parameters `P` and outputs `R`.
#[repr(C)]
pub struct Select<P, R>(pub(crate) Entry, PhantomData<fn(P) -> R>);

/// The kernels that reduce many parts of an array.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct InParts {
    pub segments: Entry,
    pub columns: Entry,
    pub packet_len: usize,
    /// The size of one element of each array, together.
    pub element_bytes: usize,
    pub accumulator_bytes: usize,
}

#[doc(hidden)]
impl<P, const RANK: usize> Map<P, RANK> {
    /// # Safety
    /// The entry must be the kernel that the pattern's macro wrote for these types.
    pub const unsafe fn from_entry(entry: Entry, packet_len: usize) -> Self {
        Self(entry, packet_len, PhantomData)
    }

    pub const fn into_parts(self) -> (Entry, usize) {
        (self.0, self.1)
    }
}

#[doc(hidden)]
impl<P, R, const RANK: usize> Reduce<P, R, RANK> {
    /// # Safety
    /// As for a map, for all the entries.
    pub const unsafe fn from_entry(entry: Entry, packet_len: usize, in_parts: Option<&'static InParts>) -> Self {
        Self(entry, packet_len, in_parts, PhantomData)
    }

    pub const fn into_parts(self) -> (Entry, usize, Option<&'static InParts>) {
        (self.0, self.1, self.2)
    }
}

macro_rules! chained {
    ($($handle:ident),*) => {$(
        #[doc(hidden)]
        impl<P, R> $handle<P, R> {
            /// # Safety
            /// As for a map.
            pub const unsafe fn from_entry(entry: Entry) -> Self {
                Self(entry, PhantomData)
            }

            pub const fn entry(&self) -> Entry {
                self.0
            }
        }
    )*};
}

chained!(Scan, Select);

/// The kernels for a rule of radius 1 with one boundary all round.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Pipelined {
    pub step: Entry,
    pub fused: Entry,
    pub fused_insulated: Entry,
    pub tiling: Tiling,
}

/// The kernels that run one update rule.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct RuleKernels {
    pub demand: Demand,
    pub pipelined: Option<Pipelined>,
    pub walk: Entry,
    /// The usual one, and the one to fall back on.
    pub resident: [Option<(Entry, Resident)>; 2],
    /// Those that keep a larger plate on the chip: for held sides, and for any.
    pub large: [Option<(Entry, Resident)>; 2],
}

impl RuleKernels {
    /// Every entry point.
    pub fn entries(&mut self) -> impl Iterator<Item = &mut Entry> {
        let pipelined = self.pipelined.iter_mut().flat_map(|of| [&mut of.step, &mut of.fused, &mut of.fused_insulated]);
        pipelined
            .chain([&mut self.walk])
            .chain(self.resident.iter_mut().chain(&mut self.large).flatten().map(|(entry, _)| entry))
    }
}

/// A [`macro@crate::stencil`] over cells of type `T`, whose parameters are the tuple `P`.
#[repr(C)]
pub struct Rule<T, P>(pub(crate) RuleKernels, PhantomData<fn(T, P)>);

#[doc(hidden)]
impl<T, P> Rule<T, P> {
    /// # Safety
    /// The entries must be the kernels that `#[stencil]` wrote for these types.
    pub const unsafe fn from_kernels(kernels: RuleKernels) -> Self {
        Self(kernels, PhantomData)
    }

    pub const fn kernels(&self) -> RuleKernels {
        self.0
    }
}
