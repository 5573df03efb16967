//! The rules whose weights are the same for every cell.

use cuda_std::__private::Pass;
use cuda_std::stencil::{Cross, Line, Square, Star};
use cuda_std::{GpuFloat, kernel, stencil};

use super::Real;
use crate::filter::{self, Taps};

#[inline(always)]
fn diffuse(center: Real, around: Real, neighbours: Real, r: Real) -> Real {
    GpuFloat::mul_add(r, GpuFloat::mul_add(-neighbours, center, around), center)
}

/// The heat equation in 1D.
#[stencil(fallback = false)]
pub fn heat_1d(u: Line<Real>, r: Real) -> Real {
    diffuse(u.center, u.west + u.east, 2.0, r)
}

/// The heat equation in 2D. One cell's `east + south` is the `north + west` of the cell to its
/// south-east, so this pairing lets the compiler share an addition.
#[stencil]
pub fn heat_2d(u: Cross<Real>, r: Real) -> Real {
    diffuse(u.center, (u.north + u.west) + (u.east + u.south), 4.0, r)
}

/// The heat equation in 3D.
#[stencil(fallback = false)]
pub fn heat_3d(u: Star<Real>, r: Real) -> Real {
    diffuse(u.center, ((u.north + u.west) + (u.east + u.south)) + (u.front + u.back), 6.0, r)
}

/// The first product, and then a fused multiply-add for each other field, in the order given.
macro_rules! weighted_sum {
    ($u:ident, $weights:ident: $first:ident $($field:ident)*) => {{
        let sum = $weights.$first * $u.$first;
        $(let sum = GpuFloat::mul_add($weights.$field, $u.$field, sum);)*
        sum
    }};
}

/// A weighted sum of 5 points.
#[stencil]
#[allow(deprecated, reason = "the second neighbourhood holds weights")]
pub fn five_point(u: Cross<Real>, weights: Cross<Real>) -> Real {
    weighted_sum!(u, weights: north west center east south)
}

/// A weighted sum of 9 points.
#[stencil]
#[allow(deprecated, reason = "the second neighbourhood holds weights")]
pub fn nine_point(u: Square<Real>, weights: Square<Real>) -> Real {
    weighted_sum!(u, weights: north_west north north_east west center east south_west south south_east)
}

/// A weighted sum of 7 points.
#[stencil(fallback = false)]
#[allow(deprecated, reason = "the second neighbourhood holds weights")]
pub fn seven_point(u: Star<Real>, weights: Star<Real>) -> Real {
    weighted_sum!(u, weights: front north west center east south back)
}

/// One step of a 1D filter.
///
/// # Safety
/// Both arrays must hold `pass.cols` elements, and must not overlap.
#[kernel(block = filter::THREADS as u32)]
#[__whole(crate::whole::filter(&taps, input, output, &pass))]
pub unsafe fn filter_step(taps: Taps<Real>, input: *const Real, output: *mut Real, pass: Pass) {
    // SAFETY: the caller's condition.
    unsafe { filter::step(&taps, input, output, &pass) }
}
