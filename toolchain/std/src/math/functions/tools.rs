//! Polynomials, and access to a float's exponent.

#[cfg(gridstride_fast_math)]
pub use super::super::chosen::reciprocal;
pub use super::native::{fma, rounded, sqrt};
use super::{Bits, Real};

pub const IS_DOUBLE: bool = size_of::<Real>() == 8;
pub const BIAS: i32 = Real::MAX_EXP - 1;
/// A GPU's integers have 32 bits, so exponents are handled in the top word. This many bits of it are below them.
pub const TOP_FRACTION_BITS: i32 = if IS_DOUBLE { 20 } else { 23 };
const BELOW_TOP: u32 = Bits::BITS - 32;

#[inline(always)]
pub const fn top(x: Real) -> i32 {
    (x.to_bits() >> BELOW_TOP) as i32
}

#[inline(always)]
pub const fn from_top(word: i32) -> Real {
    Real::from_bits((word as u32 as Bits) << BELOW_TOP)
}

#[inline(always)]
pub fn with_top(x: Real, word: i32) -> Real {
    Real::from_bits(from_top(word).to_bits() | x.to_bits() & !from_top(-1).to_bits())
}

/// It must be a normal number.
#[inline(always)]
pub const fn two_to(exponent: i32) -> Real {
    from_top(exponent.wrapping_add(BIAS) << TOP_FRACTION_BITS)
}

/// `x * 2^exponent`, if both that and `x` are normal numbers.
#[inline(always)]
pub fn shifted(x: Real, exponent: i32) -> Real {
    with_top(x, top(x).wrapping_add(exponent << TOP_FRACTION_BITS))
}

/// `x * 2^exponent`, for an `x` near 1 and up to twice the usual range of exponents.
#[inline(always)]
pub fn scaled(x: Real, exponent: i32) -> Real {
    x * two_to(exponent >> 1) * two_to(exponent - (exponent >> 1))
}

/// Whether `x` is above zero, and neither subnormal, infinite nor NaN.
#[inline(always)]
pub fn is_positive_normal(x: Real) -> bool {
    (top(x).wrapping_sub(top(Real::MIN_POSITIVE)) as u32) < (top(Real::INFINITY) - top(Real::MIN_POSITIVE)) as u32
}

/// `x`, or `limit` if that is less. Unlike `min`, it keeps a NaN.
#[inline(always)]
pub fn at_most(x: Real, limit: Real) -> Real {
    if x > limit { limit } else { x }
}

#[inline(always)]
pub fn at_least(x: Real, limit: Real) -> Real {
    if x < limit { limit } else { x }
}

/// The whole number that is nearest to `x * factor`, in both types. It must be below 2²².
#[inline(always)]
pub fn nearest(x: Real, factor: Real) -> (Real, i32) {
    // A sum with this has no room for a fraction, and ends in the integer's own bits.
    const SHIFTER: Real = 1.5 / Real::EPSILON;
    let sum = fma(x, factor, SHIFTER);
    (sum - SHIFTER, sum.to_bits().wrapping_sub(SHIFTER.to_bits()) as i32)
}

/// `a + b` as a sum of two floats, with no error. `a` must be zero, or have the larger exponent.
#[inline(always)]
pub fn exact_sum(a: Real, b: Real) -> (Real, Real) {
    let sum = a + b;
    (sum, (a - sum) + b)
}

#[inline(always)]
pub fn exact_product(a: Real, b: Real) -> (Real, Real) {
    let product = rounded(a * b);
    (product, fma(a, b, -product))
}

/// `1 / x` to 0.8 units in the last place, if both are normal numbers. A division would test for that.
#[inline(always)]
#[cfg(not(gridstride_fast_math))]
pub fn reciprocal(x: Real) -> Real {
    // A float's bits are nearly its logarithm, so negating them gives a guess that is right to 5%.
    const OFFSET: i32 = ((2.0 * BIAS as f64 - 0.101) * (1 << TOP_FRACTION_BITS) as f64) as i32;
    // If x y = 1 - e, the answer is y (1 + e + e² + …).
    let (mut y, error) = (from_top(OFFSET.wrapping_sub(top(x))), |y: Real| fma(-x, y, 1.0));
    crate::unroll!(if IS_DOUBLE { 2 } else { 1 }, |_| y = fma(y, fma(error(y), error(y), error(y)), y));
    fma(y, error(y), y)
}

/// By Horner's rule.
#[inline(always)]
pub fn polynomial<const N: usize>(coefficients: [Real; N], x: Real) -> Real {
    let mut sum = coefficients[N - 1];
    crate::unroll!(N - 1, |i| sum = fma(sum, x, coefficients[N - 2 - i]));
    sum
}

/// `x³ P(x²) + addend`, which is what an odd function adds to `x`.
#[inline(always)]
pub fn odd_terms<const N: usize>(coefficients: [Real; N], x: Real, addend: Real) -> Real {
    fma(polynomial(coefficients, x * x), x * x * x, addend)
}
