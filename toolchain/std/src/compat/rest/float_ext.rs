//! `cuda_std`'s other maths functions.

use super::special;
use crate::GpuFloat;

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// Declares each method, and implements it by one expression for both types. In that, `Libm` is for the type.
macro_rules! float_ext {
    ($($doc:literal $method:ident($x:ident $(, $argument:ident: $type:ty)*) -> $result:ty = $body:expr;)*) => {
        /// More functions of `f32` and `f64`, with the same bits on every device.
        pub trait FloatExt: Sized + sealed::Sealed {
            $(#[doc = $doc] fn $method(self $(, $argument: $type)*) -> $result;)*

            /// [`GpuFloat::sincospi`]. It takes a reference, so that both traits can be in scope.
            fn sincospi(&self) -> (Self, Self);
        }
        float_ext!(@ f32 $($method($x $(, $argument: $type)*) -> $result = $body;)*);
        float_ext!(@ f64 $($method($x $(, $argument: $type)*) -> $result = $body;)*);
    };
    (@ $float:ident $($method:ident($x:ident $(, $argument:ident: $type:ty)*) -> $result:ty = $body:expr;)*) => {
        #[allow(clippy::unnecessary_cast, reason = "it is compiled for each type")]
        const _: () = {
            type Libm = libm::Libm<$float>;

            impl FloatExt for $float {
                $(
                    #[inline]
                    fn $method(self $(, $argument: $type)*) -> $result {
                        let $x = self;
                        $body
                    }
                )*

                #[inline]
                fn sincospi(&self) -> (Self, Self) {
                    GpuFloat::sincospi(*self)
                }
            }
        };
    };
}

float_ext! {
    "`sin(π * self)`." sinpi(x) -> Self = GpuFloat::sincospi(x).0;
    "`cos(π * self)`." cospi(x) -> Self = GpuFloat::sincospi(x).1;
    "[`GpuFloat::erf`]." error_function(x) -> Self = GpuFloat::erf(x);
    "[`GpuFloat::erfc`]." complementary_error_function(x) -> Self = GpuFloat::erfc(x);
    "The inverse of `erfc`." inv_complementary_error_function(x) -> Self = special::erfcinv(x as f64) as Self;
    "`exp(self²) * erfc(self)`." scaled_complementary_error_function(x) -> Self = special::erfcx(x as f64) as Self;
    "The standard normal distribution's share below `self`." norm_cdf(x) -> Self = special::normcdf(x as f64) as Self;
    "The inverse of `norm_cdf`." inv_norm_cdf(x) -> Self = special::normcdfinv(x as f64) as Self;
    "The gamma function." gamma(x) -> Self = Libm::tgamma(x);
    "[`GpuFloat::lgamma`]." log_gamma(x) -> Self = GpuFloat::lgamma(x);
    "[`GpuFloat::ln_1p`]." log1p(x) -> Self = GpuFloat::ln_1p(x);
    "`1 / cbrt(self)`." rcbrt(x) -> Self = 1.0 / GpuFloat::cbrt(x);
    "The nearest number from 0 to 1, and 0 for a NaN." saturate(x) -> Self = if x > 0.0 { x.min(1.0) } else { 0.0 };
    "A fraction from 0.5 up to 1, and its power of two." frexp(x) -> (Self, i32) = Libm::frexp(x);
    "The whole part of `log2(|self|)`, rounded down." unbiased_exp(x) -> i32 = Libm::ilogb(x);
    "`self * 2^exponent`." ldexp(x, exponent: i32) -> Self = Libm::ldexp(x, exponent);
    "The same as `ldexp`." scale_by_n(x, exponent: i32) -> Self = Libm::ldexp(x, exponent);
    "Bessel's function of the first kind, of order 0." j0(x) -> Self = Libm::j0(x);
    "The same of order 1." j1(x) -> Self = Libm::j1(x);
    "The same of any order." jn(x, order: i32) -> Self = Libm::jn(order, x);
    "Bessel's function of the second kind, of order 0." y0(x) -> Self = Libm::y0(x);
    "The same of order 1." y1(x) -> Self = Libm::y1(x);
    "The same of any order." yn(x, order: i32) -> Self = Libm::yn(order, x);
}
