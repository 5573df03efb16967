//! The exact sum, as one long fixed-point number that spans every f64.

mod block_sum;
mod kernel;

use bytemuck::{Pod, Zeroable};
use cuda_std::unroll;

pub use self::kernel::{accumulate, publish};
use crate::number::Float;

/// Digits of 32 bits, from 2⁻¹⁰⁷⁴ up: 2,098 bits for an f64, and 64 more for the carries of a sum.
const DIGITS: usize = 68;
/// The word after the digits has one of these bits for each kind of non-finite term met.
const WORDS: usize = DIGITS + 1;
const NAN: i64 = 1;
const INFINITY: i64 = 2;
const NEG_INFINITY: i64 = 4;

/// The exact sum of any `f32` and `f64` values, which is rounded only when it is read.
///
/// Sums of parts can be merged in any order, and give the same bits as the sum of the whole. It is
/// [`Pod`], so it can be sent to another process of the same release as bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ExactSum {
    /// A digit is signed, and may hold carries that it has not yet passed on.
    words: [i64; WORDS],
}

// SAFETY: it is an array of integers.
unsafe impl Zeroable for ExactSum {}
// SAFETY: as above.
unsafe impl Pod for ExactSum {}

impl Default for ExactSum {
    fn default() -> Self {
        Self::zeroed()
    }
}

impl ExactSum {
    /// Adds one value.
    pub fn add(&mut self, value: f64) {
        let mut term = Self::default();
        term.add_without_carries(value);
        self.merge(&term);
    }

    /// There is room for 2³⁰ of these between two merges.
    #[inline]
    pub(crate) fn add_without_carries(&mut self, value: f64) {
        match Term::of(value) {
            Term::NonFinite(flag) => self.words[DIGITS] |= flag,
            Term::Finite { significand, place } => {
                let (first, shifted) = (place as usize / 32, i128::from(significand) << (place % 32));
                let digits = [i64::from(shifted as u32), i64::from((shifted >> 32) as u32), (shifted >> 64) as i64];
                self.words[first..].iter_mut().zip(digits).for_each(|(word, digit)| *word += digit);
            }
        }
    }

    /// Adds all the values that `other` has summed.
    pub fn merge(&mut self, other: &Self) {
        let mut carry = 0;
        for i in 0..DIGITS {
            let sum = self.words[i].wrapping_add(other.words[i]).wrapping_add(carry);
            (self.words[i], carry) = if i + 1 < DIGITS { (sum & 0xffff_ffff, sum >> 32) } else { (sum, 0) };
        }
        self.words[DIGITS] |= other.words[DIGITS];
    }

    /// The nearest `f64`, with ties to even. A sum of zero is +0.
    pub fn to_f64(&self) -> f64 {
        self.rounded()
    }

    /// The nearest `f32`, with ties to even. This rounds once, which `to_f64() as f32` does not.
    pub fn to_f32(&self) -> f32 {
        self.rounded()
    }

    pub(crate) fn rounded<T: Float>(&self) -> T {
        round(|i| self.words[i])
    }
}

/// An f64 in the accumulator's terms.
enum Term {
    NonFinite(i64),
    /// `significand` times 2 to the `place`, in units of the least f64.
    Finite {
        significand: i64,
        place: u32,
    },
}

impl Term {
    #[inline(always)]
    fn of(value: f64) -> Self {
        let (negative, bits) = (value.is_sign_negative(), value.to_bits());
        let (exponent, fraction) = ((bits >> 52) as u32 & 0x7ff, bits & ((1 << 52) - 1));
        if exponent == 0x7ff {
            return Self::NonFinite(if fraction != 0 {
                NAN
            } else if negative {
                NEG_INFINITY
            } else {
                INFINITY
            });
        }
        let (significand, place) = if exponent == 0 { (fraction, 0) } else { (fraction | 1 << 52, exponent - 1) };
        Self::Finite { significand: if negative { -(significand as i64) } else { significand as i64 }, place }
    }
}

/// Rounds the accumulator whose words `word` gives. It keeps no array, which a GPU would spill.
#[inline(always)]
pub fn round<T: Float>(word: impl Fn(usize) -> i64) -> T {
    match word(DIGITS) {
        0 => {}
        INFINITY => return T::HIGHEST,
        NEG_INFINITY => return T::LOWEST,
        _ => return T::narrow(f64::NAN),
    }
    // One thread rounds while the whole GPU waits, so it passes over the zeros at both ends. A carry reaches two digits
    // on.
    let (mut first, mut end) = (DIGITS, 0);
    unroll!(2, |half| unroll!(DIGITS / 2, |nth| {
        let i = half * DIGITS / 2 + nth;
        if word(i) != 0 {
            (first, end) = (first.min(i), DIGITS.min(i + 3));
        }
    }));
    let negative = (first..end).fold(0, |carry: i64, i| carry.wrapping_add(word(i)) >> 32) < 0;

    // The magnitude's three highest digits, the exponent of their lowest bit, and whether any lower is set.
    let (mut top, mut exponent, mut inexact) = (0u128, 0, false);
    let (mut recent, mut dropped, mut carry) = (0u128, false, 0i64);
    for i in first..end {
        let sum = if negative { carry.wrapping_sub(word(i)) } else { carry.wrapping_add(word(i)) };
        dropped |= recent as u32 != 0;
        (recent, carry) = (recent >> 32 | u128::from(sum as u32) << 64, sum >> 32);
        if sum as u32 != 0 {
            (top, exponent, inexact) = (recent, 32 * (i as i32 - 2) + f64::LEAST_EXPONENT, dropped);
        }
    }
    if top == 0 {
        return T::zeroed();
    }
    let length = (u128::BITS - top.leading_zeros()) as i32;
    let unit = (exponent + length - T::PRECISION as i32).max(T::LEAST_EXPONENT);
    let shift = (unit - exponent).min(100);
    let (kept, rest, half) = ((top >> shift) as u64, top & ((1 << shift) - 1), 1 << (shift - 1));
    let rounds_up = rest > half || rest == half && (inexact || kept % 2 == 1);
    // Adding the significand with its leading bit steps the exponent field, as does a carry.
    let field = ((unit - T::LEAST_EXPONENT) as u64) << (T::PRECISION - 1);
    let magnitude = T::from_bits_or_infinity(field + kept + u64::from(rounds_up));
    if negative { -magnitude } else { magnitude }
}
