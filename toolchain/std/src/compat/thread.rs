//! A thread's place in 32 bits, and other names from `cuda_std::thread`.

#[cfg(feature = "rust-cuda")]
pub use super::rest::vectors::{Vec2, Vec3};
use crate::arch;
#[cfg(not(feature = "rust-cuda"))]
use crate::thread::Vec3;
pub use crate::thread::device_fence as grid_fence;

/// An x and a y.
#[cfg(not(feature = "rust-cuda"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Vec2<T> {
    pub x: T,
    pub y: T,
}

/// This thread's number among all the launch's threads. It wraps at 2³²: see [`crate::grid`].
#[inline(always)]
pub fn index() -> u32 {
    crate::grid::thread_rank() as u32
}

/// This thread's index in the grid along x. It wraps at 2³²: see [`crate::grid`].
#[inline(always)]
pub fn index_1d() -> u32 {
    index_3d().x
}

/// This thread's index in the grid along x and y.
#[inline(always)]
pub fn index_2d() -> Vec2<u32> {
    let Vec3 { x, y, .. } = index_3d();
    Vec2 { x, y }
}

/// This thread's index in the grid along each axis.
#[inline(always)]
pub fn index_3d() -> Vec3<u32> {
    let along = |axis: usize| {
        arch::block_idx()[axis].wrapping_mul(arch::block_dim()[axis]).wrapping_add(arch::thread_idx()[axis])
    };
    Vec3 { x: along(0), y: along(1), z: along(2) }
}

/// Whether this is the first thread of the first block.
#[inline(always)]
pub fn first() -> bool {
    crate::grid::thread_rank() == 0
}

/// The number of lanes in a warp: 32.
#[inline(always)]
pub fn warp_size() -> u32 {
    crate::warp::WARP_SIZE
}
