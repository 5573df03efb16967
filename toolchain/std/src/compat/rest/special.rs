//! The error function's inverses and its scaled form, which neither `GpuFloat` nor `libm` has.

use core::f64::consts::{FRAC_2_SQRT_PI, PI};

use crate::GpuFloat as Maths;

/// From here on `erfc` nears the subnormal numbers, and the series needs few terms.
const SERIES_FROM: f64 = 20.0;
/// Newton's method doubles the digits of a first guess that has two.
const REFINEMENTS: usize = 4;

/// `exp(x²) * erfc(x)`.
pub fn erfcx(x: f64) -> f64 {
    if x >= SERIES_FROM {
        let ratio = 0.5 / (x * x);
        let series = (1..10).rev().fold(1.0, |sum, term| 1.0 - f64::from(2 * term - 1) * ratio * sum);
        return 0.5 * FRAC_2_SQRT_PI / x * series;
    }
    let square = x * x;
    let scaled = Maths::exp(square) * Maths::erfc(x);
    // The square's rounding would be multiplied by the square.
    if scaled.is_finite() { Maths::mul_add(scaled, Maths::mul_add(x, x, -square), scaled) } else { scaled }
}

/// Winitzki's approximation of the `x` at which `ln(1 - erf(x)²)` is `log`.
fn guess(log: f64) -> f64 {
    const SHAPE: f64 = 0.147;
    let middle = 2.0 / (PI * SHAPE) + 0.5 * log;
    Maths::sqrt(Maths::sqrt(middle * middle - log / SHAPE) - middle)
}

pub fn erfinv(y: f64) -> f64 {
    if y.abs() > 0.5 {
        return erfcinv(1.0 - y.abs()).copysign(y);
    }
    let refine = |x: f64, _| x - (Maths::erf(x) - y) * Maths::exp(x * x) / FRAC_2_SQRT_PI;
    (0..REFINEMENTS).fold(y * (1.0 + PI / 12.0 * y * y) / FRAC_2_SQRT_PI, refine).copysign(y)
}

pub fn erfcinv(y: f64) -> f64 {
    if (0.5..=1.5).contains(&y) {
        return erfinv(1.0 - y);
    }
    let tail = if y > 1.0 { 2.0 - y } else { y };
    let log = Maths::ln(tail);
    // The logarithm of `erfc` is nearly a parabola, and never underflows.
    let refine = |x: f64, _| {
        let scaled = erfcx(x);
        x + (Maths::ln(scaled) - Maths::mul_add(x, x, log)) * scaled / FRAC_2_SQRT_PI
    };
    let root =
        if tail == 0.0 { f64::INFINITY } else { (0..REFINEMENTS).fold(guess(log + Maths::ln(2.0 - tail)), refine) };
    if y > 1.0 { -root } else { root }
}

pub fn normcdf(x: f64) -> f64 {
    use core::f64::consts::FRAC_1_SQRT_2;
    /// What `FRAC_1_SQRT_2` lacks.
    const REST: f64 = -4.833646656726457e-17;
    let scaled = -x * FRAC_1_SQRT_2;
    let tail = 0.5 * Maths::erfc(scaled);
    // Far out, the product's rounding would be multiplied by its square.
    let lost = Maths::mul_add(-x, FRAC_1_SQRT_2, -scaled) - x * REST;
    if scaled > 1.0 && tail > 0.0 { Maths::mul_add(tail, -2.0 * scaled * lost, tail) } else { tail }
}

pub fn normcdfinv(p: f64) -> f64 {
    0.0 - core::f64::consts::SQRT_2 * erfcinv(2.0 * p)
}
