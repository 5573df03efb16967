//! Sums exactly at the speed of memory.
//!
//! A thread keeps its sum in one or two f64s, and checks with error-free transformations that each
//! addition lost nothing. Only terms that would lose bits go to the block's long accumulator.

use cuda_std::__private::{Reducer, SCRATCH_TOTALS, is_last_block, reduce_in_block};
use cuda_std::shared::Shared;
use cuda_std::{atomic, block, global, grid, shared, thread, unroll, warp};

use super::{DIGITS, ExactSum, Term, WORDS};
use crate::number::Float;

/// Each block adds less than 2³⁷ to a digit of the total, which has 63 bits.
const MAX_BLOCKS: usize = 1 << 19;
/// Each lane has its own copy of every digit, in its own bank, so that a warp's adds never queue.
const COPIES: usize = warp::WARP_SIZE as usize;

/// The block's accumulator: the digits of its positive terms, those of its negative terms, and the
/// flags. Unsigned 32-bit digits suit the only shared atomic add that the hardware has.
#[derive(Clone, Copy)]
struct BlockSum(Shared<u32>);

impl BlockSum {
    const FLAGS: usize = 2 * DIGITS * COPIES;
    const LEN: usize = Self::FLAGS + 1;

    #[inline(always)]
    fn add(self, value: f64) {
        match Term::of(value) {
            // SAFETY: while terms are added, the array is only used atomically.
            Term::NonFinite(flag) => _ = unsafe { atomic::or(self.0.as_mut_ptr().add(Self::FLAGS), flag as u32) },
            Term::Finite { negative, first, digits } => {
                let (mut digit, mut carry) = (first + if negative { DIGITS } else { 0 }, 0);
                // Lanes that part in a loop of atomics may stay apart, so the usual case has no loop.
                unroll!(3, |i| (carry, digit) = (self.add_to_digit(digit, u64::from(digits[i]) + carry), digit + 1));
                while carry != 0 {
                    (carry, digit) = (self.add_to_digit(digit, carry), digit + 1);
                }
            }
        }
    }

    /// Adds at most 2³², and returns the carry.
    #[inline(always)]
    fn add_to_digit(self, digit: usize, amount: u64) -> u64 {
        // SAFETY: as above, and no sum of 2⁶⁴ terms carries out of the last digit.
        let old = unsafe { self.0.atomic_add(digit * COPIES + warp::lane_id() as usize, amount as u32) };
        (u64::from(old) + amount) >> 32
    }

    /// One digit of the whole sum, with its sign.
    ///
    /// # Safety
    /// No thread may be adding.
    #[inline(always)]
    unsafe fn digit(self, digit: usize) -> i64 {
        // Neighbouring threads start in different banks.
        let copies = (digit..digit + COPIES).map(|copy| digit * COPIES + copy % COPIES);
        // SAFETY: the caller's condition.
        copies.map(|at| unsafe { i64::from(self.0.read(at)) - i64::from(self.0.read(DIGITS * COPIES + at)) }).sum()
    }
}

/// Knuth's TwoSum: `a + b` rounded, and what the rounding lost. On overflow the loss is NaN.
#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_taken = sum - a;
    (sum, (a - (sum - b_taken)) + (b - b_taken))
}

/// Sums `term` of each element in `LEVELS` floats, each holding what the one before it lost.
struct Exact<F, const LEVELS: usize> {
    overflow: BlockSum,
    term: F,
}

impl<F, const LEVELS: usize> Exact<F, LEVELS> {
    #[inline(always)]
    fn add<const N: usize>(&self, total: [f64; LEVELS], terms: [f64; N]) -> [f64; LEVELS] {
        let (mut tried, mut lost_bits) = (total, false);
        unroll!(N, |i| {
            let mut rest = terms[i];
            unroll!(LEVELS, |level| (tried[level], rest) = two_sum(tried[level], rest));
            lost_bits |= rest != 0.0;
        });
        if !lost_bits {
            return tried;
        }
        unroll!(N, |i| self.overflow.add(terms[i]));
        total
    }
}

impl<T: Float, F: Fn(T) -> f64, const LEVELS: usize> Reducer<T> for Exact<F, LEVELS> {
    type Accumulator = [f64; LEVELS];

    #[inline(always)]
    fn identity(&self) -> [f64; LEVELS] {
        [0.0; LEVELS]
    }

    #[inline(always)]
    fn fold(&self, total: [f64; LEVELS], _: usize, x: &mut T) -> [f64; LEVELS] {
        self.add(total, [(self.term)(*x)])
    }

    #[inline(always)]
    fn fold_packet<const N: usize>(&self, total: [f64; LEVELS], _: usize, items: &mut [T; N]) -> [f64; LEVELS] {
        let mut terms = [0.0; N];
        unroll!(N, |i| terms[i] = (self.term)(items[i]));
        self.add(total, terms)
    }

    #[inline(always)]
    fn combine(&self, a: [f64; LEVELS], b: [f64; LEVELS]) -> [f64; LEVELS] {
        self.add(a, b)
    }
}

/// Sums `term` of each element. One block gets the total's words, laid out as in an `ExactSum`.
///
/// # Safety
/// All the launch's threads must call it, `x` must hold `len` elements, and `scratch` must be a
/// reduction's workspace.
#[inline(always)]
pub unsafe fn accumulate<T: Float, const W: usize, const LEVELS: usize>(
    x: *const T,
    len: usize,
    scratch: *mut u64,
    term: impl Fn(T) -> f64,
) -> Option<Shared<i64>> {
    let blocks = grid::block_count().min(MAX_BLOCKS);
    if grid::block_rank() >= blocks {
        return None;
    }
    let (own, words) = (BlockSum(shared![u32; BlockSum::LEN]), shared![i64; WORDS]);
    // SAFETY: barriers part the phases: clearing, adding atomically, and reading. The totals are
    // only used atomically, and are left at zero.
    unsafe {
        let totals = scratch.add(SCRATCH_TOTALS).cast::<i64>();
        block::stride(BlockSum::LEN).for_each(|i| own.0.write(i, 0));
        thread::sync_threads();
        let exact = Exact::<_, LEVELS> { overflow: own, term };
        if let Some(rest) = reduce_in_block::<W, _, _>(len, x, blocks, &exact) {
            unroll!(LEVELS, |level| own.add(rest[level]));
        }
        thread::sync_threads();

        for i in block::stride(WORDS) {
            if i == DIGITS {
                atomic::or(totals.add(i), i64::from(own.0.read(BlockSum::FLAGS)));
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
