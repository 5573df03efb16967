//! A reduction in the order of a GPU's. An array holds the accumulators of a block's threads, and a loop runs across
//! them, so it reads memory from left to right.

use alloc::vec;
use core::mem::MaybeUninit;
use core::ops::Range;

use crate::algorithms::Operands;
use crate::algorithms::reduce::Reducer;
use crate::algorithms::tuning::{LOOPS, REDUCTION};
use crate::arch::whole::{each, vectorised_into};
use crate::warp::WARP_SIZE;

pub(super) const LANES: usize = WARP_SIZE as usize;
const THREADS: usize = REDUCTION.threads as usize;
const WARPS: usize = THREADS / LANES;
const PIECE: usize = LOOPS.lanes_per_prefetch;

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
            let (block, count) = (warp / WARPS, (WARPS - warp % WARPS).min(end - warp));
            totals.clear();
            totals.resize(count * LANES, reducer.identity());
            // SAFETY: these warps are this task's, and so are their items.
            unsafe {
                for start in (block * tile..len).step_by(blocks * tile) {
                    let items = start + warp % WARPS * LANES * W..len.min(start + tile);
                    fold_rows::<W, O, R>(&mut totals, operands, items, (THREADS * W, (blocks - 1) * tile), *reducer);
                }
                halve(&mut totals, LANES, *reducer);
                (0..count).for_each(|nth| slots.add(warp + nth).write(totals[nth * LANES]));
            }
            warp += count;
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

/// Takes `items` as rows that start `row` apart. Each total takes in its own packet of `W` from each. The caller will go on
/// `gap` after the row that would follow the last.
///
/// # Safety
/// Those items must exist, and be this task's.
#[inline(never)]
pub(super) unsafe fn fold_rows<const W: usize, O: Operands, R: Reducer<O::Item>>(
    totals: &mut [R::Accumulator],
    operands: O,
    Range { start: mut first, end }: Range<usize>,
    (row, gap): (usize, usize),
    reducer: R,
) {
    vectorised_into(
        totals,
        // SAFETY: every index is below `end`.
        #[inline(always)]
        move |totals, _| unsafe {
            while first < end {
                let whole = totals.len().min((end - first) / W);
                let ahead = if first + row < end { row } else { row + gap };
                for (nth, totals) in totals[..whole].chunks_mut(PIECE).enumerate() {
                    operands.expect(first + nth * PIECE * W + ahead, totals.len() * W);
                    fold_packets::<W, O, R>(totals, operands, first + nth * PIECE * W, &reducer);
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

/// Each of up to `PIECE` totals takes in a packet.
#[inline(always)]
unsafe fn fold_packets<const W: usize, O: Operands, R: Reducer<O::Item>>(
    totals: &mut [R::Accumulator],
    operands: O,
    first: usize,
    reducer: &R,
) {
    // SAFETY: the caller's condition is that the packets are this task's. A term is written before it is read.
    unsafe {
        if const { R::HAS_TERMS && W > 1 && size_of::<R::Accumulator>() <= 8 } {
            // Then the function runs on neighbouring items, and only its results have to be unpicked.
            let mut terms = [[MaybeUninit::uninit(); W]; PIECE];
            for (nth, term) in terms[..totals.len()].as_flattened_mut().iter_mut().enumerate() {
                let mut item = operands.get(first + nth);
                term.write(reducer.term(first + nth, &mut item));
                operands.set(first + nth, item);
            }
            for (total, terms) in totals.iter_mut().zip(&terms) {
                for term in terms {
                    *total = reducer.combine(*total, term.assume_init());
                }
            }
            return;
        }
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
