//! A reduction in the order of a GPU's. An array holds the accumulators of a block's threads, and a loop runs across
//! them, so it reads memory from left to right.

use alloc::vec;
use core::ops::Range;

use crate::algorithms::Operands;
use crate::algorithms::reduce::Reducer;
use crate::algorithms::tuning::{LOOPS, REDUCTION};
use crate::arch::whole::{each, vectorised_into};
use crate::warp::WARP_SIZE;

pub(super) const LANES: usize = WARP_SIZE as usize;
const THREADS: usize = REDUCTION.threads as usize;
const WARPS: usize = THREADS / LANES;

/// Reduces all the items.
///
/// # Safety
/// The arrays must hold `len` elements, and those that are updated must overlap no other.
pub unsafe fn reduce<const W: usize, O: Operands, R: Reducer<O::Item> + Copy>(
    len: usize,
    operands: O,
    reducer: &R,
) -> R::Accumulator {
    let (blocks, tile) = (REDUCTION.blocks(len, W), REDUCTION.tile(W));
    let mut per_warp = vec![reducer.identity(); blocks * WARPS];
    let slots = per_warp.as_mut_ptr();
    let over = |Range { start: mut warp, end }: Range<usize>| {
        let mut totals = vec![];
        while warp < end {
            // Neighbouring blocks have neighbouring tiles, so a few of them side by side read long runs of memory.
            let last = end.min((warp / WARPS + LOOPS.blocks_side_by_side) * WARPS);
            totals.clear();
            totals.resize((last - warp) * LANES, reducer.identity());
            // SAFETY: these warps are this task's, and so are their items.
            unsafe {
                for wave in (0..len).step_by(blocks * tile) {
                    for block in warp / WARPS..last.div_ceil(WARPS) {
                        let (start, own) =
                            (wave + block * tile, warp.max(block * WARPS)..last.min((block + 1) * WARPS));
                        let items = start + own.start % WARPS * LANES * W..len.min(start + tile);
                        let totals = &mut totals[(own.start - warp) * LANES..(own.end - warp) * LANES];
                        fold_rows::<W, O, R>(totals, operands, items, THREADS * W, *reducer);
                    }
                }
                halve(&mut totals, LANES, *reducer);
                (warp..last).for_each(|nth| slots.add(nth).write(totals[(nth - warp) * LANES]));
            }
            warp = last;
        }
    };
    // SAFETY: tasks take different warps.
    unsafe { each(per_warp.len(), &over) };
    halve(&mut per_warp, WARPS, *reducer);
    if blocks == 1 {
        return per_warp[0];
    }
    let mut totals = vec![reducer.identity(); THREADS];
    for block in 0..blocks {
        totals[block % THREADS] = reducer.combine(totals[block % THREADS], per_warp[block * WARPS]);
    }
    halve(&mut totals, LANES, *reducer);
    (0..WARPS).for_each(|warp| totals[warp] = totals[warp * LANES]);
    halve(&mut totals[..WARPS], WARPS, *reducer);
    totals[0]
}

/// Takes `items` as rows that start `row` apart. Each total takes in its own packet of `W` from each.
///
/// # Safety
/// Those items must exist, and be this task's.
#[inline(never)]
pub(super) unsafe fn fold_rows<const W: usize, O: Operands, R: Reducer<O::Item>>(
    totals: &mut [R::Accumulator],
    operands: O,
    Range { start: mut first, end }: Range<usize>,
    row: usize,
    reducer: R,
) {
    vectorised_into(
        totals,
        // SAFETY: every index is below `end`.
        #[inline(always)]
        move |totals, _| unsafe {
            while first < end {
                let whole = totals.len().min((end - first) / W);
                // With several arrays, the processor's own prefetching does better.
                if const { size_of::<O>() == size_of::<usize>() && W > 1 } {
                    for (nth, totals) in totals[..whole].chunks_mut(LOOPS.lanes_per_prefetch).enumerate() {
                        let first = first + nth * LOOPS.lanes_per_prefetch * W;
                        operands.expect(first + LOOPS.lanes_ahead * W, LOOPS.lanes_per_prefetch * W);
                        fold_packets::<W, O, R>(totals, operands, first, &reducer);
                    }
                } else {
                    fold_packets::<W, O, R>(&mut totals[..whole], operands, first, &reducer);
                }
                if const { W > 1 } && whole < totals.len() {
                    for index in (first + whole * W..end).take(W - 1) {
                        let mut item = operands.get(index);
                        totals[whole] = reducer.fold(totals[whole], index, &mut item);
                        operands.set(index, item);
                    }
                }
                first += row;
            }
        },
    );
}

/// Each total takes in a packet.
#[inline(always)]
unsafe fn fold_packets<const W: usize, O: Operands, R: Reducer<O::Item>>(
    totals: &mut [R::Accumulator],
    operands: O,
    first: usize,
    reducer: &R,
) {
    // SAFETY: the caller's condition is that the packets are this task's.
    unsafe {
        for (lane, total) in totals.iter_mut().enumerate() {
            let (at, mut packet) = (first + lane * W, [operands.get(first + lane * W); W]);
            (1..W).for_each(|i| packet[i] = operands.get(at + i));
            *total = reducer.fold_packet(*total, at, &mut packet);
            (0..W).for_each(|i| operands.set(at + i, packet[i]));
        }
    }
}

/// Leaves each `group` of values combined in its first, as a warp's shuffles do. A group's size is a power of two.
#[inline(never)]
pub(super) fn halve<Item, R: Reducer<Item>>(values: &mut [R::Accumulator], group: usize, reducer: R) {
    vectorised_into(
        values,
        #[inline(always)]
        move |values, _| {
            for mut left in values.chunks_mut(group) {
                while left.len() > 1 {
                    let (lower, upper) = left.split_at_mut(left.len() / 2);
                    for (value, other) in lower.iter_mut().zip(upper) {
                        *value = reducer.combine(*value, *other);
                    }
                    left = lower;
                }
            }
        },
    );
}
