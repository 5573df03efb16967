//! The 32 lanes of a warp, passing values without memory.
//!
//! A `mask` has a bit for each lane that takes part. Every lane in it must make the same call with
//! the same mask, and the calling lane must be in it. Lanes that a small block lacks may be named.

use crate::arch::Shuffle;
#[cfg(feature = "rust-cuda")]
pub use crate::compat::rest::warp::*;
use crate::{Pod, arch, block, unroll};

/// The number of lanes in a warp.
pub const WARP_SIZE: u32 = arch::WARP_SIZE;

/// The mask of all lanes.
pub const FULL_MASK: u32 = u32::MAX;

/// This thread's place in its warp, from 0 to 31.
#[inline(always)]
pub fn lane_id() -> u32 {
    arch::lane_id()
}

/// Waits for the lanes in `mask`. Their earlier writes can then be read.
///
/// # Safety
/// The module's rule for masks.
#[inline(always)]
#[track_caller]
pub unsafe fn sync_warp(mask: u32) {
    arch::warp_barrier(mask);
}

/// The `predicate` of each lane in `mask`, as bits.
///
/// # Safety
/// The module's rule for masks.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
    arch::ballot(mask, predicate)
}

/// Whether `predicate` holds in any lane of `mask`.
///
/// # Safety
/// The module's rule for masks.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_any(mask: u32, predicate: bool) -> bool {
    arch::ballot(mask, predicate) != 0
}

/// Whether `predicate` holds in every lane of `mask`.
///
/// # Safety
/// The module's rule for masks.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_all(mask: u32, predicate: bool) -> bool {
    arch::ballot(mask, !predicate) == 0
}

/// The lanes that are making this call together, of which this lane is one.
///
/// A GPU may split lanes that took the same branch, so no result should depend on which they are. The CPU device gives
/// all that can come.
#[inline(always)]
#[track_caller]
pub fn activemask() -> u32 {
    arch::active_mask()
}

/// The lanes in `mask` whose `value` has the same bits as this lane's. It has 1, 2, 4 or 8 bytes.
///
/// # Safety
/// The module's rule for masks.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_match_any<T: Pod>(mask: u32, value: T) -> u32 {
    const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8), "a value to match has 1, 2, 4 or 8 bytes") };
    let bits = match size_of::<T>() {
        1 => bytemuck::cast::<T, u8>(value).into(),
        2 => bytemuck::cast::<T, u16>(value).into(),
        4 => bytemuck::cast::<T, u32>(value).into(),
        _ => bytemuck::cast(value),
    };
    arch::match_any(mask, bits, size_of::<T>())
}

/// The lanes in `mask`, if `value` has the same bits in all of them.
///
/// # Safety
/// The module's rule for masks.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_match_all<T: Pod>(mask: u32, value: T) -> Option<u32> {
    // SAFETY: the caller's condition.
    let matching = unsafe { warp_match_any(mask, value) };
    (matching == arch::ballot(mask, true)).then_some(matching)
}

macro_rules! shuffles {
    ($($name:ident($operand:ident) $shuffle:ident $source:literal;)*) => {$(
        #[doc = concat!("The `value` of ", $source, ", in groups of `width` lanes, and `true`.")]
        /// Where that lane is outside the group, this lane's own value and `false`.
        ///
        /// # Safety
        /// The module's rule for masks. `width` must be a power of two, at most 32. A lane that is
        /// not in the mask or the block gives an unspecified value, and the checking mode reports it.
        #[inline(always)]
        #[track_caller]
        pub unsafe fn $name<T: Pod>(mask: u32, value: T, $operand: u32, width: u32) -> (T, bool) {
            let in_range = Shuffle::$shuffle.source(lane_id(), $operand, width).is_some();
            // SAFETY: the caller's condition.
            (unsafe { arch::shuffle(Shuffle::$shuffle, mask, value, $operand, width, true) }, in_range)
        }
    )*};
}

shuffles! {
    warp_shuffle_idx(lane) Index "lane number `lane`";
    warp_shuffle_up(delta) Up "the lane `delta` below this one";
    warp_shuffle_down(delta) Down "the lane `delta` above this one";
    warp_shuffle_xor(bits) Xor "the lane whose number differs from this one's in `bits`";
}

/// Combines one value from each lane, also in a block's short last warp. Only lane 0 gets `Some`.
///
/// # Safety
/// Every lane of the warp must make this call.
#[inline(always)]
#[track_caller]
pub unsafe fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
    // SAFETY: the caller's condition.
    unsafe { reduce_first(lane_count(), value, combine) }
}

/// The warp's `a * b + c`, for matrices of 16 × 4, 4 × 8 and 16 × 8 that are spread over its lanes. Each element is a
/// chain of fused multiply-adds in the order of k.
///
/// With `g = lane / 4` and `t = lane % 4`, a lane has:
///
/// | Matrix | Elements, as (row, column) |
/// |---|---|
/// | `a` | (g, t), (g + 8, t) |
/// | `b` | (t, g) |
/// | `c` and the result | (g, 2t), (g, 2t + 1), (g + 8, 2t), (g + 8, 2t + 1) |
///
/// It is one instruction of the tensor cores in a crate that is built for `NvvmArch::Compute90`. Otherwise, and on the
/// CPU device, shuffles give the same result. NVIDIA does not document the order of k, which was found on Hopper.
///
/// # Safety
/// All 32 lanes of the warp must come to this call together.
#[inline(always)]
#[track_caller]
pub unsafe fn mma_m16n8k4(a: [f64; 2], b: f64, c: [f64; 4]) -> [f64; 4] {
    // SAFETY: the caller's condition.
    unsafe { arch::mma_m16n8k4(a, b, c) }
}

/// What a scan gives a thread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prefix<T> {
    /// The values of the threads before it, combined. The first thread has `None`.
    pub exclusive: Option<T>,
    /// The same with its own value. It has the bits of the next thread's `exclusive`.
    pub inclusive: T,
    /// The last thread's `inclusive`.
    pub total: T,
}

/// Combines each lane's value with those of the lanes below it, also in a block's short last warp.
///
/// `combine` gets the earlier values first, so it need not be commutative. A sum of non-negative floats never falls.
///
/// # Safety
/// Every lane of the warp must make this call.
#[inline(always)]
#[track_caller]
pub unsafe fn scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> Prefix<T> {
    // SAFETY: the caller's condition.
    unsafe {
        match lane_count() {
            // As in `reduce_first`.
            WARP_SIZE => scan_lanes(WARP_SIZE, value, combine),
            lanes => scan_lanes(lanes, value, combine),
        }
    }
}

/// Sklansky's network: in groups that double, the upper half takes in the last value of the lower half.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn scan_lanes<T: Pod>(lanes: u32, mut value: T, combine: impl Fn(T, T) -> T) -> Prefix<T> {
    let (lane, mask) = (lane_id(), FULL_MASK >> (WARP_SIZE - lanes));
    // SAFETY: the whole warp is here, and values from missing lanes are not used.
    unsafe {
        unroll!(5, |level| {
            let half = 1 << level;
            let lower = arch::shuffle(Shuffle::Index, mask, value, half - 1, 2 * half, false);
            if lane & half != 0 {
                value = combine(lower, value);
            }
        });
        Prefix {
            exclusive: (lane > 0).then_some(arch::shuffle(Shuffle::Up, mask, value, 1, WARP_SIZE, false)),
            inclusive: value,
            total: arch::shuffle(Shuffle::Index, mask, value, lanes - 1, WARP_SIZE, false),
        }
    }
}

#[inline(always)]
pub(crate) fn lane_count() -> u32 {
    (block::thread_count() - block::thread_rank() / WARP_SIZE * WARP_SIZE).min(WARP_SIZE)
}

/// Like [`reduce`], over the values of the first `count` lanes.
///
/// # Safety
/// As for that.
#[doc(hidden)]
#[inline(always)]
#[track_caller]
pub unsafe fn reduce_first<T: Pod>(count: u32, value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
    // SAFETY: the caller's condition.
    let total = unsafe {
        // A mask that is not a constant has to be compared across the warp at each shuffle. A test that the whole block
        // agrees on takes the fewest registers.
        match block::thread_count().is_multiple_of(WARP_SIZE) {
            true => halve(FULL_MASK, WARP_SIZE / 2, count, value, combine),
            false => {
                halve(FULL_MASK >> (WARP_SIZE - lane_count()), count.next_power_of_two() / 2, count, value, combine)
            }
        }
    };
    (lane_id() == 0).then_some(total)
}

/// Folds the upper half of the values onto the lower, from `distance` down to one.
#[inline(always)]
#[track_caller]
unsafe fn halve<T: Pod>(mask: u32, mut distance: u32, count: u32, mut value: T, combine: impl Fn(T, T) -> T) -> T {
    let lane = lane_id();
    while distance > 0 {
        // SAFETY: the whole warp is here, and values from missing lanes are not used.
        let other = unsafe { arch::shuffle(Shuffle::Down, mask, value, distance, WARP_SIZE, false) };
        if (lane < distance) & (lane + distance < count) {
            value = combine(value, other);
        }
        distance /= 2;
    }
    value
}
