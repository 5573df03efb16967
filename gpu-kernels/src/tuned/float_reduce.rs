use cuda_std::__private::tuning::{REDUCTION, REDUCTION_BLOCKS, exact_sum_levels};
use cuda_std::__private::{Extent, SCRATCH_TOTALS, is_last_block, reduce_in_block};
use cuda_std::{atomic, block, global, grid, kernel};

use super::super::reduce::PACKET;
use super::Real;
use crate::exact::{self, ExactSum};
use crate::number::Number;
use crate::reducers::Sum;

/// The sum, with one atomic add for each block.
///
/// # Safety
/// `x` must hold `extent.len` elements and `result` one. `scratch` must be a workspace.
#[kernel(max_threads = REDUCTION.threads, min_blocks = REDUCTION_BLOCKS.light)]
#[__whole(*result = Real::narrow(cuda_std::__private::whole::reduce::<PACKET, _, _>(extent.len, x, &Sum)))]
pub unsafe fn sum_by_atomics(x: *const Real, extent: Extent, scratch: *mut u64, result: *mut Real) {
    // SAFETY: the caller's condition. The total is only used atomically, and is left at zero.
    unsafe {
        let (total, blocks) = (scratch.add(SCRATCH_TOTALS).cast::<f64>(), grid::block_count());
        if let Some(partial) = reduce_in_block::<PACKET, _, _>(extent.len, x, blocks, &Sum) {
            atomic::add(total, partial);
        }
        if is_last_block(scratch, blocks) && block::thread_rank() == 0 {
            global::write(result, 0, Real::narrow(atomic::exchange(total, 0.0)));
        }
    }
}

const LEVELS: usize = exact_sum_levels(size_of::<Real>());

/// The exact sum, rounded once.
///
/// # Safety
/// As for [`sum_by_atomics`].
#[kernel(max_threads = REDUCTION.threads, min_blocks = REDUCTION_BLOCKS.light)]
#[__whole(*result = crate::whole::sum_exactly(x, extent.len, Real::widen).rounded())]
pub unsafe fn sum_exact(x: *const Real, extent: Extent, scratch: *mut u64, result: *mut Real) {
    // SAFETY: the caller's condition.
    unsafe {
        if let Some(words) = exact::accumulate::<_, Real, PACKET, LEVELS>(x, extent.len, scratch, Real::widen)
            && block::thread_rank() == 0
        {
            global::write(result, 0, exact::round(|i| words.read(i)));
        }
    }
}

/// The exact sum, not rounded.
///
/// # Safety
/// As for [`sum_by_atomics`].
#[kernel(max_threads = REDUCTION.threads, min_blocks = REDUCTION_BLOCKS.light)]
#[__whole(*result = crate::whole::sum_exactly(x, extent.len, Real::widen))]
pub unsafe fn accumulate_exact(x: *const Real, extent: Extent, scratch: *mut u64, result: *mut ExactSum) {
    // SAFETY: the caller's condition.
    unsafe { exact::publish(exact::accumulate::<_, Real, PACKET, LEVELS>(x, extent.len, scratch, Real::widen), result) }
}

#[inline(always)]
fn scaled_square(scale: f64, x: Real) -> f64 {
    (scale * x.widen()) * (scale * x.widen())
}

/// The exact sum of `(scale * x)²`, each square rounded to f64.
///
/// # Safety
/// As for [`sum_by_atomics`].
#[kernel(max_threads = REDUCTION.threads, min_blocks = REDUCTION_BLOCKS.heavy)]
#[__whole(*result = crate::whole::sum_exactly(x, extent.len, |x| scaled_square(scale, x)))]
pub unsafe fn accumulate_squares(scale: f64, x: *const Real, extent: Extent, scratch: *mut u64, result: *mut ExactSum) {
    let square = |x: Real| scaled_square(scale, x);
    // SAFETY: the caller's condition.
    unsafe {
        exact::publish(
            exact::accumulate::<_, f64, PACKET, { exact_sum_levels(8) }>(x, extent.len, scratch, square),
            result,
        )
    }
}
