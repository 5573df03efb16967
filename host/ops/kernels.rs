//! The textbook kernels, to load from [`PTX`] and launch with a grid and block of your own.
//!
//! Each has grid-stride loops, so any launch that it accepts gives the right answer. For the tuned
//! kernels under a launch of your own, see [`Device::with_launch`].

use gridstride_kernels::catalogue::{
    AxpyKernel, HeatKernel, MODULE_FOR_HOPPER, MatmulKernel, SumKernel, UntypedKernels, module_of,
};

use crate::backend::{Launch, Resources};
use crate::device::Device;
use crate::launch::{Ptx, ReadyKernel};
use crate::types::{Float, Result};

/// The built-in kernels' PTX.
pub const PTX: Ptx = Ptx::BUILT_IN;

/// `(a, x, y)`: `y = a * x + y`, along x. To be safe, `y` must be as long as `x`.
pub const fn axpy<T: Float>() -> AxpyKernel<T> {
    T::KERNELS.plain_axpy
}

/// `(plate, next, rows, cols, r)`: one heat step with fixed edges, x along a row and y down the
/// columns. To be safe, `next` must hold `rows * cols` cells.
pub const fn heat<T: Float>() -> HeatKernel<T> {
    T::KERNELS.plain_heat
}

/// As [`heat`], through a shared-memory tile with a halo. Blocks are 16 by 16.
pub const fn heat_tiled<T: Float>() -> HeatKernel<T> {
    T::KERNELS.tiled_heat
}

/// `(x, total)`: adds each element to `total[0]` atomically, along x. To be safe, `total` must not
/// be empty.
pub const fn sum_atomic<T: Float>() -> SumKernel<T> {
    T::KERNELS.atomic_sum
}

/// `(x, partials)`: each block's share of the sum, by a tree in shared memory, along x. To be safe,
/// `partials` must hold an element for each block.
pub const fn sum_tree<T: Float>() -> SumKernel<T> {
    T::KERNELS.tree_sum
}

/// `([m, n, k], alpha, a, b, beta, c)`: [`Device::matmul`] with a thread for each element, x along a
/// row. To be safe, the matrices must have those sizes.
pub const fn matmul<T: Float>() -> MatmulKernel<T> {
    T::KERNELS.plain_matmul
}

/// As [`matmul`], through shared-memory tiles. Blocks are 16 by 16.
pub const fn matmul_tiled<T: Float>() -> MatmulKernel<T> {
    T::KERNELS.tiled_matmul
}

/// The name of each built-in kernel for `T`, and what it takes of a GPU in the blocks that it
/// requires, or else in blocks of up to 256 threads. It is empty on the CPU device. The names are no
/// part of the interface.
///
/// # Errors
/// Those of [`Device::load`]. This compiles every kernel, which takes some seconds the first time.
pub fn resources<T: Float>(device: &Device) -> Result<Vec<(&'static str, Resources)>> {
    let mut found = Vec::new();
    let vector = T::NUMBER_KERNELS.entries().chain(T::VECTOR_KERNELS.entries());
    for entry in vector.chain(T::KERNELS.entries()).chain(T::STENCILS.entries()).chain(UntypedKernels::ALL.entries()) {
        if module_of(&entry) == Some(MODULE_FOR_HOPPER) && !device.runs_hopper_kernels() {
            continue;
        }
        let kernel = ReadyKernel::new(device, PTX, &entry)?;
        let threads = if (1..256).contains(&entry.shape.max_threads) { entry.shape.max_threads } else { 256 };
        let resources = kernel.resources(device, Launch::new(1, entry.shape.block.unwrap_or([threads, 1, 1])))?;
        found.extend(resources.map(|resources| (kernel.loaded.entry.name, resources)));
    }
    Ok(found)
}
