//! The element types of the built-in operations, and each one's kernels.

use std::fmt::{Debug, Display};
use std::ops::{Add, Mul};

use gridstride_kernels::filter::Taps;
use gridstride_kernels::{for_f32, for_f64, for_i32, for_i64, for_u32, for_u64};
use gridstride_std::__private::{Extent, Pass};
use gridstride_std::launch::{Kernel, Map, Ptr, PtrMut, Reduce, Rule, Slice, Value};

use crate::{Cross, ExactSum, Pod, Square, Star, Stats};

/// `f32`, `f64`, `i32`, `u32`, `i64` or `u64`.
pub trait Number: Pod + PartialOrd + Debug + Display + Send + Sync + sealed::Sealed {
    /// The type of a sum: a float's own, and 64 bits for an integer.
    type Sum: Number;
    #[doc(hidden)]
    const REDUCTIONS: Reductions<Self>;
}

/// `f32` or `f64`.
pub trait Float: Number<Sum = Self> + Into<f64> + Add<Output = Self> + Mul<Output = Self> {
    /// The nearest value to `value`.
    fn from_f64(value: f64) -> Self;
    #[doc(hidden)]
    fn fused_multiply_add(self, factor: Self, addend: Self) -> Self;
    #[doc(hidden)]
    const KERNELS: FloatKernels<Self>;
}

mod sealed {
    pub trait Sealed {}
}

pub type Unary<T, R> = Reduce<(Ptr<T>,), R, 1>;
pub type AxpyKernel<T> = Kernel<(Value<T>, Slice<T>, PtrMut<T>)>;
pub type HeatKernel<T> = Kernel<(Slice<T>, PtrMut<T>, Value<usize>, Value<usize>, Value<T>)>;
pub type SumKernel<T> = Kernel<(Slice<T>, PtrMut<f64>)>;
pub type MatmulKernel<T> = Kernel<(Value<[usize; 3]>, Value<T>, Ptr<T>, Ptr<T>, Value<T>, PtrMut<T>)>;

pub struct Reductions<T: Number> {
    pub sum: Unary<T, T::Sum>,
    pub min: Unary<T, T>,
    pub max: Unary<T, T>,
    pub argmin: Unary<T, u64>,
    pub argmax: Unary<T, u64>,
}

#[allow(clippy::type_complexity, reason = "each is a kernel's signature")]
pub struct FloatKernels<T> {
    pub axpy: Map<(Value<T>, Ptr<T>, PtrMut<T>), 1>,
    pub fill: Map<(Value<T>, PtrMut<T>), 1>,
    pub fill_random: Map<(Value<u64>, PtrMut<T>), 1>,
    pub dot: Reduce<(Ptr<T>, Ptr<T>), T, 1>,
    pub sum_squares: Unary<T, T>,
    pub norm: Unary<T, T>,
    pub stats: Unary<T, Stats<T>>,
    pub sum_by_atomics: Unary<T, T>,
    pub sum_exact: Unary<T, T>,
    pub accumulate_exact: Unary<T, ExactSum>,
    pub accumulate_squares: Reduce<(Value<f64>, Ptr<T>), ExactSum, 1>,
    pub heat: [Rule<T, (Value<T>,)>; 3],
    pub five_point: Rule<T, (Value<Cross<T>>,)>,
    pub nine_point: Rule<T, (Value<Square<T>>,)>,
    pub seven_point: Rule<T, (Value<Star<T>>,)>,
    pub filter: Kernel<(Value<Taps<T>>, Ptr<T>, PtrMut<T>, Value<Pass>)>,
    /// With the rows and columns of their tiles, in units of `matmul::SPAN`.
    pub matmul_large: (MatmulKernel<T>, [usize; 3]),
    pub matmul_large_unaligned: (MatmulKernel<T>, [usize; 3]),
    pub matmul_small: (MatmulKernel<T>, [usize; 3]),
    pub plain_axpy: AxpyKernel<T>,
    pub plain_heat: HeatKernel<T>,
    pub tiled_heat: HeatKernel<T>,
    pub atomic_sum: SumKernel<T>,
    pub tree_sum: SumKernel<T>,
    pub plain_matmul: MatmulKernel<T>,
    pub tiled_matmul: MatmulKernel<T>,
}

/// A built-in reduction takes its own arguments, and then the three that `#[reduce]` adds.
macro_rules! as_reduction {
    ($($name:ident($($param:ident),*);)*) => {$(
        const fn $name<$($param,)* R>(kernel: Kernel<($($param,)* Value<Extent>, PtrMut<u64>, PtrMut<R>)>, packet: usize) -> Reduce<($($param,)*), R, 1> {
            // SAFETY: such a kernel is built on the same skeleton, and asks the same of its caller.
            unsafe { Reduce::from_entry(kernel.entry(), packet) }
        }
    )*};
}

as_reduction! {
    unary(A);
    binary(A, B);
}

macro_rules! numbers {
    ($($type:ty, $sum:ty, $module:ident;)*) => {$(
        impl sealed::Sealed for $type {}

        impl Number for $type {
            type Sum = $sum;
            const REDUCTIONS: Reductions<Self> = {
                use $module::reduce::*;
                Reductions {
                    sum: unary(sum(), PACKET),
                    min: unary(minimum(), PACKET),
                    max: unary(maximum(), PACKET),
                    argmin: unary(argmin(), PACKET),
                    argmax: unary(argmax(), PACKET),
                }
            };
        }
    )*};
}

numbers! {
    f32, f32, for_f32;
    f64, f64, for_f64;
    i32, i64, for_i32;
    i64, i64, for_i64;
    u32, u64, for_u32;
    u64, u64, for_u64;
}

macro_rules! floats {
    ($($type:ty, $module:ident;)*) => {$(
        impl Float for $type {
            #[inline]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline]
            fn fused_multiply_add(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }
            const KERNELS: FloatKernels<Self> = {
                use $module::plain::*;
                use $module::reduce::PACKET;
                use $module::tuned::*;
                FloatKernels {
                    axpy: axpy(),
                    fill: fill(),
                    fill_random: fill_random(),
                    dot: binary(dot(), PACKET),
                    sum_squares: unary(sum_squares(), PACKET),
                    norm: unary(norm(), PACKET),
                    stats: unary(stats(), PACKET),
                    sum_by_atomics: unary(sum_by_atomics(), PACKET),
                    sum_exact: unary(sum_exact(), PACKET),
                    accumulate_exact: unary(accumulate_exact(), PACKET),
                    accumulate_squares: binary(accumulate_squares(), PACKET),
                    heat: [heat_1d(), heat_2d(), heat_3d()],
                    five_point: five_point(),
                    nine_point: nine_point(),
                    seven_point: seven_point(),
                    filter: filter_step(),
                    matmul_large: (matmul_large(), LARGE_TILE),
                    matmul_large_unaligned: (matmul_large_unaligned(), LARGE_TILE),
                    matmul_small: (matmul_small(), SMALL_TILE),
                    plain_axpy: axpy_plain().using_axes(1),
                    plain_heat: heat_plain().using_axes(2),
                    tiled_heat: heat_tiled().using_axes(2).requiring_block([HEAT_TILE as u32, HEAT_TILE as u32, 1]),
                    atomic_sum: sum_atomic().using_axes(1),
                    tree_sum: sum_tree().using_axes(1),
                    plain_matmul: matmul_plain().using_axes(2),
                    tiled_matmul: matmul_tiled().using_axes(2).requiring_block([MATMUL_TILE as u32, MATMUL_TILE as u32, 1]),
                }
            };
        }
    )*};
}

floats! {
    f32, for_f32;
    f64, for_f64;
}
