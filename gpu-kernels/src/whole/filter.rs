//! A step of a 1D filter.

use core::ops::Range;
use core::slice;

use cuda_std::__private::whole::{each, vectorised_into};
use cuda_std::__private::{Edge, Pass};

use crate::filter::Taps;
use crate::number::Float;

/// So many sums stay in the first cache while each weight passes over them.
const PIECE: usize = 512;

/// # Safety
/// Both arrays must hold `pass.cols` elements, and must not overlap.
pub unsafe fn filter<T: Float>(taps: &Taps<T>, input: *const T, output: *mut T, pass: &Pass) {
    let (len, radius, weights) = (pass.cols, taps.radius, &taps.weights[..2 * taps.radius + 1]);
    // SAFETY: the caller's condition.
    let input = unsafe { slice::from_raw_parts(input, len) };
    let neighbour = |cell: usize, tap: usize| match (cell + tap) as isize - radius as isize {
        index if pass.edge == Edge::Periodic => input[index.rem_euclid(len as isize) as usize],
        index => *input.get(index as usize).unwrap_or(&input[cell]),
    };
    let over = |pieces: Range<usize>| {
        for start in pieces.map(|piece| piece * PIECE) {
            let end = len.min(start + PIECE);
            let first_inner = radius.clamp(start, end);
            let inner = first_inner..len.saturating_sub(radius).clamp(first_inner, end);
            vectorised_into(
                // SAFETY: these cells are this task's.
                unsafe { slice::from_raw_parts_mut(output.add(start), end - start) },
                #[inline(always)]
                |sums, _| {
                    // Adding to -0 changes nothing, so the first step is a plain product.
                    sums.fill(-T::zeroed());
                    for (tap, &weight) in weights.iter().enumerate() {
                        let cells = input.get((inner.start + tap).wrapping_sub(radius)..).unwrap_or_default();
                        for (sum, &cell) in sums[inner.start - start..inner.end - start].iter_mut().zip(cells) {
                            *sum = weight.mul_add(cell, *sum);
                        }
                        for cell in (start..inner.start).chain(inner.end..end) {
                            let sum = weight.mul_add(neighbour(cell, tap), sums[cell - start]);
                            sums[cell - start] = if pass.edge == Edge::Fixed { input[cell] } else { sum };
                        }
                    }
                },
            );
        }
    };
    // SAFETY: the pieces do not overlap.
    unsafe { each(len.div_ceil(PIECE), &over) }
}
