//! The error function, and its complement.

use super::Real;
use super::exp::{Exponential, exp_parts};
use super::table::{ERF, ERFC, LN_ERFC};
use super::tools::*;

/// From here on, erf x rounds to one.
pub const ERF_IS_ONE: Real = if IS_DOUBLE { 6.0 } else { 4.0 };
/// From here on, erfc x rounds to zero.
const ERFC_IS_ZERO: Real = if IS_DOUBLE { 28.0 } else { 10.5 };

#[inline(always)]
pub fn erf(x: Real) -> Real {
    if x.abs() >= 1.0 {
        let (near_one, exponent) = exp_parts(polynomial(LN_ERFC, x.abs().min(ERF_IS_ONE) - 1.0));
        (1.0 - shifted(near_one, exponent)).copysign(x)
    } else {
        fma(x, polynomial(ERF, x * x), x)
    }
}

#[inline(always)]
pub fn erfc(x: Real) -> Real {
    let a = at_most(x.abs(), ERFC_IS_ZERO);
    // The second line makes up for the rounding of the sum.
    let inverse = reciprocal(a + 3.0);
    let error = fma(-a, inverse, fma(-3.0, inverse, 1.0));
    let q = fma(a * inverse, error, fma(a, inverse, -0.5));
    let factor = polynomial(ERFC, q) * inverse;
    let (square, square_low) = exact_product(a, a);
    let (near_one, exponent) = Exponential::of(-square, error - square_low).parts();
    let tail = scaled(factor * near_one, exponent);
    if x < 0.0 { 2.0 - tail } else { tail }
}
