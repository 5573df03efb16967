//! What the generic kernels need of an element.

use core::ops::{Add, Mul, Neg};

use cuda_std::{GpuFloat, Pod};

/// An element that can be summed and ordered. It has 4 or 8 bytes.
pub trait Number: Pod + PartialOrd {
    /// What sums accumulate in: 64 bits wide.
    type Wide: Pod;
    /// What a sum is returned as.
    type Sum: Pod;
    /// No value is lower.
    const LOWEST: Self;
    /// No value is higher.
    const HIGHEST: Self;

    /// The same value, exactly.
    fn widen(self) -> Self::Wide;
    /// The nearest f64.
    fn to_f64(self) -> f64;
    /// Integers wrap.
    fn add_wide(a: Self::Wide, b: Self::Wide) -> Self::Wide;
    /// Rounds a finished sum.
    fn narrow(sum: Self::Wide) -> Self::Sum;
    /// Never, for an integer.
    fn is_nan(self) -> bool;
    /// A float's sign in the top bit. An integer has only one zero, and gives 0.
    fn sign_word(self) -> u32;
    /// Some value that has this sign word, if it is a float.
    fn with_sign_word(word: u32) -> Self;
    /// Gives a zero the sign of `sign_word`, and leaves any other value.
    fn sign_zero(self, sign_word: u32) -> Self;
}

/// `f32` or `f64`.
pub trait Float:
    Number<Wide = f64, Sum = Self> + GpuFloat + Add<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// The bits of precision, with the hidden one.
    const PRECISION: u32;
    /// The exponent of the smallest subnormal number.
    const LEAST_EXPONENT: i32;

    /// The number with these bits, or infinity if they would be more.
    fn from_bits_or_infinity(bits: u64) -> Self;
}

macro_rules! floats {
    ($($float:ident $bits:ty;)*) => {$(
        impl Number for $float {
            type Wide = f64;
            type Sum = Self;
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            #[inline(always)]
            fn widen(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn add_wide(a: f64, b: f64) -> f64 {
                a + b
            }
            #[inline(always)]
            fn narrow(sum: f64) -> Self {
                sum as Self
            }
            #[inline(always)]
            fn is_nan(self) -> bool {
                $float::is_nan(self)
            }
            #[inline(always)]
            fn sign_word(self) -> u32 {
                (self.to_bits() >> (<$bits>::BITS - 32)) as u32
            }
            #[inline(always)]
            fn with_sign_word(word: u32) -> Self {
                Self::from_bits(<$bits>::from(word) << (<$bits>::BITS - 32))
            }
            #[inline(always)]
            fn sign_zero(self, sign_word: u32) -> Self {
                if self != 0.0 { self } else if (sign_word as i32) < 0 { -0.0 } else { 0.0 }
            }
        }

        impl Float for $float {
            const PRECISION: u32 = Self::MANTISSA_DIGITS;
            const LEAST_EXPONENT: i32 = Self::MIN_EXP - Self::MANTISSA_DIGITS as i32;

            #[inline(always)]
            fn from_bits_or_infinity(bits: u64) -> Self {
                Self::from_bits(bits.min(Self::INFINITY.to_bits() as u64) as $bits)
            }
        }
    )*};
}

floats! {
    f32 u32;
    f64 u64;
}

macro_rules! integers {
    ($($integer:ty => $wide:ty;)*) => {$(
        impl Number for $integer {
            type Wide = $wide;
            type Sum = $wide;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            #[inline(always)]
            fn widen(self) -> $wide {
                self as $wide
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn add_wide(a: $wide, b: $wide) -> $wide {
                a.wrapping_add(b)
            }
            #[inline(always)]
            fn narrow(sum: $wide) -> $wide {
                sum
            }
            #[inline(always)]
            fn is_nan(self) -> bool {
                false
            }
            #[inline(always)]
            fn sign_word(self) -> u32 {
                0
            }
            #[inline(always)]
            fn with_sign_word(_: u32) -> Self {
                0
            }
            #[inline(always)]
            fn sign_zero(self, _: u32) -> Self {
                self
            }
        }
    )*};
}

integers! {
    i32 => i64;
    i64 => i64;
    u32 => u64;
    u64 => u64;
}
