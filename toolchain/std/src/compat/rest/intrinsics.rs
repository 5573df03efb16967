//! libdevice's functions by their names, built on our own maths. They give the same bits on every device.
//!
//! Those that round up, down or to zero in arithmetic are absent. The `fast_` ones are the usual functions, which the
//! builder's `fast_math` makes approximate.
//!
//! # Safety
//! They are `unsafe` as rust-cuda's are. The only condition is that a pointer must be valid to write.

#![allow(missing_docs, clippy::missing_safety_doc, clippy::unnecessary_cast)]

use super::float_ext::FloatExt;
use super::special;
use crate::GpuFloat;
use crate::arch::math::{double, single};

macro_rules! plain {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        pub unsafe fn $name($($argument: $type),*) $(-> $result)? {
            $body
        }
    )*};
}

/// Each is declared for `f64`, and with an `f` after its name for `f32`.
macro_rules! for_both {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => { pastey::paste! {
        mod wide {
            use super::*;
            type Real = f64;
            type Libm = libm::Libm<Real>;
            use double as native;
            plain!($($name($($argument: $type),*) $(-> $result)? = $body;)*);
        }
        mod narrow {
            use super::*;
            type Real = f32;
            type Libm = libm::Libm<Real>;
            use single as native;
            plain!($([<$name f>]($($argument: $type),*) $(-> $result)? = $body;)*);
        }
        pub use self::{narrow::*, wide::*};
    }};
}

/// Puts those that are methods of one or two arguments before the `rest`.
macro_rules! with_methods {
    ($($by:ident { $($unary:ident $method:ident),* })* [$($binary:ident $other:ident),*] $($rest:tt)*) => {
        for_both! {
            $($($unary(x: Real) -> Real = $by::$method(x);)*)*
            $($binary(x: Real, y: Real) -> Real = GpuFloat::$other(x, y);)*
            $($rest)*
        }
    };
}

/// Gives the first of two results, and stores the second.
#[inline(always)]
unsafe fn giving<A, B>((first, second): (A, B), place: *mut B) -> A {
    // SAFETY: the module's condition.
    unsafe { place.write(second) };
    first
}

#[inline(always)]
unsafe fn storing<T>(results: (T, T), first: *mut T, second: *mut T) {
    // SAFETY: the module's condition.
    unsafe { first.write(giving(results, second)) };
}

with_methods! {
    GpuFloat {
        acos acos, acosh acosh, asin asin, asinh asinh, atan atan, atanh atanh, cbrt cbrt, ceil ceil, cos cos, cosh cosh,
        erf erf, erfc erfc, exp exp, exp2 exp2, expm1 exp_m1, fabs abs, floor floor, lgamma lgamma, log ln, log10 log10,
        log1p ln_1p, log2 log2, round round, rsqrt rsqrt, sin sin, sinh sinh, sqrt sqrt, tan tan, tanh tanh, trunc trunc
    }
    FloatExt {
        cospi cospi, sinpi sinpi, erfcinv inv_complementary_error_function, erfcx scaled_complementary_error_function,
        normcdf norm_cdf, normcdfinv inv_norm_cdf, rcbrt rcbrt, tgamma gamma, j0 j0, j1 j1, y0 y0, y1 y1
    }
    [atan2 atan2, copysign copysign, hypot hypot, pow powf]
    erfinv(x: Real) -> Real = special::erfinv(x as f64) as Real;
    exp10(x: Real) -> Real = GpuFloat::powf(10.0, x);
    fdim(x: Real, y: Real) -> Real = Libm::fdim(x, y);
    fma(x: Real, y: Real, z: Real) -> Real = GpuFloat::mul_add(x, y, z);
    fmax(x: Real, y: Real) -> Real = native::max(x, y);
    fmin(x: Real, y: Real) -> Real = native::min(x, y);
    fmod(x: Real, y: Real) -> Real = x % y;
    ilogb(x: Real) -> i32 = Libm::ilogb(x);
    jn(order: i32, x: Real) -> Real = Libm::jn(order, x);
    yn(order: i32, x: Real) -> Real = Libm::yn(order, x);
    ldexp(x: Real, exponent: i32) -> Real = Libm::ldexp(x, exponent);
    scalbn(x: Real, exponent: i32) -> Real = Libm::ldexp(x, exponent);
    rint(x: Real) -> Real = Libm::rint(x);
    nearbyint(x: Real) -> Real = Libm::rint(x);
    llrint(x: Real) -> i64 = Libm::rint(x) as i64;
    llround(x: Real) -> i64 = GpuFloat::round(x) as i64;
    nextafter(x: Real, y: Real) -> Real = Libm::nextafter(x, y);
    powi(x: Real, exponent: i32) -> Real = GpuFloat::powi(x, exponent);
    remainder(x: Real, y: Real) -> Real = Libm::remainder(x, y);
    // SAFETY: the module's condition.
    frexp(x: Real, exponent: *mut i32) -> Real = unsafe { giving(Libm::frexp(x), exponent) };
    // SAFETY: the module's condition.
    modf(x: Real, whole: *mut Real) -> Real = unsafe { giving(Libm::modf(x), whole) };
    // SAFETY: the module's condition.
    remquo(x: Real, y: Real, quotient: *mut i32) -> Real = unsafe { giving(Libm::remquo(x, y), quotient) };
    // SAFETY: the module's condition.
    sincos(x: Real, sine: *mut Real, cosine: *mut Real) = unsafe { storing(GpuFloat::sin_cos(x), sine, cosine) };
    // SAFETY: the module's condition.
    sincospi(x: Real, sine: *mut Real, cosine: *mut Real) = unsafe { storing(GpuFloat::sincospi(x), sine, cosine) };
}

pub use self::{
    cosf as fast_cosf, exp10f as fast_exp10f, expf as fast_expf, fdiv_rn as fast_fdividef, fma as fma_rn,
    fmaf as fmaf_rn, log2f as fast_log2f, log10f as fast_log10f, logf as fast_logf, powf as fast_powf,
    sincosf as fast_sincosf, sinf as fast_sinf, sqrt as dsqrt_rn, sqrtf as fsqrt_rn, tanf as fast_tanf,
};

// Floats.
plain! {
    dadd_rn(x: f64, y: f64) -> f64 = x + y;
    dmul_rn(x: f64, y: f64) -> f64 = x * y;
    ddiv_rn(x: f64, y: f64) -> f64 = x / y;
    drcp_rn(x: f64) -> f64 = 1.0 / x;
    fadd_rn(x: f32, y: f32) -> f32 = x + y;
    fsub_rn(x: f32, y: f32) -> f32 = x - y;
    fmul_rn(x: f32, y: f32) -> f32 = x * y;
    fdiv_rn(x: f32, y: f32) -> f32 = x / y;
    frcp_rn(x: f32) -> f32 = 1.0 / x;
    saturatef(x: f32) -> f32 = FloatExt::saturate(x);
    finitef(x: f32) -> i32 = x.is_finite().into();
    isfinited(x: f64) -> i32 = x.is_finite().into();
    isinff(x: f32) -> i32 = x.is_infinite().into();
    isinfd(x: f64) -> i32 = x.is_infinite().into();
    isnanf(x: f32) -> i32 = x.is_nan().into();
    isnand(x: f64) -> i32 = x.is_nan().into();
    signbitf(x: f32) -> i32 = x.is_sign_negative().into();
    signbitd(x: f64) -> i32 = x.is_sign_negative().into();
}

// Conversions. rust-cuda gives the unsigned integers signed types.
plain! {
    float_as_int(x: f32) -> i32 = x.to_bits() as i32;
    int_as_float(x: i32) -> f32 = f32::from_bits(x as u32);
    double_as_longlong(x: f64) -> i64 = x.to_bits() as i64;
    longlong_as_double(x: i64) -> f64 = f64::from_bits(x as u64);
    double2hiint(x: f64) -> i32 = (x.to_bits() >> 32) as i32;
    double2loint(x: f64) -> i32 = x.to_bits() as i32;
    hiloint2double(high: i32, low: i32) -> f64 = f64::from_bits((high as u64) << 32 | u64::from(low as u32));
    float2half_rn(x: f32) -> i16 = half::f16::from_f32(x).to_bits() as i16;
    half2float(x: i16) -> f32 = half::f16::from_bits(x as u16).to_f32();
    double2float_rn(x: f64) -> f32 = x as f32;
    int2float_rn(x: i32) -> f32 = x as f32;
    int2double_rn(x: i32) -> f64 = x as f64;
    uint2float_rn(x: i32) -> f32 = x as u32 as f32;
    uint2double_rn(x: i32) -> f64 = x as u32 as f64;
    ll2float_rn(x: i64) -> f32 = x as f32;
    ll2double_rn(x: i64) -> f64 = x as f64;
    ull2float_rn(x: i64) -> f32 = x as u64 as f32;
    ull2double_rn(x: i64) -> f64 = x as u64 as f64;
}

macro_rules! to_integers {
    ($($name:ident: $float:ty => $integer:ty as $result:ty;)*) => { pastey::paste! {$(plain! {
        [<$name _rn>](x: $float) -> $result = libm::Libm::<$float>::rint(x) as $integer as $result;
        [<$name _rz>](x: $float) -> $result = x as $integer as $result;
        [<$name _rd>](x: $float) -> $result = GpuFloat::floor(x) as $integer as $result;
        [<$name _ru>](x: $float) -> $result = GpuFloat::ceil(x) as $integer as $result;
    })*}};
}

to_integers! {
    float2int: f32 => i32 as i32;
    float2uint: f32 => u32 as i32;
    float2ll: f32 => i64 as i64;
    float2ull: f32 => u64 as i64;
    double2int: f64 => i32 as i32;
    double2uint: f64 => u32 as i32;
    double2ll: f64 => i64 as i64;
    double2ull: f64 => u64 as i64;
}

#[inline(always)]
fn unsigned(x: i32) -> u64 {
    u64::from(x as u32)
}

// Integers.
plain! {
    abs(x: i32) -> i32 = x.wrapping_abs();
    llabs(x: i64) -> i64 = x.wrapping_abs();
    min(x: i32, y: i32) -> i32 = x.min(y);
    max(x: i32, y: i32) -> i32 = x.max(y);
    llmin(x: i64, y: i64) -> i64 = x.min(y);
    llmax(x: i64, y: i64) -> i64 = x.max(y);
    umin(x: i32, y: i32) -> i32 = (x as u32).min(y as u32) as i32;
    umax(x: i32, y: i32) -> i32 = (x as u32).max(y as u32) as i32;
    ullmin(x: i64, y: i64) -> i64 = (x as u64).min(y as u64) as i64;
    ullmax(x: i64, y: i64) -> i64 = (x as u64).max(y as u64) as i64;
    brev(x: i32) -> i32 = x.reverse_bits();
    brevll(x: i64) -> i64 = x.reverse_bits();
    clz(x: i32) -> i32 = x.leading_zeros() as i32;
    clzll(x: i64) -> i32 = x.leading_zeros() as i32;
    popc(x: i32) -> i32 = x.count_ones() as i32;
    popcll(x: i64) -> i32 = x.count_ones() as i32;
    ffs(x: i32) -> i32 = if x == 0 { 0 } else { x.trailing_zeros() as i32 + 1 };
    ffsll(x: i64) -> i32 = if x == 0 { 0 } else { x.trailing_zeros() as i32 + 1 };
    hadd(x: i32, y: i32) -> i32 = ((i64::from(x) + i64::from(y)) >> 1) as i32;
    rhadd(x: i32, y: i32) -> i32 = ((i64::from(x) + i64::from(y) + 1) >> 1) as i32;
    uhadd(x: i32, y: i32) -> i32 = ((unsigned(x) + unsigned(y)) >> 1) as i32;
    urhadd(x: i32, y: i32) -> i32 = ((unsigned(x) + unsigned(y) + 1) >> 1) as i32;
    mul24(x: i32, y: i32) -> i32 = (x << 8 >> 8).wrapping_mul(y << 8 >> 8);
    umul24(x: i32, y: i32) -> i32 = (x & 0xff_ffff).wrapping_mul(y & 0xff_ffff);
    mulhi(x: i32, y: i32) -> i32 = ((i64::from(x) * i64::from(y)) >> 32) as i32;
    umulhi(x: i32, y: i32) -> i32 = ((unsigned(x) * unsigned(y)) >> 32) as i32;
    mul64hi(x: i64, y: i64) -> i64 = ((i128::from(x) * i128::from(y)) >> 64) as i64;
    umul64hi(x: i64, y: i64) -> i64 = ((u128::from(x as u64) * u128::from(y as u64)) >> 64) as i64;
    sad(x: i32, y: i32, z: i32) -> i32 = z.wrapping_add_unsigned(x.abs_diff(y));
    usad(x: i32, y: i32, z: i32) -> i32 = z.wrapping_add_unsigned((x as u32).abs_diff(y as u32));
    byte_perm(x: i32, y: i32, choice: i32) -> i32 = {
        let bytes = unsigned(y) << 32 | unsigned(x);
        i32::from_le_bytes([0, 4, 8, 12].map(|digit| (bytes >> (8 * (choice >> digit & 7))) as u8))
    };
}
