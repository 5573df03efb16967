//! The logarithm of the gamma function.

use super::log::precise_ln;
use super::table::{LGAMMA, LN_PI, STIRLING, STIRLING_OFFSET};
use super::tools::*;
use super::{Real, ln, sincospi};

#[inline(always)]
fn of_positive(x: Real) -> Real {
    if x >= 3.0 {
        let ((ln_high, ln_low), inverse) = (precise_ln(x), reciprocal(x.min(two_to(100))));
        let rest = fma(inverse, polynomial(STIRLING, inverse * inverse), STIRLING_OFFSET[1]);
        return fma(x - 0.5, ln_high - 1.0, fma(x - 0.5, ln_low, rest) + STIRLING_OFFSET[0]);
    }
    small_lgamma(x, if x < 0.75 { ln(x) } else { 0.0 })
}

/// For a positive `x` below 3. Its logarithm is needed only near the pole, where Γ(x) = Γ(x + 1) / x.
#[inline(always)]
pub fn small_lgamma(x: Real, ln_x: Real) -> Real {
    let (past_one, past_two, ln_x) = if x < 0.75 { (x, x - 1.0, ln_x) } else { (x - 1.0, x - 2.0, -0.0) };
    fma(past_one * past_two, polynomial(LGAMMA, past_two), -ln_x)
}

#[inline(always)]
pub fn lgamma(x: Real) -> Real {
    let mirrored = of_positive(x.abs());
    if x.is_infinite() {
        Real::INFINITY
    } else if x < -Real::EPSILON {
        // Γ(x) Γ(-x) = -π / (x sin πx).
        let (product, product_low) = exact_product(x, sincospi(x).0);
        let (ln_high, ln_low) = precise_ln(product.abs());
        let low = (LN_PI[1] - ln_low) - product_low / product;
        if product == 0.0 { Real::INFINITY } else { (LN_PI[0] - ln_high) + (low - mirrored) }
    } else {
        mirrored
    }
}
