//! Sums exactly at the speed of memory.
//!
//! A thread keeps its sum in one or two f64s, and checks with error-free transformations that each
//! addition lost nothing. Only terms that would lose bits go to the block's long accumulator.

use core::marker::PhantomData;

use cuda_std::__private::tuning::REDUCTION;
use cuda_std::__private::{SCRATCH_TOTALS, Visitor, is_last_block, walk};
use cuda_std::shared::Shared;
use cuda_std::{atomic, block, global, grid, shared, thread, unroll};

use super::block_sum::BlockSum;
use super::{DIGITS, ExactSum, WORDS};
use crate::number::Float;

/// Each block adds less than 2⁵² to a digit of the total, and two totals must fit 63 bits together.
const MAX_BLOCKS: usize = 1 << 10;

/// Knuth's TwoSum: `a + b` rounded, and what the rounding lost. On overflow the loss is NaN.
#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_taken = sum - a;
    (sum, (a - (sum - b_taken)) + (b - b_taken))
}

/// One thread's sum of `term` of each element. No term is more precise than a `P`.
struct Exact<F, P, const LEVELS: usize> {
    /// Each holds what the one before it lost.
    levels: [f64; LEVELS],
    overflow: BlockSum,
    /// The terms that this thread has added to that since it last passed on the carries.
    added: u32,
    term: F,
    precision: PhantomData<P>,
}

impl<T: Float, F: Fn(T) -> f64, P: Float, const LEVELS: usize> Visitor<T> for Exact<F, P, LEVELS> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, _: usize, items: &mut [T; N]) {
        let (mut terms, mut tried, mut lost_bits) = ([0.0; N], self.levels, false);
        unroll!(N, |i| {
            terms[i] = (self.term)(items[i]);
            let mut rest = terms[i];
            unroll!(LEVELS - 1, |level| (tried[level], rest) = two_sum(tried[level], rest));
            // To take the larger of the two from their sum is exact, so this tells whether the sum was.
            let (last, sum) = (tried[LEVELS - 1], tried[LEVELS - 1] + rest);
            lost_bits |= (sum - last != rest) | (sum - rest != last);
            tried[LEVELS - 1] = sum;
        });
        if !lost_bits {
            self.levels = tried;
            return;
        }
        unroll!(N, |i| self.overflow.add::<P>(terms[i]));
        self.added += N as u32;
        if self.added >= BlockSum::MOST_TERMS {
            self.overflow.carry();
            self.added = 0;
        }
    }
}

/// Sums `term` of each element, which a `P` could hold. One block gets the total's words, laid out as in an `ExactSum`.
///
/// # Safety
/// All the launch's threads must call it, `x` must hold `len` elements, and `scratch` must be a
/// reduction's workspace.
#[inline(always)]
pub unsafe fn accumulate<T: Float, P: Float, const W: usize, const LEVELS: usize>(
    x: *const T,
    len: usize,
    scratch: *mut u64,
    term: impl Fn(T) -> f64,
) -> Option<Shared<i64>> {
    let blocks = grid::block_count().min(MAX_BLOCKS);
    if grid::block_rank() >= blocks {
        return None;
    }
    let (own, words) = (BlockSum::declared(), shared![i64; WORDS]);
    // SAFETY: barriers part the phases: clearing, adding atomically, and reading. The totals are
    // only used atomically, and are left at zero.
    unsafe {
        let totals = scratch.add(SCRATCH_TOTALS).cast::<i64>();
        own.clear();
        thread::sync_threads();
        let mut exact =
            Exact::<_, P, LEVELS> { levels: [0.0; _], overflow: own, added: 0, term, precision: PhantomData };
        walk::<W, { REDUCTION.packets_in_flight }, _>(len, x, blocks, &mut exact);
        unroll!(LEVELS, |level| own.add::<f64>(exact.levels[level]));
        thread::sync_threads();

        for i in block::stride(WORDS) {
            if i == DIGITS {
                atomic::or(totals.add(i), own.flags());
            } else if let digit = own.digit(i)
                && digit != 0
            {
                atomic::add(totals.add(i), digit);
            }
        }
        thread::sync_threads();
        if !is_last_block(scratch, blocks) {
            return None;
        }
        block::stride(WORDS).for_each(|i| words.write(i, atomic::exchange(totals.add(i), 0)));
        thread::sync_threads();
    }
    Some(words)
}

/// Copies what [`accumulate`] returned to `result`.
///
/// # Safety
/// `result` must point to an element.
#[inline(always)]
pub unsafe fn publish(words: Option<Shared<i64>>, result: *mut ExactSum) {
    if let Some(words) = words {
        // SAFETY: an `ExactSum` is these words, and each has one writer.
        block::stride(WORDS).for_each(|i| unsafe { global::write(result.cast(), i, words.read(i)) });
    }
}
