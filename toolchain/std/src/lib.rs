//! What a kernel calls. The same source compiles for the GPU and for gridstride's CPU device.
//!
//! Where rust-cuda's `cuda_std` has a name for something, this crate uses it. The feature `rust-cuda` adds the names
//! that only its kernels need.
//!
//! | Layer | Module |
//! |---|---|
//! | Entry points | [`macro@kernel`], and the safe patterns [`macro@map`], [`macro@reduce`], [`macro@scan`], [`macro@select`] and [`macro@stencil`] |
//! | Threads | [`thread`], [`warp`], [`block`], [`grid`] |
//! | Memory | [`mod@array`], [`global`], [`mod@shared`], [`constant!`], [`atomic`] |
//! | Arithmetic | [`float`], [`random`], [`unroll!`] |

#![no_std]
#![cfg_attr(
    target_os = "cuda",
    feature(allow_internal_unstable, asm_experimental_arch, core_intrinsics, link_llvm_intrinsics, stdarch_nvptx),
    feature(abi_unadjusted, auto_traits, negative_impls),
    allow(internal_features)
)]

extern crate alloc;
#[cfg(not(target_os = "cuda"))]
extern crate std;

// From the top layer to the bottom one.
mod compat;

mod algorithms;
#[cfg(not(target_os = "cuda"))]
mod instances;
pub mod launch;

pub mod array;
pub mod atomic;
pub mod block;
mod constant;
mod copies;
pub mod global;
pub mod grid;
mod math;
mod printing;
pub mod random;
pub mod shared;
pub mod thread;
mod unroll;
pub mod warp;

mod arch;

pub use algorithms::stencil::neighbours as stencil;
pub use array::Index;
pub use bytemuck::Pod;
#[cfg(feature = "rust-cuda")]
pub use compat::rest::root::*;
pub use compat::{address_space, gpu_only, prelude};
pub use constant::Constant;
#[cfg(feature = "half")]
pub use half;
pub use math::GpuFloat;

/// The traits of floats.
pub mod float {
    #[cfg(feature = "half")]
    pub use crate::math::Half;
    pub use crate::math::{GpuFloat, Real};
}

/// Marks a kernel: a function that every thread of a launch runs.
///
/// ```
/// use gridstride_std::array::Output;
/// use gridstride_std::{grid, kernel};
///
/// #[kernel]
/// pub fn square(x: &[f32], y: &mut Output<f32>) {
///     for i in grid::stride(y.len()) {
///         y[i] = x[i] * x[i];
///     }
/// }
/// assert_eq!(square().name(), "square");
/// ```
///
/// On the host, `square()` returns a handle for a device to load. Parameters are `Copy` values (give structs
/// `#[repr(C)]`), `&[T]`, `&T`, `&`[`Shaped`](array::Shaped), `&mut `[`Output`](array::Output), slices of
/// atomics, `*const T` and `*mut T`.
/// The handle is a [`launch::Kernel`], or a [`launch::SafeKernel`] for a function that meets its conditions.
///
/// | Option | Meaning |
/// |---|---|
/// | `block = 256`, `block = [32, 8]` | The only block shape that the kernel accepts. |
/// | `max_threads = 256` | The largest block, which lets each thread have more registers. |
/// | `min_blocks = 2` | With either: keep registers low enough for this many blocks per multiprocessor. |
/// | `T = [f32, f64]`, `N = [4, 8]` | What to compile a generic parameter for. The patterns take this too. |
pub use gridstride_macros::kernel;

/// Turns a safe function of single elements into a tuned kernel over whole arrays.
///
/// ```
/// use gridstride_std::{Index, map};
///
/// #[map]
/// pub fn scale(factor: f32, x: &f32, y: &mut f32) {
///     *y = factor * x;
/// }
///
/// #[map]
/// pub fn transpose(Index([row, col]): Index<2>, from: &[f32], rows: usize, to: &mut f32) {
///     *to = from[col * rows + row];
/// }
/// ```
///
/// `&T` and `&mut T` are this element of an array, `&[T]` and `&`[`Shaped`](array::Shaped) are whole arrays to read, a
/// slice of atomics is one to update, and anything else is a value for all elements. A first parameter of type
/// [`Index`] is the element's position.
pub use gridstride_macros::map;

/// Like [`macro@map`], and combines the values that the function returns.
///
/// ```
/// use gridstride_std::float::Real;
/// use gridstride_std::reduce;
///
/// #[reduce(identity = [0.0; 2], combine = |a, b| [a[0] + b[0], a[1].max_or_nan(b[1])])]
/// pub fn total_and_peak(x: &f32) -> [f64; 2] {
///     [f64::from(*x), f64::from(x.abs())]
/// }
/// ```
///
/// The result must be [`Pod`]. `combine` must be associative and commutative, but for rounding.
/// The order of combining depends only on the length and on any launch that you choose, so results
/// repeat on every device. It also runs along an axis, and over segments.
pub use gridstride_macros::reduce;

/// Like [`macro@reduce`], and writes the running total at every element.
///
/// ```
/// use gridstride_std::scan;
///
/// /// Solves `y[i] = a[i] * y[i - 1] + b[i]`, by composing the steps.
/// #[scan(identity = [1.0, 0.0], combine = |f, g| [g[0] * f[0], g[0] * f[1] + g[1]])]
/// pub fn recurrence(a: &f64, b: &f64) -> [f64; 2] {
///     [*a, *b]
/// }
/// ```
///
/// The result must be [`Pod`], of at most 64 bytes. `combine` must be associative, but for rounding. It gets the
/// earlier value first, so it need not be commutative. The order depends on nothing but the result's size.
pub use gridstride_macros::scan;

/// Like [`macro@map`], and keeps some of the elements, in their order.
///
/// ```
/// use gridstride_std::{Index, select};
///
/// #[select]
/// pub fn above(x: &f32, limit: f32) -> bool {
///     *x > limit
/// }
///
/// #[select]
/// pub fn places_of_nans(Index([i]): Index<1>, x: &f32) -> Option<u64> {
///     x.is_nan().then_some(i as u64)
/// }
/// ```
///
/// A function that returns `bool` keeps elements of its first array, and one that returns an `Option` keeps what is in
/// it. What is kept must be [`Pod`], of at most 64 bytes.
pub use gridstride_macros::select;

/// Turns an update rule into a stencil, with many steps fused into each pass over memory.
///
/// ```
/// use gridstride_std::stencil::{self, Cross};
///
/// #[gridstride_std::stencil]
/// pub fn smooth(cell: Cross<f32>, weight: f32) -> f32 {
///     cell.center + weight * (cell.north + cell.south + cell.west + cell.east - 4.0 * cell.center)
/// }
/// ```
///
/// The first parameter is a neighbourhood from [`mod@stencil`]. The others are, in any order:
///
/// | Parameter | Is | The host gives |
/// |---|---|---|
/// | `weight: f32` | A value for all cells | the value |
/// | `density: &f32` | This cell of a read-only field | a `&Field` |
/// | `k: &Cross<f32>` | The same, with its neighbours | a `&Field` |
/// | `table: &[f32]` | A whole read-only array | a `&Field` |
/// | `#[previous] before: f32` | The cell's value one step earlier | nothing |
/// | `#[position] at: [usize; 2]` | The cell's index along each axis | nothing |
/// | `#[step] step: u64` | The step's number, from 0 | nothing |
///
/// The rule is also run on cells whose results are thrown away, so it must not panic on any neighbourhood or previous
/// value. Its fields, position and step are always real ones.
///
/// | Option | Meaning |
/// |---|---|
/// | `fused_steps = 4` | The most steps in a pass. |
/// | `fallback = false` | Leave out the fused kernel that a solver takes if the usual one spills, to build faster. |
pub use gridstride_macros::stencil;

/// Has the CPU device treat a helper function as it does a kernel's own body: the checking mode sees
/// its pointers and `core`'s atomics, and its `x.sin()` and `x.max(y)` give the GPU's bits.
pub use gridstride_macros::traced;

/// For the macros' expansions and gridstride's own crates. Not covered by the version number.
#[doc(hidden)]
pub mod __private {
    pub use crate::algorithms::stencil::neighbours::sealed::Reading;
    pub use crate::algorithms::stencil::{AnyValue, Edge, Pass, Tiling, Value, fused, general, step, step_threads};
    #[cfg(not(target_os = "cuda"))]
    pub use crate::algorithms::whole;
    pub use crate::algorithms::{
        Extent, Operands, Share, Visitor, map, map_singly, reduce::*, tuning, walk, walk_share,
    };
    pub use crate::algorithms::{chain::*, columns::*, results::*, scan::*, segments::*, select::*};
    pub use crate::arch::entry::*;
    pub use crate::arch::{aligned_barrier, opaque, opaque_word};
    pub use crate::array::__slice as slice;
    pub use crate::compat::shared::SharedStatic;
    pub use crate::constant::site_id;
    pub use crate::copies::*;
    #[cfg(not(target_os = "cuda"))]
    pub use crate::instances::*;
    pub use crate::printing::{Compact, print};
    pub use gridstride_macros::{compact_args, inline_on_a_gpu};
}
