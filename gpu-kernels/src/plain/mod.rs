//! The textbook kernels. They use only what the published `cuda_std` has, and CI type-checks these
//! files against it.

mod axpy;
mod heat;
mod heat_tiled;
mod matmul;
mod matmul_tiled;
mod sum_atomic;
mod sum_tree;

pub use self::axpy::*;
pub use self::heat::*;
pub use self::heat_tiled::*;
pub use self::matmul::*;
pub use self::matmul_tiled::*;
pub use self::sum_atomic::*;
pub use self::sum_tree::*;
use super::Real;

use cuda_std::thread;

/// This thread's indices below `len` in a grid-stride loop along x.
#[inline(always)]
fn stride_x(len: usize) -> impl Iterator<Item = usize> {
    let threads = thread::block_dim_x() as usize;
    let first = thread::block_idx_x() as usize * threads + thread::thread_idx_x() as usize;
    (first..len).step_by(thread::grid_dim_x() as usize * threads)
}

/// The same along y.
#[inline(always)]
fn stride_y(len: usize) -> impl Iterator<Item = usize> {
    let threads = thread::block_dim_y() as usize;
    let first = thread::block_idx_y() as usize * threads + thread::thread_idx_y() as usize;
    (first..len).step_by(thread::grid_dim_y() as usize * threads)
}
