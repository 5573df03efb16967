use cuda_std::{GpuFloat, kernel, shared_array, thread};

use super::Real;

/// The side of a block, and of its tiles.
pub const MATMUL_TILE: usize = 16;
const SIDE: usize = MATMUL_TILE;

/// The same product as `matmul_plain`. A block copies a tile of `a` and one of `b` to shared memory,
/// and uses each number in them 16 times.
///
/// # Safety
/// As for `matmul_plain`, and blocks must be 16 by 16.
#[kernel]
pub unsafe fn matmul_tiled(
    [m, n, k]: [usize; 3],
    alpha: Real,
    a: *const Real,
    b: *const Real,
    beta: Real,
    c: *mut Real,
) {
    let a_tile = shared_array![Real; SIDE * SIDE];
    let b_tile = shared_array![Real; SIDE * SIDE];
    let (x, y) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
    let tiles = |block: u32, blocks: u32, len: usize| (block as usize * SIDE..len).step_by(blocks as usize * SIDE);
    for top in tiles(thread::block_idx_y(), thread::grid_dim_y(), m) {
        for left in tiles(thread::block_idx_x(), thread::grid_dim_x(), n) {
            let (row, col, mut sum) = (top + y, left + x, 0.0);
            // SAFETY: loads are guarded, and the barriers keep a tile's writes and reads apart.
            unsafe {
                for start in (0..k).step_by(SIDE) {
                    // The padding's product is -0, which changes no sum.
                    let (in_a, in_b) = (row < m && start + x < k, start + y < k && col < n);
                    *a_tile.add(y * SIDE + x) = if in_a { *a.add(row * k + start + x) } else { -0.0 };
                    *b_tile.add(y * SIDE + x) = if in_b { *b.add((start + y) * n + col) } else { 0.0 };
                    thread::sync_threads();
                    for i in 0..SIDE {
                        sum = GpuFloat::mul_add(*a_tile.add(y * SIDE + i), *b_tile.add(i * SIDE + x), sum);
                    }
                    thread::sync_threads();
                }
                if row < m && col < n {
                    let c = c.add(row * n + col);
                    *c = if beta == 0.0 { alpha * sum } else { GpuFloat::mul_add(alpha, sum, beta * *c) };
                }
            }
        }
    }
}
