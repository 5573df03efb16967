//! axpy, dot, a running sum and heat, as a user would write them.

#![no_std]
#![deny(unsafe_code)]

pub mod materials;
#[allow(unsafe_code)]
pub mod pairs;

use gridstride_std::stencil::Cross;
use gridstride_std::{GpuFloat, kernel, map, reduce, scan, stencil};

#[map]
pub fn axpy(a: f32, x: &f32, y: &mut f32) {
    *y = GpuFloat::mul_add(a, *x, *y);
}

#[reduce(identity = 0.0, combine = |a, b| a + b)]
pub fn dot(x: &f32, y: &f32) -> f64 {
    f64::from(*x) * f64::from(*y)
}

#[scan(identity = 0.0, combine = |a, b| a + b)]
pub fn cumsum(x: &f64) -> f64 {
    *x
}

#[reduce(identity = 0.0, combine = |a, b| a + b)]
pub fn sum(x: &f64) -> f64 {
    *x
}

#[stencil]
pub fn heat(u: Cross<f32>, r: f32) -> f32 {
    let around = (u.north + u.west) + (u.east + u.south);
    GpuFloat::mul_add(r, GpuFloat::mul_add(-4.0, u.center, around), u.center)
}

/// Does nothing, so that launching it is all the cost.
#[kernel]
pub fn idle(_a: f32, _x: &[f32], _y: *mut f32) {}
