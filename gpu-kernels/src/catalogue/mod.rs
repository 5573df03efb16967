//! Every built-in kernel, declared once. The host's operations take their kernels from these tables, and
//! `gridstride info` lists them.

mod multiplier;
mod table;

use cuda_std::__private::{Extent, Pass, Segments};
#[cfg(any(feature = "for_f16", feature = "for_bf16"))]
use cuda_std::half;
use cuda_std::launch::{Entry, InParts, Kernel, Map, Ptr, PtrMut, ReadOnly, Reduce, Rule, Scan, Select, Slice, Value};
use cuda_std::stencil::{Cross, Square, Star};

pub use self::multiplier::Multiplier;
use self::table::table;
use crate::exact::ExactSum;
use crate::filter::Taps;
use crate::histogram::Bins;
use crate::reducers::Stats;
use crate::sort::{self, Order};
use crate::untyped::Motif;

/// A reduction of one array.
pub type Unary<T, R> = Reduce<(Ptr<T>,), R, 1>;
/// `(a, x, y)`.
pub type AxpyKernel<T> = Kernel<(Value<T>, Slice<T>, PtrMut<T>)>;
/// `(plate, next, rows, cols, r)`.
pub type HeatKernel<T> = Kernel<(Slice<T>, PtrMut<T>, Value<usize>, Value<usize>, Value<T>)>;
/// `(x, totals)`.
pub type SumKernel<T> = Kernel<(Slice<T>, PtrMut<f64>)>;
/// `([m, n, k], alpha, a, b, beta, c)`.
pub type MatmulKernel<T> = Kernel<(Value<[usize; 3]>, Value<T>, Ptr<T>, Ptr<T>, Value<T>, PtrMut<T>)>;
/// `(pass, keys, new_keys, values, new_values, control)`.
pub type SortKernel = Kernel<(Value<sort::Pass>, Ptr<u8>, PtrMut<u8>, Ptr<u8>, PtrMut<u8>, PtrMut<u64>)>;

table! {
    /// The kernels for every number `T`, whose sums are `S`.
    NumberKernels<T, S> for [
        <f32, f32> in for_f32, <f64, f64> in for_f64, <i32, i64> in for_i32,
        <i64, i64> in for_i64, <u32, u64> in for_u32, <u64, u64> in for_u64,
        #[cfg(feature = "for_f16")] <half::f16, f32> in for_f16,
        #[cfg(feature = "for_bf16")] <half::bf16, f32> in for_bf16
    ] {
        sum: Unary<T, S> = unary(reduce::sum(), reduce::PACKET);
        min: Unary<T, T> = unary(reduce::minimum(), reduce::PACKET);
        max: Unary<T, T> = unary(reduce::maximum(), reduce::PACKET);
        argmin: Unary<T, u64> = unary(reduce::argmin(), reduce::PACKET);
        argmax: Unary<T, u64> = unary(reduce::argmax(), reduce::PACKET);

        sums: &'static InParts = &arrays::SUMS;
        minima: &'static InParts = &arrays::MINIMA;
        maxima: &'static InParts = &arrays::MAXIMA;

        cumsum: Scan<(Ptr<T>,), T> = scan_of_same_size(cumsum::cumsum());
        histogram_in_shared: Kernel<(Ptr<T>, Value<usize>, Value<Bins>, Value<u32>, PtrMut<u64>)> =
            arrays::histogram_in_shared();
        histogram_in_global: Kernel<(Ptr<T>, Value<usize>, Value<Bins>, PtrMut<u64>)> = arrays::histogram_in_global();
    }
}

table! {
    /// The kernels for any float `T`, whose sums are `S`.
    VectorKernels<T, S> for [
        <f32, f32> in for_f32, <f64, f64> in for_f64,
        #[cfg(feature = "for_f16")] <half::f16, f32> in for_f16,
        #[cfg(feature = "for_bf16")] <half::bf16, f32> in for_bf16
    ] {
        axpy: Map<(Value<T>, Ptr<T>, PtrMut<T>), 1> = vector::axpy();
        dot: Reduce<(Ptr<T>, Ptr<T>), S, 1> = binary(vector::dot(), reduce::PACKET);
        sum_squares: Unary<T, S> = unary(vector::sum_squares(), reduce::PACKET);
        norm: Unary<T, S> = unary(vector::norm(), reduce::PACKET);
        stats: Unary<T, Stats<S>> = unary(vector::stats(), reduce::PACKET);
    }
}

table! {
    /// The kernels for `f32` or `f64`.
    FloatKernels<T> for [<f32> in for_f32, <f64> in for_f64] {
        fill_random: Map<(Value<u64>, PtrMut<T>), 1> = tuned::fill_random();

        sum_by_atomics: Unary<T, T> = unary(tuned::sum_by_atomics(), reduce::PACKET);
        sum_exact: Unary<T, T> = unary(tuned::sum_exact(), reduce::PACKET);
        accumulate_exact: Unary<T, ExactSum> = unary(tuned::accumulate_exact(), reduce::PACKET);
        accumulate_squares: Reduce<(Value<f64>, Ptr<T>), ExactSum, 1> = binary(tuned::accumulate_squares(), reduce::PACKET);

        matmul: &'static [Multiplier<T>] = tuned::MULTIPLIERS;
        matmul_for_hopper: &'static [Multiplier<T>] = FOR_HOPPER;

        plain_axpy: AxpyKernel<T> = plain::axpy_plain().using_axes(1);
        plain_heat: HeatKernel<T> = plain::heat_plain().using_axes(2);
        tiled_heat: HeatKernel<T> = in_squares(plain::heat_tiled(), plain::HEAT_TILE);
        atomic_sum: SumKernel<T> = plain::sum_atomic().using_axes(1);
        tree_sum: SumKernel<T> = plain::sum_tree().using_axes(1);
        plain_matmul: MatmulKernel<T> = plain::matmul_plain().using_axes(2);
        tiled_matmul: MatmulKernel<T> = in_squares(plain::matmul_tiled(), plain::MATMUL_TILE);
    }
}

table! {
    /// The solver's kernels for `f32` or `f64`.
    StencilKernels<T> for [<f32> in stencils_f32, <f64> in stencils_f64] {
        heat: [Rule<T, (Value<T>,)>; 3] = [stencils::heat_1d(), stencils::heat_2d(), stencils::heat_3d()];
        five_point: Rule<T, (Value<Cross<T>>,)> = stencils::five_point();
        nine_point: Rule<T, (Value<Square<T>>,)> = stencils::nine_point();
        seven_point: Rule<T, (Value<Star<T>>,)> = stencils::seven_point();
        filter: Kernel<(Value<Taps<T>>, Ptr<T>, PtrMut<T>, Value<Pass>)> = stencils::filter_step();

        conduction: [Rule<T, (ReadOnly<T>, ReadOnly<T>, Value<[T; 3]>, Value<T>)>; 3] =
            [stencils::conduction_1d(), stencils::conduction_2d(), stencils::conduction_3d()];
        wave: [[Rule<T, (ReadOnly<T>, Value<[T; 3]>)>; 3]; 3] = [
            [stencils::wave_1d_order_2(), stencils::wave_1d_order_4(), stencils::wave_1d_order_8()],
            [stencils::wave_2d_order_2(), stencils::wave_2d_order_4(), stencils::wave_2d_order_8()],
            [stencils::wave_3d_order_2(), stencils::wave_3d_order_4(), stencils::wave_3d_order_8()],
        ];

        largest_change: Reduce<(Ptr<T>, Ptr<T>, Value<usize>), f64, 2> = stencils::largest_change();
    }
}

table! {
    /// The kernels for any element.
    UntypedKernels<> for [<> in untyped] {
        repeat: Kernel<(Value<Motif>, PtrMut<u8>, Value<usize>)> = repeat();
        pick: Map<(Slice<u64>, Value<usize>, Slice<u8>, PtrMut<u8>), 2> = pick();
        count_on: Map<(Value<u64>, PtrMut<u64>), 1> = count_on();
        plan_segments: Kernel<(Value<Segments>, Ptr<u64>, PtrMut<u64>)> = plan_segments();

        select_words: Select<(Ptr<u32>, Ptr<u8>), u32> = select_words();
        select_longs: Select<(Ptr<u64>, Ptr<u8>), u64> = select_longs();
        select_bytes: Kernel<(Ptr<u8>, Ptr<u8>, Value<usize>, Value<Extent>, PtrMut<u64>, PtrMut<u8>, PtrMut<u64>)> =
            select_bytes();

        // For keys of 2, 4 and 8 bytes, and then without values and with them.
        count_digits: [Kernel<(Ptr<u8>, Value<usize>, Value<Order>, PtrMut<u64>)>; 3] =
            [count_digits_16(), count_digits_32(), count_digits_64()];
        sort_floats: [[SortKernel; 2]; 3] = [
            [sort_floats_16(), sort_by_floats_16()],
            [sort_floats_32(), sort_by_floats_32()],
            [sort_floats_64(), sort_by_floats_64()],
        ];
        // No integer has 2 bytes.
        sort_integers: [[SortKernel; 2]; 2] =
            [[sort_integers_32(), sort_by_integers_32()], [sort_integers_64(), sort_by_integers_64()]];
    }
}

/// The module that other GPUs must not be given.
pub const MODULE_FOR_HOPPER: &str = "sm_90";

/// The one module whose kernels share a constant array.
pub const MODULE_WITH_CONSTANTS: &str = "lessons";

/// The PTX module that holds a kernel, or `None` if the kernel is not this crate's.
pub fn module_of(entry: &Entry) -> Option<&'static str> {
    const PACKAGE: u64 = UntypedKernels::ALL.repeat.entry().stamp.package;
    entry
        .module_path
        .strip_prefix("gridstride_kernels::")?
        .split("::")
        .next()
        .filter(|_| entry.stamp.package == PACKAGE)
}

const fn in_squares<P>(kernel: Kernel<P>, side: usize) -> Kernel<P> {
    kernel.using_axes(2).requiring_block([side as u32, side as u32, 1])
}

/// A built-in reduction takes its own arguments, and then the three that `#[reduce]` adds.
type Skeleton1<A, R> = Kernel<(A, Value<Extent>, PtrMut<u64>, PtrMut<R>)>;
type Skeleton2<A, B, R> = Kernel<(A, B, Value<Extent>, PtrMut<u64>, PtrMut<R>)>;

const fn unary<A, R>(kernel: Skeleton1<A, R>, packet: usize) -> Reduce<(A,), R, 1> {
    // SAFETY: such a kernel is built on the skeleton of `#[reduce]`, and asks the same of its caller.
    unsafe { Reduce::from_entry(kernel.entry(), packet, None) }
}

const fn binary<A, B, R>(kernel: Skeleton2<A, B, R>, packet: usize) -> Reduce<(A, B), R, 1> {
    // SAFETY: as above.
    unsafe { Reduce::from_entry(kernel.entry(), packet, None) }
}

type ScanSkeleton<E> = Kernel<(Ptr<E>, Value<Extent>, PtrMut<u64>, PtrMut<E>, Value<u32>)>;

/// A signed integer wraps as the unsigned one does.
const fn scan_of_same_size<E, T>(kernel: ScanSkeleton<E>) -> Scan<(Ptr<T>,), T> {
    assert!(size_of::<E>() == size_of::<T>());
    // SAFETY: such a kernel is built on the skeleton of `#[scan]`, and asks the same of its caller.
    unsafe { Scan::from_entry(kernel.entry()) }
}
