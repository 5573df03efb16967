//! Powers.

use super::exp::{Exponential, TAME, WILD, beyond_range};
use super::log::precise_ln;
use super::tools::*;
use super::{Real, trunc};

#[inline(always)]
pub fn powf(x: Real, y: Real) -> Real {
    let (ln_high, ln_low) = precise_ln(x.abs());
    let (ln_high, ln_low) = exact_sum(ln_high, ln_low);
    let (high, low) = exact_product(y, ln_high);
    let (near_one, exponent) = Exponential::of(high, fma(y, ln_low, low)).precise_parts();
    if is_positive_normal(x) & (high.abs() < TAME) {
        return shifted(near_one, exponent);
    }
    core::hint::cold_path();
    let size = if y == 0.0 || x == 1.0 || x == -1.0 && !y.is_nan() {
        1.0
    } else if x == 0.0 || !x.is_finite() {
        beyond_range((x.abs() - 1.0) * y)
    } else if high.abs() < WILD {
        scaled(near_one, exponent)
    } else {
        beyond_range(high)
    };
    with_sign_of_power(size, x, y)
}

/// `x` to the power of `y`, where `size` is that power of `|x|`.
#[inline(always)]
pub fn with_sign_of_power(size: Real, x: Real, y: Real) -> Real {
    if x.is_sign_positive() {
        return size;
    }
    core::hint::cold_path();
    let (is_whole, is_even) = (trunc(y) == y, trunc(y * 0.5) == y * 0.5);
    if is_whole & !is_even {
        size.copysign(x)
    } else if !is_whole & (x < 0.0) & x.is_finite() {
        Real::NAN
    } else {
        size
    }
}

#[inline]
pub fn powi(mut x: Real, exponent: i32) -> Real {
    let (mut power, mut bits) = (1.0, exponent.unsigned_abs());
    while bits != 0 {
        power *= if bits & 1 == 1 { x } else { 1.0 };
        x *= x;
        bits >>= 1;
    }
    if exponent < 0 { 1.0 / power } else { power }
}
