use bytemuck::{Pod, Zeroable};
use cuda_std::__private::Reducer;
use cuda_std::warp::{self, FULL_MASK, WARP_SIZE};
use cuda_std::{block, unroll};

use crate::number::Number;

/// Finds the largest element if `MAX`, or else the smallest, and where it first stands.
#[derive(Clone, Copy)]
pub struct Extreme<const MAX: bool>;

/// The best element so far.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Best<T> {
    /// `u64::MAX` while nothing has beaten the identity.
    index: u64,
    value: T,
    /// The sign words of all elements so far, ANDed if `MAX` and else ORed. The two zeros tie for
    /// the position, but if the extreme is a zero, this tells which.
    signs: T,
}

// SAFETY: the fields are `Pod`, and two `T`s fill whole 64-bit words.
unsafe impl<T: Number> Zeroable for Best<T> {}
// SAFETY: as above.
unsafe impl<T: Number> Pod for Best<T> {}

impl<T: Number> Best<T> {
    /// The extreme, with -0 below +0.
    #[inline(always)]
    pub fn value(self) -> T {
        self.value.sign_zero(self.signs.sign_word())
    }

    /// Whether any element so far is.
    #[inline(always)]
    pub fn is_nan(self) -> bool {
        self.value.is_nan()
    }

    /// Its position. If nothing beat the identity, every element equals it.
    #[inline(always)]
    pub fn index(self) -> u64 {
        if self.index == u64::MAX { 0 } else { self.index }
    }
}

impl<const MAX: bool> Extreme<MAX> {
    /// A NaN beats any number, and nothing beats a NaN.
    #[inline(always)]
    fn beats<T: Number>(x: T, best: T) -> bool {
        !Self::falls_short(x, best) & !best.is_nan()
    }

    #[inline(always)]
    fn falls_short<T: Number>(x: T, best: T) -> bool {
        if MAX { x <= best } else { x >= best }
    }

    /// `fold`, for a caller that knows whether the best `is_nan`.
    #[inline(always)]
    pub fn take_in<T: Number>(mut best: Best<T>, is_nan: bool, index: usize, x: T) -> Best<T> {
        if !Self::falls_short(x, best.value) & !is_nan {
            (best.index, best.value) = (index as u64, x);
        }
        Best { signs: Self::join_signs(best.signs, x), ..best }
    }

    #[inline(always)]
    fn join_signs<T: Number>(a: T, b: T) -> T {
        let (a, b) = (a.sign_word(), b.sign_word());
        T::with_sign_word(if MAX { a & b } else { a | b })
    }
}

impl<T: Number, const MAX: bool> Reducer<T> for Extreme<MAX> {
    type Accumulator = Best<T>;

    #[inline(always)]
    fn identity(&self) -> Best<T> {
        let (value, signs) = if MAX { (T::LOWEST, u32::MAX) } else { (T::HIGHEST, 0) };
        Best { index: u64::MAX, value, signs: T::with_sign_word(signs) }
    }

    #[inline(always)]
    fn fold(&self, best: Best<T>, index: usize, x: &mut T) -> Best<T> {
        Self::take_in(best, best.is_nan(), index, *x)
    }

    #[inline(always)]
    fn combine(&self, a: Best<T>, b: Best<T>) -> Best<T> {
        let b_wins = Self::beats(b.value, a.value) | !Self::beats(a.value, b.value) & (b.index < a.index);
        let (index, value) = if b_wins { (b.index, b.value) } else { (a.index, a.value) };
        Best { index, value, signs: Self::join_signs(a.signs, b.signs) }
    }

    /// A rough value in one word usually leaves one lane in the running, at a fraction of the cost. The others' signs
    /// then tell nothing.
    #[inline(always)]
    unsafe fn combine_warp(&self, count: u32, own: Best<T>) -> Option<Best<T>> {
        // SAFETY: the caller's condition, and the warp agrees on each branch.
        unsafe {
            if block::thread_count().is_multiple_of(WARP_SIZE) {
                let (rough, counts) = (own.value.to_f64() as f32, warp::lane_id() < count);
                let merit = if own.is_nan() {
                    f32::INFINITY
                } else if MAX {
                    rough
                } else {
                    -rough
                };
                let mut most = if counts { merit } else { f32::NEG_INFINITY };
                unroll!(WARP_SIZE.ilog2() as usize, |nth| {
                    most = most.max(warp::warp_shuffle_xor(FULL_MASK, most, 1 << nth, WARP_SIZE).0);
                });
                let leaders = warp::warp_vote_ballot(FULL_MASK, counts & (merit == most));
                if leaders.is_power_of_two() {
                    let (best, _) = warp::warp_shuffle_idx(FULL_MASK, own, leaders.ilog2(), WARP_SIZE);
                    return (warp::lane_id() == 0).then_some(best);
                }
            }
            warp::reduce_first(
                count,
                own,
                #[inline(always)]
                |a, b| self.combine(a, b),
            )
        }
    }
}
