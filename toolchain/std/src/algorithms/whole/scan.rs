//! A scan with the GPU's tiles, warps and runs. A core scans a tile's runs into its cache, waits for the earlier tiles'
//! total, and then writes the outputs.

use alloc::vec;

use bytemuck::bytes_of;

use super::reduce::LANES;
use crate::Pod;
use crate::algorithms::Operands;
use crate::algorithms::scan::Scanner;
use crate::algorithms::tuning::{LOOPS, SCAN};
use crate::arch::whole::{in_order, vectorised_into};

const THREADS: usize = SCAN.threads as usize;

/// Scans `value(index, 0, item)` into `output`.
///
/// # Safety
/// The arrays must be as for [`crate::algorithms::scan::scan`].
pub unsafe fn scan<O: Operands, V: Pod, S: Scanner<V> + Copy>(
    len: usize,
    operands: O,
    (is_exclusive, output): (bool, *mut V),
    scanner: S,
    value: impl Fn(usize, usize, &mut O::Item) -> V + Copy,
) {
    let (tile_len, identity) = (THREADS * SCAN.run(size_of::<V>()), scanner.widen(scanner.identity()));
    let tiles = len.div_ceil(tile_len);
    // SAFETY: each tile is one task's, which has read all its items before it writes an output.
    unsafe {
        in_order(tiles, tiles / LOOPS.fewest_tiles_per_core, identity, &|claims, relay| {
            let (mut in_runs, mut carries) = (vec![identity; tile_len.min(len)], [[identity; 2]; THREADS]);
            for tile in claims {
                let (start, carries) = (tile * tile_len, &mut carries);
                let in_runs = &mut in_runs[..tile_len.min(len - start)];
                let total = vectorised_into(
                    in_runs,
                    #[inline(always)]
                    |in_runs, _| scan_runs((operands, start), value, scanner, is_exclusive, in_runs, carries),
                );
                let tiles = relay.pass(tile, |earlier| if tile == 0 { total } else { scanner.combine(earlier, total) });
                vectorised_into(
                    core::slice::from_raw_parts_mut(output.add(start), in_runs.len()),
                    #[inline(always)]
                    |outputs, _| add_carries(scanner, tiles, carries, in_runs, outputs),
                );
            }
        });
    }
}

/// Leaves each element's total within its run, and each run's carries from earlier warps and earlier lanes. Returns
/// the tile's total.
#[inline(always)]
unsafe fn scan_runs<O: Operands, V: Pod, S: Scanner<V>>(
    (operands, mut index): (O, usize),
    value: impl Fn(usize, usize, &mut O::Item) -> V,
    scanner: S,
    is_exclusive: bool,
    in_runs: &mut [S::Accumulator],
    carries: &mut [[S::Accumulator; 2]; THREADS],
) -> S::Accumulator {
    let identity = scanner.widen(scanner.identity());
    let (mut warps, mut lanes, mut from_warps) = (identity, identity, identity);
    for (rank, slots) in in_runs.chunks_mut(const { SCAN.run(size_of::<V>()) }).enumerate() {
        let (mut run, lane) = (identity, rank % LANES);
        for slot in slots {
            // SAFETY: the caller's condition is that the tile's items are this task's.
            unsafe {
                let (mut item, before) = (operands.get(index), run);
                run = scanner.combine(run, scanner.widen(value(index, 0, &mut item)));
                operands.set(index, item);
                *slot = if is_exclusive { before } else { run };
            }
            index += 1;
        }
        if lane == 0 {
            (lanes, from_warps) = (identity, padded(&scanner, warps, (THREADS - rank) / LANES));
        }
        let from_lanes = padded(&scanner, lanes, LANES - lane);
        carries[rank] = [from_warps, from_lanes];
        lanes = scanner.combine(lanes, run);
        if lane == LANES - 1 {
            warps = scanner.combine(warps, scanner.combine(from_lanes, run));
        }
    }
    warps
}

/// A GPU's thread takes in the identity for each later lane or warp, which may change a zero's sign or make a NaN.
#[inline(always)]
fn padded<V, S: Scanner<V>>(scanner: &S, mut total: S::Accumulator, times: usize) -> S::Accumulator {
    for _ in 0..times {
        let before = total;
        total = scanner.combine(total, scanner.widen(scanner.identity()));
        if bytes_of(&total) == bytes_of(&before) {
            break;
        }
    }
    total
}

#[inline(always)]
fn add_carries<V, S: Scanner<V>>(
    scanner: S,
    tiles: S::Accumulator,
    carries: &[[S::Accumulator; 2]],
    in_runs: &[S::Accumulator],
    outputs: &mut [V],
) {
    let run = const { SCAN.run(size_of::<V>()) };
    for ((outputs, in_run), &[warps, lanes]) in outputs.chunks_mut(run).zip(in_runs.chunks(run)).zip(carries) {
        for (output, &so_far) in outputs.iter_mut().zip(in_run) {
            *output = scanner.narrow(scanner.combine(tiles, scanner.combine(warps, scanner.combine(lanes, so_far))));
        }
    }
}
