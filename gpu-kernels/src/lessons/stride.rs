//! Squaring an array, with and without a loop.

use cuda_std::{grid, kernel};

/// One thread, one element. Elements beyond the last thread are missed.
///
/// # Safety
/// `y` must hold as many elements as `x`.
#[kernel]
pub unsafe fn square_once(x: &[f32], y: *mut f32) {
    let i = grid::thread_rank();
    if i < x.len() {
        // SAFETY: `i` is in bounds, and this thread's alone.
        unsafe { *y.add(i) = x[i] * x[i] };
    }
}

/// Each thread steps on by the size of the grid, so any launch covers any length.
///
/// # Safety
/// `y` must hold as many elements as `x`.
#[kernel]
pub unsafe fn square_stride(x: &[f32], y: *mut f32) {
    for i in grid::stride(x.len()) {
        // SAFETY: `i` is in bounds, and this thread's alone.
        unsafe { *y.add(i) = x[i] * x[i] };
    }
}
