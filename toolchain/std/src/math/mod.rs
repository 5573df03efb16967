//! The maths functions that `core` lacks, written for a GPU.

#![allow(clippy::duplicate_mod, clippy::unnecessary_cast, reason = "`functions` is compiled for each type")]

mod coefficients;
#[cfg(gridstride_fast_math)]
mod fast;
#[cfg(feature = "half")]
mod half;
mod large_angles;
mod real;

#[cfg(feature = "half")]
pub use self::half::Half;
pub use self::real::Real;

#[path = "."]
mod single {
    type Real = f32;
    type Bits = u32;
    use core::f32::consts;

    use super::coefficients::single as table;
    use crate::arch::math::single as native;
    pub mod functions;
    #[cfg(gridstride_fast_math)]
    pub use super::fast::single as chosen;
    #[cfg(not(gridstride_fast_math))]
    pub use functions as chosen;
}

#[path = "."]
mod double {
    type Real = f64;
    type Bits = u64;
    use core::f64::consts;

    use super::coefficients::double as table;
    use crate::arch::math::double as native;
    pub mod functions;
    #[cfg(gridstride_fast_math)]
    pub use super::fast::double as chosen;
    #[cfg(not(gridstride_fast_math))]
    pub use functions as chosen;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// Declares each method, and implements it by the function of its name.
macro_rules! gpu_float {
    (like_std { $($method:ident $signature:tt -> $result:ty;)* } own { $($(#[$doc:meta])* $own:ident -> $own_result:ty;)* }) => {
        gpu_float!(@declare
            $(#[doc = concat!("See `f64::", stringify!($method), "`.")] $method $signature -> $result;)*
            $($(#[$doc])* $own() -> $own_result;)*
        );
    };
    (@declare $($(#[$doc:meta])* $method:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        /// The methods that `std` gives to `f32` and `f64`, and a few more, with the same bits on every device.
        /// docs/maths.md has each one's largest error.
        ///
        /// In a helper that is not `#[traced]`, the host's `x.sin()` on a concrete type picks `std`'s
        /// method, whose last bit may differ. Write `GpuFloat::sin(x)` to rule that out. `mul_add`,
        /// `sqrt` and the rounding methods are exact either way.
        pub trait GpuFloat: Copy + PartialOrd + sealed::Sealed {
            $(
                $(#[$doc])*
                #[must_use]
                fn $method(self $(, $argument: $type)*) -> $result;
            )*
        }
        gpu_float!(@implement f32, single: $($method($($argument: $type),*) -> $result;)*);
        gpu_float!(@implement f64, double: $($method($($argument: $type),*) -> $result;)*);
    };
    (@implement $float:ty, $module:ident: $($method:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        impl GpuFloat for $float {
            $(
                // Only inside a kernel does the CPU device have its fused multiply-add at hand.
                #[cfg_attr(not(debug_assertions), inline(always))]
                #[cfg_attr(debug_assertions, inline)]
                fn $method(self $(, $argument: $type)*) -> $result {
                    $module::chosen::$method(crate::arch::math::$module::rounded(self) $(, $argument)*)
                }
            )*
        }
    };
}

gpu_float! {
    like_std {
        mul_add(factor: Self, addend: Self) -> Self;
        sqrt() -> Self;
        abs() -> Self;
        signum() -> Self;
        copysign(sign: Self) -> Self;
        floor() -> Self;
        ceil() -> Self;
        round() -> Self;
        trunc() -> Self;
        fract() -> Self;
        div_euclid(divisor: Self) -> Self;
        rem_euclid(divisor: Self) -> Self;
        powi(exponent: i32) -> Self;
        powf(exponent: Self) -> Self;
        exp() -> Self;
        exp2() -> Self;
        exp_m1() -> Self;
        ln() -> Self;
        ln_1p() -> Self;
        log(base: Self) -> Self;
        log2() -> Self;
        log10() -> Self;
        cbrt() -> Self;
        hypot(other: Self) -> Self;
        sin() -> Self;
        cos() -> Self;
        sin_cos() -> (Self, Self);
        tan() -> Self;
        asin() -> Self;
        acos() -> Self;
        atan() -> Self;
        atan2(x: Self) -> Self;
        sinh() -> Self;
        cosh() -> Self;
        tanh() -> Self;
        asinh() -> Self;
        acosh() -> Self;
        atanh() -> Self;
    }
    own {
        /// `1 / sqrt(self)`.
        rsqrt -> Self;
        /// The error function.
        erf -> Self;
        /// `1 - erf(self)`, which stays accurate where that is tiny.
        erfc -> Self;
        /// The natural logarithm of the gamma function's absolute value.
        lgamma -> Self;
        /// The sine and the cosine of `π * self`, with no error from rounding that product.
        sincospi -> (Self, Self);
    }
}
