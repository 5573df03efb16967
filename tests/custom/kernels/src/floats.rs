//! Arithmetic on which the two compilers would disagree.

#[cfg_attr(not(target_os = "cuda"), expect(unused_imports, reason = "the host finds `std`'s methods"))]
use gridstride_std::GpuFloat;
use gridstride_std::atomic;
use gridstride_std::{kernel, map, reduce, shared_array};

pub use crate::functions::all_functions;

macro_rules! for_floats {
    ($($remainders:ident $extremes:ident $methods:ident $functions:ident: $float:ident;)*) => {$(
        /// LLVM has another form for each kind of constant.
        #[map]
        pub fn $remainders(x: &$float, y: &$float, found: &mut [$float; 9]) {
            let (x, y) = (*x, *y);
            *found = [x % y, x % 1.0, x % -1.0, x % 2.0, x % 0.5, x % 0.1 + y, 7.0 % y, -(-x % -y), x % -4.0];
        }

        #[map]
        pub fn $extremes(x: &$float, y: &$float, found: &mut [$float; 6]) {
            *found = [x.max(*y), x.min(*y), $float::max(*y, *x), [*x, *y].into_iter().fold(*y, $float::min), (x * 1.0).max(0.0), x.min(-0.0)];
        }

        /// With `std` in the build, these name its methods and not `GpuFloat`'s.
        #[map]
        pub fn $methods(x: &$float, y: &$float, found: &mut [$float; 8]) {
            let pair = [*x, *y];
            let second = || 1;
            *found = [x.sin(), (x * y).exp(), pair[second()].tanh(), x.powf(*y), $float::cbrt(*x), y.powi(7), x.sin_cos().1, x.ln().atan2(y.cosh())];
        }

        #[map]
        pub fn $functions(x: &$float, y: &$float, found: &mut [$float; 35]) {
            *found = all_functions(*x, *y);
        }
    )*};
}

for_floats! {
    remainders_f32 extremes_f32 methods_f32 functions_f32: f32;
    remainders_f64 extremes_f64 methods_f64 functions_f64: f64;
}

#[reduce(identity = f32::NEG_INFINITY, combine = f32::max)]
pub fn largest(x: &f32) -> f32 {
    *x
}

#[map]
pub fn from_128_bits(halves: &[u64], position: &u32, found: &mut [f64; 4]) {
    let wide = u128::from(halves[2 * *position as usize]) << 64 | u128::from(halves[2 * *position as usize + 1]);
    *found = [wide as f64, wide as i128 as f64, (wide as f32).into(), (wide as i128 as f32).into()];
}

/// One thread adds `x` to `sums[0]`, and to a zero in shared memory that goes to `sums[1]`.
#[kernel]
pub unsafe fn add_atomically(sums: *mut f32, x: f32) {
    let tile = shared_array![f32; 1];
    unsafe {
        *tile = 0.0;
        atomic::add(tile, x);
        atomic::add(sums, x);
        *sums.add(1) = *tile;
    }
}
