use cuda_std::{GpuFloat, kernel};

use super::{Real, stride_x, stride_y};

/// One step of the heat equation with fixed edges, one thread per cell. x runs along a row, so a
/// warp reads neighbouring addresses.
///
/// # Safety
/// `next` must hold `rows * cols` cells.
#[kernel]
pub unsafe fn heat_plain(plate: &[Real], next: *mut Real, rows: usize, cols: usize, r: Real) {
    for row in stride_y(rows) {
        for col in stride_x(cols) {
            let i = row * cols + col;
            let mut cell = plate[i];
            if row > 0 && row < rows - 1 && col > 0 && col < cols - 1 {
                let around = (plate[i - cols] + plate[i - 1]) + (plate[i + 1] + plate[i + cols]);
                cell = GpuFloat::mul_add(r, GpuFloat::mul_add(-4.0, cell, around), cell);
            }
            // SAFETY: `i` is in bounds, and no other thread has it.
            unsafe { *next.add(i) = cell };
        }
    }
}
