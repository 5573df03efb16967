//! Memory comes in sectors of 32 bytes, so it matters which addresses a warp asks for together.

use cuda_std::{grid, kernel, thread};

/// Copies `x` in another order: `y[i] = x[i * multiplier + lap]`, modulo a length that is a power of
/// two. With `lap_shift` so that `lap` counts the wraps, a power of two reads with that stride; with
/// a large odd multiplier and no laps, it scatters.
///
/// # Safety
/// `y` must hold as many elements as `x`.
#[kernel]
pub unsafe fn gather(x: &[f32], y: *mut f32, multiplier: usize, lap_shift: u32) {
    for i in grid::stride(x.len()) {
        let source = (i.wrapping_mul(multiplier) + (i >> lap_shift)) & (x.len() - 1);
        // SAFETY: `i` is in bounds, and this thread's alone.
        unsafe { *y.add(i) = x[source] };
    }
}

/// Copies a square matrix, with a block's x running along a row, or else down a column.
///
/// # Safety
/// `y` must hold `side * side` elements.
#[kernel]
pub unsafe fn copy_matrix(x: &[f32], y: *mut f32, side: usize, x_along_row: bool) {
    let at = thread::index_2d();
    let (row, col) = if x_along_row { (at.y as usize, at.x as usize) } else { (at.x as usize, at.y as usize) };
    if row < side && col < side {
        // SAFETY: the cell is in bounds, and this thread's alone.
        unsafe { *y.add(row * side + col) = x[row * side + col] };
    }
}
