//! Logarithms.

use super::table::{LN, LN_2, LN_2_SHORT, LN_PRECISE, LOG2_E, LOG10_2_SHORT, LOG10_E, THIRD};
use super::tools::*;
use super::{Real, consts};

/// The power of two that takes a normal `x` to between `least` and twice that.
#[inline(always)]
fn exponent_above(x: Real, least: Real) -> i32 {
    top(x).wrapping_sub(top(least)) >> TOP_FRACTION_BITS
}

/// `(e, m)`, where a positive `x` is `2^e * m` and `m` is between `least` and twice that.
#[inline(always)]
fn reduce(x: Real, least: Real) -> (Real, Real) {
    const DIGITS: i32 = Real::MANTISSA_DIGITS as i32;
    let (x, offset) = if x < Real::MIN_POSITIVE { (x * two_to(DIGITS), -DIGITS as Real) } else { (x, 0.0) };
    let exponent = exponent_above(x, least);
    // The exponent is converted where it stands in the word, which saves a shift.
    (fma((exponent << TOP_FRACTION_BITS) as Real, two_to(-TOP_FRACTION_BITS), offset), shifted(x, -exponent))
}

/// `usual`, unless `x` is one of the arguments that are special to every logarithm.
#[inline(always)]
fn unless_special(x: Real, usual: Real) -> Real {
    // The product is infinite for infinity, and NaN for a NaN or anything negative.
    let is_special = top(x) as u32 >= top(Real::INFINITY) as u32;
    let result = if is_special { fma(x, Real::INFINITY, Real::INFINITY) } else { usual };
    if x == 0.0 { Real::NEG_INFINITY } else { result }
}

/// `ln(2^exponent * (1 + f))`, for `f` from -¼ to ½.
#[inline(always)]
fn ln_of_parts(exponent: Real, f: Real) -> Real {
    fma(exponent, LN_2[0], f + fma(f * f, polynomial(LN, f), exponent * LN_2[1]))
}

#[inline(always)]
pub fn ln(x: Real) -> Real {
    let (exponent, m) = reduce(x, 0.75);
    unless_special(x, ln_of_parts(exponent, m - 1.0))
}

#[inline(always)]
pub fn ln_1p(x: Real) -> Real {
    // The sum is rounded, so it only chooses the exponent, and `f` is made from `x` itself.
    let exponent = exponent_above(1.0 + x, 0.75);
    let f = shifted(x, -exponent) + fma(two_to(2 - exponent), 0.25, -1.0);
    if x == 0.0 { x } else { unless_special(1.0 + x, ln_of_parts(exponent as Real, f)) }
}

/// The logarithm to the base in which 2 and e have these logarithms.
#[inline(always)]
fn to_base(x: Real, of_two: [Real; 2], of_e: [Real; 2]) -> Real {
    let (exponent, m) = reduce(x, 0.75);
    let (f, whole) = (m - 1.0, exponent * of_two[0]);
    let (square, rest) = (f * f, polynomial(LN, f));
    let ln_high = fma(square, rest, f);
    let ln_low = fma(square, rest, f - ln_high);
    let (part, part_low) = exact_product(ln_high, of_e[0]);
    let (high, lost) = exact_sum(whole, part);
    let low = fma(ln_low, of_e[0], fma(ln_high, of_e[1], part_low)) + lost;
    unless_special(x, high + if of_two[1] == 0.0 { low } else { fma(exponent, of_two[1], low) })
}

#[inline(always)]
pub fn log2(x: Real) -> Real {
    to_base(x, [1.0, 0.0], LOG2_E)
}

#[inline(always)]
pub fn log10(x: Real) -> Real {
    to_base(x, LOG10_2_SHORT, LOG10_E)
}

#[inline(always)]
pub fn log(x: Real, base: Real) -> Real {
    ln(x) / ln(base)
}

/// The logarithm of a positive, finite `x` as a sum, with a dozen more bits than a float has.
#[inline(always)]
pub fn precise_ln(x: Real) -> (Real, Real) {
    // ln m = 2 atanh s, where s = (m - 1) / (m + 1).
    let (exponent, m) = reduce(x, consts::FRAC_1_SQRT_2);
    let (f, inverse) = (m - 1.0, reciprocal(m + 1.0));
    let s = rounded(f * inverse);
    let s_low = fma(-s, f, fma(-2.0, s, f)) * inverse;

    let (square, square_low) = exact_product(s, s);
    let (cube, cube_low) = exact_product(square, s);
    let (factor, factor_low) = exact_sum(THIRD[0], fma(square, polynomial(LN_PRECISE, square), THIRD[1]));
    // atanh s = s + cube * factor. Its slope, 1 + s² + s⁴ + …, carries the low part of s.
    let half = fma(cube, factor, s);
    let lost = fma(cube, factor, s - half) + fma(s_low, fma(square, square, square), s_low);
    let half_low = fma(fma(square_low, s, cube_low), factor, fma(cube, factor_low, lost));

    let whole = exponent * LN_2_SHORT[0];
    let high = fma(2.0, half, whole);
    (high, fma(exponent, LN_2_SHORT[1], fma(2.0, half_low, fma(2.0, half, whole - high))))
}
