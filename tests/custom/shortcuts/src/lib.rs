//! Kernels to build with the options that give up the CPU's bits.

#![no_std]

#[path = "../../kernels/src/functions.rs"]
mod functions;

use gridstride_std::float::Real;
use gridstride_std::map;

/// The first argument is a product, which contraction must leave rounded.
#[map(T = [f32, f64])]
pub fn functions_of<T: Real>(scale: T, x: &T, y: &T, found: &mut [T; 35]) {
    *found = functions::all_functions(scale * *x, *y);
}

#[map]
pub fn arithmetic(x: &f32, y: &f32, found: &mut [f32; 5]) {
    *found = [x * x - y, x / y, gridstride_std::GpuFloat::sqrt(*x), x % y, x + y];
}
