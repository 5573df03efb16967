//! A reduction along any axis but the last.
//!
//! The array is a stack of matrices, and each of their columns has a total. Neighbouring threads take neighbouring
//! columns. Where those are too few to fill a GPU, the rows are dealt out to several strands. The strands' totals make
//! a stack of shorter matrices, which a further launch reduces in the same way.

use core::marker::PhantomData;

use super::Operands;
use super::reduce::Reducer;
use super::results::{Part, Results};
use super::tuning::{PART_BLOCKS, PARTS, columns_per_thread, loads_within, packets_loaded_together};
use crate::arch::{SPECIALISES, opaque};
use crate::{global, grid, unroll};

const DEPTH: usize = PARTS.packets_in_flight;

/// One launch's work.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Columns {
    /// The matrices.
    pub count: usize,
    /// The rows of each that this launch reads.
    pub rows: usize,
    /// The columns of each.
    pub width: usize,
    /// The rows that it leaves. One row is the results.
    pub strands: usize,
    /// The rows of each in the user's array.
    pub first_rows: usize,
    /// The neighbouring columns that a thread takes: 1, or a packet's worth if they are all in aligned packets.
    pub per_thread: usize,
}

/// Takes in totals as another reducer does items.
#[derive(Clone, Copy)]
pub(super) struct Joining<R, Item>(pub R, pub PhantomData<Item>);

impl<Item, R: Reducer<Item>> Reducer<R::Accumulator> for Joining<R, Item> {
    type Accumulator = R::Accumulator;

    #[inline(always)]
    fn identity(&self) -> R::Accumulator {
        self.0.identity()
    }
    #[inline(always)]
    fn fold(&self, total: R::Accumulator, _: usize, partial: &mut R::Accumulator) -> R::Accumulator {
        self.0.combine(total, *partial)
    }
    #[inline(always)]
    fn combine(&self, a: R::Accumulator, b: R::Accumulator) -> R::Accumulator {
        self.0.combine(a, b)
    }
}

/// Reduces the operands, or else `earlier` if that is not null, into `partials` or `results`.
///
/// # Safety
/// Each array that the job uses must have the size that it gives, and those that are written must overlap no other.
/// The launch must have enough threads.
#[inline(always)]
pub unsafe fn reduce_columns<const W: usize, O: Operands, R: Reducer<O::Item> + Copy>(
    operands: O,
    job: Columns,
    (earlier, partials): (*const R::Accumulator, *mut R::Accumulator),
    reducer: &R,
    results: impl Results<R::Accumulator>,
) {
    // SAFETY: the caller's condition.
    unsafe {
        if !earlier.is_null() {
            strands::<1, _, _>(earlier, job, partials, &Joining(*reducer, PhantomData), &results);
        } else if const { columns_per_thread(W, size_of::<R::Accumulator>()) > 1 } && job.per_thread > 1 {
            strands::<W, _, _>(operands, job, partials, reducer, &results);
        } else {
            strands::<1, _, _>(operands, job, partials, reducer, &results);
        }
    }
}

#[inline(always)]
unsafe fn strands<const N: usize, O: Operands, R: Reducer<O::Item>>(
    operands: O,
    job: Columns,
    partials: *mut R::Accumulator,
    reducer: &R,
    results: &impl Results<R::Accumulator>,
) {
    let (step, together) = (job.strands * job.width, const { packets_loaded_together(size_of::<[O::Item; N]>()) });
    let output = grid::thread_rank() * N;
    if output < job.count * step {
        let (matrix, column) = (output / step.max(1), output % step.max(1));
        let (mut index, end) = (matrix * job.rows * job.width + column, (matrix + 1) * job.rows * job.width);
        let mut totals = [reducer.identity(); N];
        // SAFETY: every index is checked against the end of its matrix, and is this thread's alone.
        unsafe {
            // Single elements are short, so more of them must be in flight.
            let deep = const { loads_within(PART_BLOCKS.column_bytes_in_flight, size_of::<O::Item>() + 4) };
            while const { SPECIALISES && N == 1 } && deep > together && index + (deep - 1) * step < end {
                let mut items = [operands.load::<1>(index, false); 16];
                unroll!(15, |row| if row + 1 < deep {
                    items[row + 1] = operands.load(index + (row + 1) * step, false);
                });
                unroll!(16, |row| if row < deep {
                    totals[0] = reducer.fold(totals[0], index + row * step, &mut items[row][0]);
                    operands.store(index + row * step, false, items[row]);
                });
                index = opaque(index + deep * step);
            }
            while index < end {
                let mut packets = [operands.load::<N>(index, N > 1); DEPTH];
                unroll!(DEPTH, |row| if 0 < row && row < together && index + row * step < end {
                    packets[row] = operands.load(index + row * step, N > 1);
                });
                unroll!(DEPTH, |row| if row < together && index + row * step < end {
                    unroll!(N, |i| totals[i] = reducer.fold(totals[i], index + row * step + i, &mut packets[row][i]));
                    operands.store(index + row * step, N > 1, packets[row]);
                });
                index += together * step;
            }
            if job.strands == 1 {
                let first = matrix * job.first_rows * job.width + column;
                results.write(output, totals, Part { first, step: job.width, len: job.first_rows });
            } else {
                global::write_packet(partials, output, totals);
            }
        }
    }
}
