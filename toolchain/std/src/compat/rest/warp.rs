//! The rest of `cuda_std::warp`.

use core::ops::{BitAnd, BitOr, BitXor};

use crate::Pod;
use crate::warp::{FULL_MASK, WARP_SIZE, warp_shuffle_idx, warp_shuffle_xor, warp_vote_ballot};

/// What a shuffle takes.
pub trait WarpShuffleValue: Pod {}
impl<T: Pod> WarpShuffleValue for T {}

/// What a match takes.
pub trait WarpMatchValue: Pod {}
impl<T: Pod> WarpMatchValue for T {}

/// What [`warp_reduce`] takes: `i32` or `u32`.
pub trait WarpReduceValue: Pod + Ord + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> {}
impl WarpReduceValue for i32 {}
impl WarpReduceValue for u32 {}

/// How [`warp_reduce`] combines values. `Add` wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum WarpReductionOp {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// Combines the values of the lanes in `mask`, each of which gets the result. It is made of shuffles, so any GPU has it.
///
/// # Safety
/// The module's rule for masks.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_reduce<T: WarpReduceValue>(mask: u32, value: T, operation: WarpReductionOp) -> T {
    let combine = |a: T, b: T| match operation {
        WarpReductionOp::Add => bytemuck::cast(u32::wrapping_add(bytemuck::cast(a), bytemuck::cast(b))),
        WarpReductionOp::Min => a.min(b),
        WarpReductionOp::Max => a.max(b),
        WarpReductionOp::And => a & b,
        WarpReductionOp::Or => a | b,
        WarpReductionOp::Xor => a ^ b,
    };
    // SAFETY: the caller's condition. Only lanes that have voted are read.
    unsafe {
        let mut lanes = warp_vote_ballot(mask, true);
        if lanes == FULL_MASK {
            let mut total = value;
            crate::unroll!(5, |level| total = combine(total, warp_shuffle_xor(mask, total, 1 << level, WARP_SIZE).0));
            return total;
        }
        let mut total = warp_shuffle_idx(mask, value, lanes.trailing_zeros(), WARP_SIZE).0;
        for _ in 1..lanes.count_ones() {
            lanes &= lanes - 1;
            total = combine(total, warp_shuffle_idx(mask, value, lanes.trailing_zeros(), WARP_SIZE).0);
        }
        total
    }
}
