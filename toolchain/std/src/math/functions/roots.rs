//! Roots. A float's bits are nearly its logarithm, which gives a first guess that is right to 4%.

use super::Real;
use super::tools::*;

/// A guess at `x^(-1/n)`, for a normal `x`.
#[inline(always)]
fn guess_inverse_root<const N: u32>(x: Real) -> Real {
    // The bits fall short of the logarithm by up to 0.09, and the offset takes out half of that.
    let offset = const { ((BIAS as f64 - 0.047) * (1 << TOP_FRACTION_BITS) as f64 * (N + 1) as f64 / N as f64) as u32 };
    from_top(offset.wrapping_sub(top(x) as u32 / N) as i32)
}

#[inline(always)]
pub fn rsqrt(x: Real) -> Real {
    if !is_positive_normal(x) {
        core::hint::cold_path();
        return 1.0 / sqrt(x);
    }
    // If x y² = 1 - e, the root is y (1 + e/2 + 3e²/8 + …).
    let (mut y, error) = (guess_inverse_root::<2>(x), |y: Real| fma(-x * y, y, 1.0));
    crate::unroll!(if IS_DOUBLE { 2 } else { 1 }, |_| y = fma(y * error(y), fma(error(y), 0.375, 0.5), y));
    fma(0.5 * y, error(y), y)
}

/// Triples the correct bits of `r`.
#[inline(always)]
pub fn nearer_inverse_cube_root(a: Real, r: Real) -> Real {
    // If a r³ = 1 - e, the inverse root is r (1 + e/3 + 2e²/9 + …).
    let error = fma(-a * r, r * r, 1.0);
    fma(r * error, fma(error, 2.0 / 9.0, 1.0 / 3.0), r)
}

/// `r` is the inverse cube root, to more than half of a float's bits.
#[inline(always)]
pub fn cube_root_from(a: Real, r: Real) -> Real {
    let y = a * r * r;
    let (square, square_low) = exact_product(y, y);
    fma(fma(-square_low, y, fma(-square, y, a)), r * r * (1.0 / 3.0), y)
}

#[inline(always)]
pub fn cbrt(x: Real) -> Real {
    // A tiny number's residual would underflow.
    let is_tiny = x.abs() < two_to(-90);
    let a = if is_tiny { x.abs() * two_to(120) } else { x.abs() };
    let root = cube_root_from(a, nearer_inverse_cube_root(a, nearer_inverse_cube_root(a, guess_inverse_root::<3>(a))));
    if is_positive_normal(a) { (if is_tiny { root * two_to(-40) } else { root }).copysign(x) } else { x }
}

#[inline(always)]
pub fn hypot(x: Real, y: Real) -> Real {
    let (large, small) = if x.abs() < y.abs() { (y.abs(), x.abs()) } else { (x.abs(), y.abs()) };
    if (top(large).wrapping_sub(top(two_to(-40))) as u32) < 80 << TOP_FRACTION_BITS {
        return sqrt(fma(large, large, small * small));
    }
    core::hint::cold_path();
    // Scaled so that the larger square neither overflows nor underflows.
    let exponent = ((top(large) >> TOP_FRACTION_BITS) - BIAS).clamp(1 - BIAS, BIAS - 1);
    let [a, b] = [large * two_to(-exponent), small * two_to(-exponent)];
    if x.is_infinite() | y.is_infinite() { Real::INFINITY } else { sqrt(fma(a, a, b * b)) * two_to(exponent) }
}
