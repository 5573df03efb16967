//! In `f64`, the hardware gives a first guess, so the errors stay as they are.

use crate::arch::math::approximate::{exp2 as rough_exp2, log2 as rough_log2, rough_reciprocal, rough_rsqrt};
use crate::math::double::functions as precise;
use crate::math::double::functions::tools::{fma, is_positive_normal};
pub use crate::math::double::functions::*;

#[inline(always)]
pub fn reciprocal(x: f64) -> f64 {
    let y = rough_reciprocal(x);
    let error = fma(-x, y, 1.0);
    fma(y, fma(error, error, error), y)
}

#[inline(always)]
pub fn rsqrt(x: f64) -> f64 {
    if !is_positive_normal(x) {
        core::hint::cold_path();
        return 1.0 / sqrt(x);
    }
    let y = rough_rsqrt(x);
    let error = fma(-x * y, y, 1.0);
    fma(y * error, fma(error, 0.375, 0.5), y)
}

#[inline(always)]
pub fn cbrt(x: f64) -> f64 {
    let narrow = x.abs() as f32;
    if !(1e-30..1e30).contains(&narrow) {
        core::hint::cold_path();
        return precise::cbrt(x);
    }
    let guess = f64::from(rough_exp2(rough_log2(narrow) * (-1.0 / 3.0)));
    cube_root_from(x.abs(), nearer_inverse_cube_root(x.abs(), guess)).copysign(x)
}
