//! Keeps some elements, in their order, in one pass over memory.
//!
//! Each warp packs what it keeps of its part of a tile into shared memory. The chain then tells where that goes.

use super::Operands;
use super::chain::Link;
use super::tuning::{CHAIN, SCAN};
use crate::warp::{WARP_SIZE, scan_lanes};
use crate::{Pod, arch, global, shared, thread, unroll};

const LANES: usize = WARP_SIZE as usize;
const THREADS: usize = SCAN.threads as usize;
/// A lane takes this many packets at a time. What a warp keeps of each fits a byte, so one scan counts them all.
const DEPTH: usize = 4;

/// Calls `emit(place, value)` for each value that `keep(first, offset, item)` gives, and writes how many there were to
/// `count`. `TILE` is `selection_tile` for a `V`.
///
/// # Safety
/// There must be a block for each tile and at least one, and the rest is as for [`Link::join`]. The arrays must hold
/// `len` elements, and those that are written must overlap no other.
#[inline(always)]
pub unsafe fn select<const W: usize, const TILE: usize, O: Operands, V: Pod>(
    len: usize,
    operands: O,
    (chain, count): (*mut u64, *mut u64),
    keep: impl Fn(usize, usize, &mut O::Item) -> Option<V>,
    emit: impl Fn(usize, V),
) {
    const { assert!(size_of::<V>() > 0 && size_of::<V>() <= 64, "a selected value takes from 1 to 64 bytes") };
    let (rank, part) = (thread::thread_idx_x() as usize, TILE / (THREADS / LANES));
    let (warp, lane) = (rank / LANES, rank % LANES);
    let (packed, per_warp) = (shared![V; TILE], shared![u32; THREADS / LANES]);
    // SAFETY: every index is checked against `len`. A warp keeps to its own part of the tile, and all its lanes take
    // the same turns.
    unsafe {
        let link = Link::<u64>::join(chain);
        let (start, mut kept) = (link.tile * TILE + warp * part, 0u32);
        let ahead = (link.tile + CHAIN.tiles_ahead) * TILE;
        operands.prefetch(ahead + TILE <= len, ahead, TILE);
        let mut pack = core::convert::identity(
            #[inline(always)]
            |first: usize, is_whole: bool| {
                let (mut found, mut counts) = ([[None; W]; DEPTH], 0u32);
                if is_whole {
                    let mut packets = [operands.load::<W>(first, true); DEPTH];
                    unroll!(DEPTH - 1, |row| packets[row + 1] = operands.load(first + (row + 1) * LANES * W, true));
                    unroll!(DEPTH, |row| {
                        unroll!(W, |i| found[row][i] = keep(first + row * LANES * W, i, &mut packets[row][i]));
                        operands.store(first + row * LANES * W, true, packets[row]);
                    });
                } else if first < len {
                    let (mut items, left) = ([[operands.load::<1>(first, false); W]; DEPTH], (len - first).min(TILE));
                    let exists = |row: usize, i: usize| ((row * LANES * W + i) as u32) < left as u32;
                    unroll!(DEPTH, |row| unroll!(W, |i| if row + i > 0 && exists(row, i) {
                        items[row][i] = operands.load(first + row * LANES * W + i, false);
                    }));
                    unroll!(DEPTH, |row| unroll!(W, |i| if exists(row, i) {
                        found[row][i] = keep(first + row * LANES * W, i, &mut items[row][i][0]);
                        operands.store(first + row * LANES * W + i, false, items[row][i]);
                    }));
                }
                unroll!(DEPTH, |row| unroll!(W, |i| counts += u32::from(found[row][i].is_some()) << (8 * row)));
                let prefix = scan_lanes(WARP_SIZE, counts, u32::wrapping_add);
                unroll!(DEPTH, |row| {
                    let mut place = kept + ((prefix.inclusive - counts) >> (8 * row) & 0xff);
                    unroll!(W, |i| if let Some(value) = found[row][i] {
                        packed.write(warp * part + place as usize, value);
                        place += 1;
                    });
                    kept += prefix.total >> (8 * row) & 0xff;
                });
            },
        );
        let mut turn = start;
        if start + part <= len && operands.are_aligned::<W>() {
            while turn < start + part {
                pack(turn + lane * W, true);
                turn += DEPTH * LANES * W;
            }
        }
        while turn < len.min(start + part) {
            pack(turn + lane * W, false);
            turn += DEPTH * LANES * W;
        }
        if lane == 0 {
            per_warp.write(warp, kept);
        }
        arch::aligned_barrier();

        let (mut before, mut total) = (0, 0);
        unroll!(THREADS / LANES, |other| {
            if other == warp {
                before = total;
            }
            total += per_warp.read(other);
        });
        let carry = link.carry(total.into(), 0, u64::wrapping_add);
        if link.is_last() && rank == 0 {
            global::write(count, 0, carry + u64::from(total));
        }
        let (to, mut place) = (carry as usize + before as usize, lane as u32);
        while place < kept {
            emit(to + place as usize, packed.read(warp * part + place as usize));
            place += WARP_SIZE;
        }
    }
}
