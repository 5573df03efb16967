use bytemuck::{Pod, Zeroable};
use cuda_std::__private::Reducer;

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
        let falls_short = if MAX { x <= best } else { x >= best };
        !falls_short & !best.is_nan()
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
    fn fold(&self, mut best: Best<T>, index: usize, x: &mut T) -> Best<T> {
        if Self::beats(*x, best.value) {
            (best.index, best.value) = (index as u64, *x);
        }
        Best { signs: Self::join_signs(best.signs, *x), ..best }
    }

    #[inline(always)]
    fn combine(&self, a: Best<T>, b: Best<T>) -> Best<T> {
        let b_wins = Self::beats(b.value, a.value) | !Self::beats(a.value, b.value) & (b.index < a.index);
        let (index, value) = if b_wins { (b.index, b.value) } else { (a.index, a.value) };
        Best { index, value, signs: Self::join_signs(a.signs, b.signs) }
    }
}
