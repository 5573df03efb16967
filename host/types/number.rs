//! The element types of the built-in operations.

use std::fmt::{Debug, Display};
use std::ops::{Add, Mul};

use bytemuck::Pod;
use gridstride_kernels::catalogue::{FloatKernels, NumberKernels, StencilKernels, VectorKernels};
use gridstride_kernels::sort::Order;
#[cfg(feature = "half")]
use gridstride_std::half::{bf16, f16};

/// `f32`, `f64`, `i32`, `u32`, `i64` or `u64`, and with the feature `half`, `f16` or `bf16`.
pub trait Number: Pod + PartialOrd + Debug + Display + Send + Sync + sealed::Sealed {
    /// The type of a sum: a float's own, `f32` for one of 16 bits, and 64 bits for an integer.
    type Sum: Number;
    #[doc(hidden)]
    const NUMBER_KERNELS: NumberKernels<Self, Self::Sum>;
    #[doc(hidden)]
    const ORDER: Order;
}

/// `f32` or `f64`, and with the feature `half`, `f16` or `bf16`.
pub trait AnyFloat: Number {
    #[doc(hidden)]
    const VECTOR_KERNELS: VectorKernels<Self, Total<Self>>;
}

/// The type of a dot product or a norm.
#[cfg(feature = "half")]
pub(crate) type Total<T> = <T as Number>::Sum;
/// The same type, written so that `T` can be inferred from it.
#[cfg(not(feature = "half"))]
pub(crate) type Total<T> = T;

/// `f32` or `f64`.
pub trait Float: AnyFloat + Number<Sum = Self> + Into<f64> + Add<Output = Self> + Mul<Output = Self> {
    /// The nearest value to `value`.
    fn from_f64(value: f64) -> Self;
    #[doc(hidden)]
    fn fused_multiply_add(self, factor: Self, addend: Self) -> Self;
    #[doc(hidden)]
    const KERNELS: FloatKernels<Self>;
    #[doc(hidden)]
    const STENCILS: StencilKernels<Self>;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! numbers {
    ($($type:ty => $sum:ty, $order:expr;)*) => {$(
        impl sealed::Sealed for $type {}

        impl Number for $type {
            type Sum = $sum;
            const NUMBER_KERNELS: NumberKernels<Self, $sum> = NumberKernels::<Self, $sum>::ALL;
            const ORDER: Order = $order;
        }
    )*};
}

numbers! {
    f32 => f32, Order::of_floats(f32::INFINITY.to_bits() as u64);
    f64 => f64, Order::of_floats(f64::INFINITY.to_bits());
    i32 => i64, Order::of_integers(1 << 31);
    i64 => i64, Order::of_integers(1 << 63);
    u32 => u64, Order::of_integers(0);
    u64 => u64, Order::of_integers(0);
}
#[cfg(feature = "half")]
numbers! {
    f16 => f32, Order::of_floats(f16::INFINITY.to_bits() as u64);
    bf16 => f32, Order::of_floats(bf16::INFINITY.to_bits() as u64);
}

macro_rules! any_floats {
    ($($type:ty),*) => {$(
        impl AnyFloat for $type {
            const VECTOR_KERNELS: VectorKernels<Self, Total<Self>> = VectorKernels::<Self, Total<Self>>::ALL;
        }
    )*};
}

any_floats!(f32, f64);
#[cfg(feature = "half")]
any_floats!(f16, bf16);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Float for $type {
            #[inline]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline]
            fn fused_multiply_add(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }
            const KERNELS: FloatKernels<Self> = FloatKernels::<Self>::ALL;
            const STENCILS: StencilKernels<Self> = StencilKernels::<Self>::ALL;
        }
    )*};
}

floats!(f32, f64);
