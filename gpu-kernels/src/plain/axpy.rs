use cuda_std::{GpuFloat, kernel, thread};

use super::Real;

/// `y = a * x + y`, as a grid-stride loop: any number of threads covers any number of elements.
///
/// # Safety
/// `y` must hold as many elements as `x`.
#[kernel]
pub unsafe fn axpy_plain(a: Real, x: &[Real], y: *mut Real) {
    let block_size = thread::block_dim_x() as usize;
    let stride = thread::grid_dim_x() as usize * block_size;
    let mut i = thread::block_idx_x() as usize * block_size + thread::thread_idx_x() as usize;
    while i < x.len() {
        // SAFETY: `i` is in bounds, and no other thread has it.
        unsafe { *y.add(i) = GpuFloat::mul_add(a, x[i], *y.add(i)) };
        i += stride;
    }
}
