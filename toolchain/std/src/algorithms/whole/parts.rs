//! Reductions over segments and along an axis. Each call does the work of one of the GPU's launches.

use alloc::vec;
use core::marker::PhantomData;
use core::ops::Range;

use super::reduce::{LANES, fold_rows, halve};
use crate::algorithms::Operands;
use crate::algorithms::columns::{Columns, Joining};
use crate::algorithms::reduce::Reducer;
use crate::algorithms::results::{Part, Results};
use crate::algorithms::segments::Segments;
use crate::algorithms::tuning::{LOOPS, PARTS};
use crate::arch::whole::each;

/// # Safety
/// The arrays must be as for [`crate::algorithms::segments::reduce_segments`].
pub unsafe fn reduce_segments<const W: usize, O: Operands, R: Reducer<O::Item> + Copy>(
    operands: O,
    job: Segments,
    (offsets, plan, partials): (*const u64, *const u64, *mut R::Accumulator),
    reducer: &R,
    results: impl Results<R::Accumulator>,
) {
    // SAFETY: as in the GPU's kernel, whose partials these are.
    let in_cell = |cell: usize, lanes: &mut [R::Accumulator; LANES]| unsafe {
        let (first, end) = (job.first_in(plan, cell), job.first_in(plan, cell + 1));
        let mut total_of = |start: usize, len: usize| {
            let count = len.div_ceil(W * PARTS.packets_in_flight).next_power_of_two().min(LANES);
            let lanes = &mut lanes[..count];
            lanes.fill(reducer.identity());
            fold_rows::<W, O, R>(lanes, operands, start..start + len, count * W, *reducer);
            halve(lanes, count, *reducer);
            lanes[0]
        };
        for segment in first.saturating_sub(1)..end {
            let part = job.part(offsets, segment);
            let skipped = if segment < first { cell.saturating_sub(job.home_of(segment, part)) * job.chunk } else { 0 };
            if segment >= first || 0 < skipped && skipped < part.len {
                let total = total_of(part.first + skipped, (part.len - skipped).min(job.chunk));
                match (segment < first, segment == end - 1 && part.len > job.chunk) {
                    (false, false) => results.write(segment, [total], part),
                    (is_later_chunk, _) => partials.add(2 * cell + usize::from(!is_later_chunk)).write(total),
                }
            }
        }
    };
    // SAFETY: as above.
    let join = |cell: usize, lanes: &mut [R::Accumulator; LANES]| unsafe {
        let Some(segment) = (job.first_in(plan, cell)..job.first_in(plan, cell + 1)).next_back() else { return };
        let part = job.part(offsets, segment);
        let (chunks, home) = (part.len.div_ceil(job.chunk), job.home_of(segment, part));
        if chunks > 1 {
            let count = if chunks > PARTS.chunks_for_a_lane { LANES } else { 1 };
            lanes.fill(reducer.identity());
            for nth in 0..chunks - 1 {
                lanes[nth % count] = reducer.combine(lanes[nth % count], *partials.add(2 * (home + 1 + nth)));
            }
            halve(&mut lanes[..count], count, *reducer);
            results.write(segment, [reducer.combine(*partials.add(2 * cell + 1), lanes[0])], part);
        }
    };
    let over = |cells: Range<usize>| {
        let lanes = &mut [reducer.identity(); LANES];
        cells.for_each(|cell| if job.is_joining == 1 { join(cell, lanes) } else { in_cell(cell, lanes) });
    };
    // SAFETY: each segment and each partial is one cell's.
    unsafe { each(job.cells(), &over) }
}

/// # Safety
/// The arrays must be as for [`crate::algorithms::columns::reduce_columns`].
pub unsafe fn reduce_columns<const W: usize, O: Operands, R: Reducer<O::Item> + Copy>(
    operands: O,
    job: Columns,
    (earlier, partials): (*const R::Accumulator, *mut R::Accumulator),
    reducer: &R,
    results: impl Results<R::Accumulator>,
) {
    const GROUP: usize = LOOPS.fewest_columns;
    let (step, joining) = (job.strands * job.width, Joining(*reducer, PhantomData));
    let over = |groups: Range<usize>| {
        let (mut output, end, mut totals) = (groups.start * GROUP, (groups.end * GROUP).min(job.count * step), vec![]);
        while output < end {
            let (matrix, column) = (output / step, output % step);
            let items = matrix * job.rows * job.width + column..(matrix + 1) * job.rows * job.width;
            totals.clear();
            totals.resize((step - column).min(end - output).min(LOOPS.most_columns), reducer.identity());
            // SAFETY: these columns are this task's.
            unsafe {
                match earlier.is_null() {
                    true => fold_rows::<1, _, _>(&mut totals, operands, items, step, *reducer),
                    false => fold_rows::<1, _, _>(&mut totals, earlier, items, step, joining),
                }
                for (nth, &total) in totals.iter().enumerate() {
                    let first = matrix * job.first_rows * job.width + column + nth;
                    match job.strands {
                        1 => results.write(output + nth, [total], Part { first, step: job.width, len: job.first_rows }),
                        _ => partials.add(output + nth).write(total),
                    }
                }
            }
            output += totals.len();
        }
    };
    // SAFETY: tasks take different columns.
    unsafe { each((job.count * step).div_ceil(GROUP), &over) }
}
