use cuda_std::{GpuFloat, kernel, shared_array, thread};

use super::Real;

/// The side of a block, and of its tile.
pub const HEAT_TILE: usize = 16;
/// The tile with a halo of one cell all round.
const SIDE: usize = HEAT_TILE + 2;

/// The same step as `heat_plain`. A block first copies its tile to shared memory, so that each cell
/// is fetched once and not five times.
///
/// # Safety
/// `next` must hold `rows * cols` cells, and blocks must be 16 by 16.
#[kernel]
pub unsafe fn heat_tiled(plate: &[Real], next: *mut Real, rows: usize, cols: usize, r: Real) {
    let tile = shared_array![Real; SIDE * SIDE];
    let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let tiles =
        |block: u32, blocks: u32, len: usize| (block as usize * HEAT_TILE..len).step_by(blocks as usize * HEAT_TILE);
    for top in tiles(thread::block_idx_y(), thread::grid_dim_y(), rows) {
        for left in tiles(thread::block_idx_x(), thread::grid_dim_x(), cols) {
            for slot in (y * HEAT_TILE + x..SIDE * SIDE).step_by(HEAT_TILE * HEAT_TILE) {
                let row = (top + slot / SIDE).saturating_sub(1).min(rows - 1);
                let col = (left + slot % SIDE).saturating_sub(1).min(cols - 1);
                // SAFETY: each slot has one writer.
                unsafe { *tile.add(slot) = plate[row * cols + col] };
            }
            thread::sync_threads();
            let (row, col, i) = (top + y, left + x, (y + 1) * SIDE + x + 1);
            // SAFETY: the tile is written, and this thread alone has its cell of `next`.
            unsafe {
                let mut cell = *tile.add(i);
                if row > 0 && row < rows - 1 && col > 0 && col < cols - 1 {
                    let before = *tile.add(i - SIDE) + *tile.add(i - 1);
                    let around = before + (*tile.add(i + 1) + *tile.add(i + SIDE));
                    cell = GpuFloat::mul_add(r, GpuFloat::mul_add(-4.0, cell, around), cell);
                }
                if row < rows && col < cols {
                    *next.add(row * cols + col) = cell;
                }
            }
            thread::sync_threads();
        }
    }
}
