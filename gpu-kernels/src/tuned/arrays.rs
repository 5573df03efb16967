//! The histograms, and the reductions of segments and columns, that every element type has.

use cuda_std::__private::tuning::{HISTOGRAM, PART_BLOCKS};
#[cfg(not(target_os = "cuda"))]
use cuda_std::__private::whole;
use cuda_std::__private::{Columns, Either, Part, Reducer, Results, Segments, reduce_columns, reduce_segments};
use cuda_std::{global, kernel};

use super::Element;
use super::reduce::{Loaded, PACKET};
use crate::histogram::{self, Bins};
use crate::number::Number;
use crate::reducers::{Extreme, Sum};
use crate::stored::Stored;

/// Eight 16-bit floats, once they are widened, take too many registers.
const SHORT_PACKET: usize = global::packet_len(&[size_of::<Element>()]);

const fn blocks(usually: u32) -> u32 {
    if PACKET == SHORT_PACKET { usually } else { PART_BLOCKS.heavy }
}

/// Counts in shared memory, with a row of blocks for each `window` bins.
///
/// # Safety
/// `x` must hold `len` elements and `counts` one for each bin. The rest is as for [`histogram::count_in_shared`].
#[kernel(block = HISTOGRAM.threads, min_blocks = 1)]
#[__whole(crate::whole::count(Element::operand(x), len, bins, counts))]
pub unsafe fn histogram_in_shared(x: *const Element, len: usize, bins: Bins, window: u32, counts: *mut u64) {
    // SAFETY: the caller's condition.
    unsafe { histogram::count_in_shared::<SHORT_PACKET, _, _>(Element::operand(x), len, bins, window, counts) }
}

/// Counts in global memory.
///
/// # Safety
/// `x` must hold `len` elements and `counts` one for each bin.
#[kernel(block = HISTOGRAM.threads)]
#[__whole(crate::whole::count(Element::operand(x), len, bins, counts))]
pub unsafe fn histogram_in_global(x: *const Element, len: usize, bins: Bins, counts: *mut u64) {
    // SAFETY: the caller's condition.
    unsafe { histogram::count_in_global(Element::operand(x), len, bins, counts) }
}

/// Declares the kernels that run `$reducer` over segments and over columns, and says what the host must know of them.
/// They end with the parameters that those of `#[reduce]` do. If `wants_places` is 1, an extreme's results are `u64`s.
macro_rules! in_parts {
    ($($name:ident($segments:ident, $columns:ident) = $reducer:path, $blocks:expr, $results:ident;)*) => {$(
        /// # Safety
        /// As for [`reduce_segments`].
        #[allow(missing_docs)]
        #[kernel(block = PART_BLOCKS.threads, min_blocks = $blocks)]
        #[__whole(
            let (scratch, results) = ((offsets, plan, partials.cast()), $results(results, wants_places));
            whole::reduce_segments::<PACKET, _, _>(Element::operand(x), job, scratch, &$reducer, results)
        )]
        pub unsafe fn $segments(
            x: *const Element, wants_places: u32, job: Segments,
            offsets: *const u64, plan: *const u64, partials: *mut u8, results: *mut u8,
        ) {
            let (scratch, results) = ((offsets, plan, partials.cast()), $results(results, wants_places));
            // SAFETY: the caller's condition.
            unsafe { reduce_segments::<PACKET, _, _>(Element::operand(x), job, scratch, &$reducer, results) }
        }

        /// # Safety
        /// As for [`reduce_columns`].
        #[allow(missing_docs)]
        #[kernel(block = PART_BLOCKS.threads, min_blocks = $blocks)]
        #[__whole(
            let (scratch, results) = ((earlier.cast(), partials.cast()), $results(results, wants_places));
            whole::reduce_columns::<PACKET, _, _>(Element::operand(x), job, scratch, &$reducer, results)
        )]
        pub unsafe fn $columns(
            x: *const Element, wants_places: u32, job: Columns,
            earlier: *const u8, partials: *mut u8, results: *mut u8,
        ) {
            let (scratch, results) = ((earlier.cast(), partials.cast()), $results(results, wants_places));
            // SAFETY: the caller's condition.
            unsafe { reduce_columns::<PACKET, _, _>(Element::operand(x), job, scratch, &$reducer, results) }
        }

        #[cfg(not(target_os = "cuda"))]
        #[allow(missing_docs)]
        pub const $name: cuda_std::launch::InParts = cuda_std::launch::InParts {
            segments: $segments().entry(),
            columns: $columns().entry(),
            packet_len: PACKET,
            element_bytes: size_of::<Element>(),
            accumulator_bytes: size_of::<Total<$reducer>>(),
        };
    )*};
}

type Total<R> = <R as Reducer<Loaded>>::Accumulator;

in_parts! {
    SUMS(sum_segments, sum_columns) = Sum, blocks(PART_BLOCKS.sum), sums;
    MINIMA(min_segments, min_columns) = Extreme::<false>, blocks(PART_BLOCKS.extreme), extremes;
    MAXIMA(max_segments, max_columns) = Extreme::<true>, blocks(PART_BLOCKS.extreme), extremes;
}

#[inline(always)]
fn sums(results: *mut u8, _wants_places: u32) -> impl Results<Total<Sum>> {
    (results.cast(), sum_of)
}

#[inline(always)]
fn extremes(results: *mut u8, wants_places: u32) -> impl Results<Total<Extreme<true>>> {
    Either(wants_places == 1, (results.cast(), place_of), (results.cast(), value_of))
}

#[inline(always)]
fn sum_of(total: Total<Sum>, _: Part) -> <Loaded as Number>::Sum {
    Loaded::narrow(total)
}

#[inline(always)]
fn value_of(best: Total<Extreme<true>>, _: Part) -> Element {
    Element::store(best.value())
}

/// An index of 0 stands for the part's first element.
#[inline(always)]
fn place_of(best: Total<Extreme<true>>, part: Part) -> u64 {
    if part.len == 0 { u64::MAX } else { best.index().saturating_sub(part.first as u64) / (part.step as u64).max(1) }
}
