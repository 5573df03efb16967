//! A block's long accumulator, in shared memory.
//!
//! Each word is a digit of 16 bits, with as many again to spare. So a term is a few atomic adds that wait for nothing,
//! and carries are seldom passed on.

use cuda_std::shared::Shared;
use cuda_std::{atomic, block, shared, unroll, warp};

use super::{DIGITS, Term};
use crate::number::Float;

const BITS: u32 = 16;
const MASK: i32 = (1 << BITS) - 1;
const SHORT_DIGITS: usize = 2 * DIGITS;
/// Each lane has its own copy of every digit, in its own bank, so that a warp's adds never queue.
const COPIES: usize = warp::WARP_SIZE as usize;
/// The word after the digits tells of non-finite terms.
const FLAGS: usize = SHORT_DIGITS * COPIES;

/// While terms are added, it is only used atomically.
#[derive(Clone, Copy)]
pub struct BlockSum(Shared<u32>);

impl BlockSum {
    /// What a thread may add between its calls of `carry`. The 16 threads that share a copy then stay within 2³⁰.
    pub const MOST_TERMS: u32 = 1000;

    #[inline(always)]
    pub fn declared() -> Self {
        Self(shared![u32; FLAGS + 1])
    }

    /// # Safety
    /// The whole block must call it, and then meet at a barrier.
    #[inline(always)]
    pub unsafe fn clear(self) {
        // SAFETY: each word has one writer.
        block::stride(FLAGS + 1).for_each(|i| unsafe { self.0.write(i, 0) });
    }

    #[inline(always)]
    fn add_to(self, digit: usize, amount: i32) {
        // SAFETY: see the type. The digits span every f64.
        unsafe { self.0.atomic_add(digit * COPIES + warp::lane_id() as usize, amount as u32) };
    }

    /// Adds a value that a `P` could hold.
    #[inline(always)]
    pub fn add<P: Float>(self, value: f64) {
        if const { P::PRECISION <= 2 * BITS } && value.is_finite() {
            return self.add_short::<P>(value);
        }
        match Term::of(value) {
            // SAFETY: see the type.
            Term::NonFinite(flag) => _ = unsafe { atomic::or(self.0.as_mut_ptr().add(FLAGS), flag as u32) },
            Term::Finite { significand, place } => {
                let zeros = f64::PRECISION - P::PRECISION;
                let (significand, place) = (significand >> zeros, place + zeros);
                let (first, shift) = ((place / BITS) as usize, place % BITS);
                let last = (P::PRECISION / BITS + 1) as usize;
                unroll!((P::PRECISION / BITS + 1) as usize, |nth| {
                    self.add_to(first + nth, (significand << shift >> (nth as u32 * BITS)) as i32 & MASK);
                });
                // The highest piece has the sign.
                self.add_to(first + last, (significand >> (last as u32 * BITS - BITS)) as i32 >> (BITS - shift));
            }
        }
    }

    /// One addition turns a short value into an integer, where taking it apart would need a score of instructions.
    #[inline(always)]
    fn add_short<P: Float>(self, value: f64) {
        const EXPONENT: u32 = 20;
        const ONE_AND_A_HALF: u32 = 3 << (EXPONENT - 1);
        // The place of its last bit, rounded down to a digit, stands where an f64's high word has the exponent.
        let high = (value.to_bits() >> 32) as u32;
        let place = high.wrapping_add((f64::PRECISION - P::PRECISION - 1) << EXPONENT) & (0x800 - BITS) << EXPONENT;
        // That digit is the unit of this number's last bit, and so of the sum's.
        let offset = u64::from(place + ONE_AND_A_HALF) << 32;
        let integer = (f64::from_bits(offset) + value).to_bits().wrapping_sub(offset);
        let first = (place >> EXPONENT) as usize / BITS as usize;
        self.add_to(first, integer as i32 & MASK);
        self.add_to(first + 1, (integer >> BITS) as i32 & MASK);
        self.add_to(first + 2, (integer >> (2 * BITS)) as i32);
    }

    /// Makes room in this lane's digits. Other threads may add or carry meanwhile.
    #[inline(always)]
    pub fn carry(self) {
        let mut carry = 0;
        for digit in 0..SHORT_DIGITS - 1 {
            // SAFETY: see the type.
            let taken =
                unsafe { atomic::exchange(self.0.as_mut_ptr().add(digit * COPIES + warp::lane_id() as usize), 0) };
            self.add_to(digit, (taken as i32 + carry) & MASK);
            carry = (taken as i32 + carry) >> BITS;
        }
        self.add_to(SHORT_DIGITS - 1, carry);
    }

    /// One of the whole sum's digits of 32 bits, with its sign and any carries.
    ///
    /// # Safety
    /// No thread may be adding.
    #[inline(always)]
    pub unsafe fn digit(self, digit: usize) -> i64 {
        // SAFETY: the caller's condition.
        let word = |at: usize| i64::from(unsafe { self.0.read(at) } as i32);
        // Neighbouring threads start in different banks.
        let copies = (digit..digit + COPIES).map(|copy| 2 * digit * COPIES + copy % COPIES);
        copies.map(|at| word(at) + (word(at + COPIES) << BITS)).sum()
    }

    /// # Safety
    /// As for `digit`.
    #[inline(always)]
    pub unsafe fn flags(self) -> i64 {
        // SAFETY: the caller's condition.
        unsafe { self.0.read(FLAGS) }.into()
    }
}
