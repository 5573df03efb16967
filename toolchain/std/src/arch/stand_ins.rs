//! Newer GPUs' instructions, made of the other primitives. Older GPUs and the CPU device use these.

#![allow(dead_code, reason = "each architecture uses what it lacks")]

use super::{SharedAddress, Shuffle, WARP_SIZE, lane_id, load, math, shuffle};
use crate::unroll;

#[inline(always)]
#[track_caller]
pub unsafe fn copy_if<T: Copy, const W: usize>(wanted: bool, from: *const T, to: SharedAddress, index: usize) {
    if wanted {
        // SAFETY: the caller's condition.
        unsafe { to.store::<T, W, true>(index, load::<T, W, true>(from, 0)) }
    }
}

/// Ends a group of copies.
#[inline(always)]
pub fn close_group() {}

/// Waits for all groups but the `LATEST`.
#[inline(always)]
pub fn wait_for_all_but<const LATEST: usize>() {}

#[inline]
#[track_caller]
pub unsafe fn mma_m16n8k4(a: [f64; 2], b: f64, mut c: [f64; 4]) -> [f64; 4] {
    let (row, first_col, mut cols) = (lane_id() / 4, lane_id() % 4 * 2, [[0.0; 2]; 4]);
    let mut rows = cols;
    for k in 0..4 {
        // SAFETY: the caller's condition is that the whole warp is here.
        unsafe {
            rows[k as usize] = shuffle(Shuffle::Index, u32::MAX, a, 4 * row + k, WARP_SIZE, true);
            for col in 0..2 {
                cols[k as usize][col as usize] =
                    shuffle(Shuffle::Index, u32::MAX, b, 4 * (first_col + col) + k, WARP_SIZE, true);
            }
        }
    }
    unroll!(4, |k| unroll!(4, |nth| c[nth] = math::double::fma(rows[k][nth / 2], cols[k][nth % 2], c[nth])));
    c
}
