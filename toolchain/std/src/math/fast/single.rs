//! In `f32`, the hardware's result is the answer.

use core::f32::consts::{LN_2, LOG2_E, LOG10_2, PI};

pub use crate::arch::math::approximate::{cos, exp2, log2, reciprocal, rsqrt, sin};
use crate::math::coefficients::single::{ERF, LN, LN_ERFC, SINH, STIRLING, STIRLING_OFFSET, TANH};
use crate::math::single::functions as precise;
pub use crate::math::single::functions::*;
use precise::tools::{fma, odd_terms, polynomial};

#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

#[inline(always)]
pub fn exp_m1(x: f32) -> f32 {
    const TAYLOR: [f32; 6] = [1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
    let (small, large) = (x * fma(x, polynomial(TAYLOR, x), 1.0), exp(x) - 1.0);
    if x.abs() < 0.5 { small } else { large }
}

#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

#[inline(always)]
pub fn ln_1p(x: f32) -> f32 {
    let (small, large) = (x * fma(x, polynomial(LN, x), 1.0), ln(1.0 + x));
    if x.abs() < 0.25 { small } else { large }
}

#[inline(always)]
pub fn log(x: f32, base: f32) -> f32 {
    log2(x) / log2(base)
}

#[inline(always)]
pub fn log10(x: f32) -> f32 {
    log2(x) * LOG10_2
}

/// Unlike CUDA's, it knows what a negative number's whole powers are.
#[inline(always)]
pub fn powf(x: f32, y: f32) -> f32 {
    let exponent = if (x.abs() == 1.0) & !y.is_nan() | (x == 1.0) | (y == 0.0) { 0.0 } else { y * log2(x.abs()) };
    with_sign_of_power(exp2(exponent), x, y)
}

#[inline(always)]
pub fn cbrt(x: f32) -> f32 {
    exp2(log2(x.abs()) * (1.0 / 3.0)).copysign(x)
}

#[inline(always)]
pub fn sin_cos(x: f32) -> (f32, f32) {
    (sin(x), cos(x))
}

#[inline(always)]
pub fn tan(x: f32) -> f32 {
    sin(x) * reciprocal(cos(x))
}

#[inline(always)]
pub fn sincospi(x: f32) -> (f32, f32) {
    sin_cos(PI * fma(trunc(0.5 * x), -2.0, x))
}

/// `(e^a + sign * e^-a) / 2`.
#[inline(always)]
fn both_ways(a: f32, sign: f32) -> f32 {
    let half = exp2(fma(a, LOG2_E, -1.0));
    fma(0.25 * sign, reciprocal(half), half)
}

#[inline(always)]
pub fn sinh(x: f32) -> f32 {
    let (small, large) = (odd_terms(SINH, x, x), both_ways(x.abs(), -1.0));
    (if x.abs() < 1.0 { small } else { large }).copysign(x)
}

#[inline(always)]
pub fn cosh(x: f32) -> f32 {
    both_ways(x.abs(), 1.0)
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let (small, large) = (odd_terms(TANH, x, x), fma(-2.0, reciprocal(exp2(x * (2.0 * LOG2_E)) + 1.0), 1.0));
    if x.abs() < 0.8 { small.copysign(x) } else { large }
}

/// `ln(a + √square)`, where `square` is about `a²`, and may have overflowed.
#[inline(always)]
fn area(a: f32, square: f32) -> f32 {
    let is_huge = a > 1e9;
    fma(log2(if is_huge { a } else { a + sqrt(square) }), LN_2, if is_huge { LN_2 } else { 0.0 })
}

#[inline(always)]
pub fn asinh(x: f32) -> f32 {
    const TAYLOR: [f32; 4] = [-1.0 / 6.0, 3.0 / 40.0, -15.0 / 336.0, 105.0 / 3456.0];
    let (small, large) = (odd_terms(TAYLOR, x, x), area(x.abs(), fma(x, x, 1.0)));
    (if x.abs() < 0.25 { small } else { large }).copysign(x)
}

#[inline(always)]
pub fn acosh(x: f32) -> f32 {
    let size = area(x, fma(x, x, -1.0));
    if x < 1.0 { f32::NAN } else { size }
}

#[inline(always)]
pub fn atanh(x: f32) -> f32 {
    const TAYLOR: [f32; 5] = [1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0];
    let (small, large) = (odd_terms(TAYLOR, x, x), (log2(1.0 + x) - log2(1.0 - x)) * (0.5 * LN_2));
    if x.abs() < 0.25 { small } else { large }
}

#[inline(always)]
pub fn erf(x: f32) -> f32 {
    let (small, tail) = (fma(x, polynomial(ERF, x * x), x), exp(polynomial(LN_ERFC, x.abs().min(ERF_IS_ONE) - 1.0)));
    if x.abs() >= 1.0 { (1.0 - tail).copysign(x) } else { small }
}

#[inline(always)]
pub fn lgamma(x: f32) -> f32 {
    if !(f32::MIN_POSITIVE..f32::INFINITY).contains(&x) {
        core::hint::cold_path();
        return precise::lgamma(x);
    }
    let (ln_x, inverse) = (ln(x), reciprocal(x));
    let large = fma(x - 0.5, ln_x - 1.0, fma(inverse, polynomial(STIRLING, inverse * inverse), STIRLING_OFFSET[0]));
    if x >= 3.0 { large } else { small_lgamma(x, ln_x) }
}
