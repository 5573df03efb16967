use gridstride_std::{GpuFloat, grid, kernel};

pub const EXACT: usize = 12;
pub const ROUNDED: usize = 27;

/// Declares each list of results twice: by `GpuFloat`, and on the host by the methods of `std`.
macro_rules! results {
    ($($name:ident, $by_std:ident($x:ident, $y:ident) -> $len:ident $list:tt)*) => {$(
        fn $name<T: GpuFloat>($x: T, $y: T) -> [T; $len] {
            $list
        }

        #[cfg(not(target_os = "cuda"))]
        pub fn $by_std($x: f64, $y: f64) -> [f64; $len] {
            extern crate std;
            $list
        }
    )*};
}

results! {
    exact, exact_by_std(x, y) -> EXACT [
        x.mul_add(y, x), y.sqrt(), x.abs(), x.signum(), y.copysign(x), x.floor(), x.ceil(), x.round(), x.trunc(),
        x.fract(), x.div_euclid(y), x.rem_euclid(y),
    ]
    rounded, rounded_by_std(x, y) -> ROUNDED [
        y.powf(x), x.powi(-3), x.exp(), x.exp2(), x.exp_m1(), y.ln(), x.ln_1p(), x.abs().log(y), y.log2(), y.log10(),
        x.cbrt(), x.hypot(y), x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y), x.sinh(), x.cosh(),
        x.tanh(), x.asinh(), y.acosh(), x.atanh(), x.sin_cos().0, x.sin_cos().1,
    ]
}

/// Each input is an x between -1 and 1, and a y above 1.
#[kernel]
pub unsafe fn maths_f32(inputs: &[[f32; 2]], exactly: *mut [f32; EXACT], nearly: *mut [f32; ROUNDED]) {
    let (me, [x, y]) = (grid::thread_rank(), inputs[grid::thread_rank()]);
    unsafe {
        *exactly.add(me) = exact(x, y);
        *nearly.add(me) = rounded(x, y);
    }
}

#[kernel]
pub unsafe fn maths_f64(inputs: &[[f64; 2]], exactly: *mut [f64; EXACT], nearly: *mut [f64; ROUNDED]) {
    let (me, [x, y]) = (grid::thread_rank(), inputs[grid::thread_rank()]);
    unsafe {
        *exactly.add(me) = exact(x, y);
        *nearly.add(me) = rounded(x, y);
    }
}

/// `a * x + y` as written, and fused.
#[kernel]
pub unsafe fn multiply_add(a: f32, x: f32, y: f32, found: *mut [f32; 2]) {
    unsafe { *found.add(grid::thread_rank()) = [a * x + y, GpuFloat::mul_add(a, x, y)] };
}
