//! A scan in one pass over memory.
//!
//! A block stages a tile in shared memory, where each thread takes a run of neighbouring elements. An output is
//! `earlier tiles + (earlier warps + (earlier lanes + its run so far))`, and each of the four is folded from left to
//! right. So at every level, what a group starts from is exactly what the group before it ended with. That is why a
//! sum of non-negative floats never falls, and why a zero changes nothing.

use super::Operands;
use super::chain::Link;
use super::operands::Written;
use super::tuning::{CHAIN, SCAN, loads_within};
use super::walk::Visitor;
use crate::shared::Shared;
use crate::warp::{FULL_MASK, WARP_SIZE};
use crate::{Pod, arch, shared, thread, unroll};

const LANES: usize = WARP_SIZE as usize;
const THREADS: usize = SCAN.threads as usize;

/// An operator, and how it meets the values that are scanned.
pub trait Scanner<Value> {
    /// What it works on.
    type Accumulator: Pod;

    /// The value that changes nothing.
    fn identity(&self) -> Value;
    /// The same value, exactly.
    fn widen(&self, value: Value) -> Self::Accumulator;
    /// Rounds an output.
    fn narrow(&self, total: Self::Accumulator) -> Value;
    /// Joins two totals.
    fn combine(&self, earlier: Self::Accumulator, later: Self::Accumulator) -> Self::Accumulator;
}

/// An identity and a function, which work on the values as they are.
#[derive(Clone, Copy)]
pub struct Operator<A, C>(pub A, pub C);

impl<A: Pod, C: Fn(A, A) -> A> Scanner<A> for Operator<A, C> {
    type Accumulator = A;

    #[inline(always)]
    fn identity(&self) -> A {
        self.0
    }
    #[inline(always)]
    fn widen(&self, value: A) -> A {
        value
    }
    #[inline(always)]
    fn narrow(&self, total: A) -> A {
        total
    }
    #[inline(always)]
    fn combine(&self, earlier: A, later: A) -> A {
        self.1(earlier, later)
    }
}

/// The tile in shared memory. A spare packet follows each run, so that the lanes' runs start in different banks.
#[derive(Clone, Copy)]
struct Tile<V, const RUN: usize, const W: usize> {
    values: Shared<V>,
    start: usize,
}

impl<V, const RUN: usize, const W: usize> Tile<V, RUN, W> {
    #[inline(always)]
    fn slot(&self, index: usize) -> usize {
        let place = (index as u32).wrapping_sub(self.start as u32);
        (place + place / RUN as u32 * W as u32) as usize
    }
}

struct Staging<T, F>(T, F);

impl<Item, V: Pod, F: Fn(usize, usize, &mut Item) -> V, const RUN: usize, const W: usize> Visitor<Item>
    for Staging<Tile<V, RUN, W>, F>
{
    #[inline(always)]
    fn visit<const N: usize>(&mut self, first: usize, items: &mut [Item; N]) {
        let mut values = [V::zeroed(); N];
        unroll!(N, |offset| values[offset] = self.1(first, offset, &mut items[offset]));
        // SAFETY: the items are in the tile, and are this thread's.
        unsafe { self.0.values.write_packet(self.0.slot(first), values) };
    }
}

impl<V: Pod, const RUN: usize, const W: usize> Visitor<V> for Tile<V, RUN, W> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, first: usize, outputs: &mut [V; N]) {
        // SAFETY: they are in the tile, and the warp that wrote them has met since.
        *outputs = unsafe { self.values.read_packet(self.slot(first)) };
    }
}

/// Scans `value(first, offset, item)` into `output`. `RUN` is `SCAN.run` for a `V`, and `SLOTS` is `SCAN.slots`.
///
/// # Safety
/// There must be a block for each tile, and the rest is as for [`Link::join`]. The arrays must hold `len` elements.
/// Those that are written must overlap no other, but `output` may be one of the operands.
#[inline(always)]
pub unsafe fn scan<const W: usize, const RUN: usize, const SLOTS: usize, O: Operands, V: Pod, S: Scanner<V>>(
    len: usize,
    operands: O,
    (chain, is_exclusive, output): (*mut u64, bool, *mut V),
    scanner: &S,
    value: impl Fn(usize, usize, &mut O::Item) -> V,
) {
    const { assert!(size_of::<V>() > 0 && size_of::<V>() <= 64, "a scan's value takes from 1 to 64 bytes") };
    let rank = thread::thread_idx_x() as usize;
    let (warp, lane) = (rank / LANES, rank % LANES);
    let (per_lane, per_warp) = (shared![S::Accumulator; THREADS], shared![S::Accumulator; THREADS / LANES]);
    let identity = scanner.widen(scanner.identity());
    let combine = core::convert::identity(
        #[inline(always)]
        |earlier, later| scanner.combine(earlier, later),
    );
    // SAFETY: a warp keeps to its own part of the tile, and meets between one use of it and the next.
    unsafe {
        let link = Link::<S::Accumulator>::join(chain);
        let mut tile = Tile::<V, RUN, W> { values: shared![V; SLOTS], start: link.tile * THREADS * RUN };
        let (own, start) = (rank * (RUN + W), tile.start + warp * LANES * RUN);
        if start + LANES * RUN > len {
            (0..RUN).for_each(|i| tile.values.write(own + i, scanner.identity()));
            arch::warp_barrier(FULL_MASK);
        }
        let ahead = tile.start + CHAIN.tiles_ahead * THREADS * RUN;
        operands.prefetch(ahead + THREADS * RUN <= len, ahead, THREADS * RUN);
        walk_runs::<W, RUN, _>(start, len, operands, &mut Staging(tile, value));
        arch::warp_barrier(FULL_MASK);

        let mut run = identity;
        unroll!(RUN / W, |packet| {
            let values = tile.values.read_packet::<W>(own + packet * W);
            unroll!(W, |i| run = combine(run, scanner.widen(values[i])));
        });
        per_lane.write(rank, run);
        arch::warp_barrier(FULL_MASK);
        let lanes = fold_before::<_, LANES>(per_lane, warp * LANES, lane, identity, combine);
        if lane == LANES - 1 {
            per_warp.write(warp, combine(lanes, run));
        }
        arch::aligned_barrier();
        let warps = fold_before::<_, { THREADS / LANES }>(per_warp, 0, warp, identity, combine);
        let total = fold_before::<_, { THREADS / LANES }>(per_warp, 0, THREADS / LANES, identity, combine);
        let tiles = link.carry(total, identity, combine);

        let mut run = identity;
        for packet in 0..RUN / W {
            let mut values = tile.values.read_packet::<W>(own + packet * W);
            unroll!(W, |i| {
                let before = run;
                run = combine(run, scanner.widen(values[i]));
                let so_far = if is_exclusive { before } else { run };
                values[i] = scanner.narrow(combine(tiles, combine(warps, combine(lanes, so_far))));
            });
            tile.values.write_packet(own + packet * W, values);
        }
        arch::warp_barrier(FULL_MASK);
        walk_runs::<W, RUN, _>(start, len, Written(output), &mut tile);
    }
}

/// Visits a warp's `RUN` items for each lane from `start`, as far as they are below `len`. The lanes take turns.
#[inline(always)]
unsafe fn walk_runs<const W: usize, const RUN: usize, O: Operands>(
    start: usize,
    len: usize,
    operands: O,
    visitor: &mut impl Visitor<O::Item>,
) {
    const fn depth<Packet>(most: usize) -> usize {
        let loads = loads_within(CHAIN.bytes_in_flight, size_of::<Packet>());
        if loads < most { loads } else { most }
    }
    let (lane, end) = (thread::thread_idx_x() as usize % LANES, len.min(start + LANES * RUN));
    // SAFETY: the caller's condition is that the arrays hold `len`, and that `start` is a multiple of `W`.
    unsafe {
        let mut whole = core::convert::identity(
            #[inline(always)]
            |aligned: bool| {
                let step = const { depth::<[O::Item; W]>(RUN / W) } * LANES * W;
                for turn in 0..LANES * RUN / step {
                    let packet = |i: usize| start + turn * step + (i * LANES + lane) * W;
                    let mut packets = [operands.load::<W>(packet(0), aligned); 16];
                    unroll!(depth::<[O::Item; W]>(RUN / W) - 1, |i| packets[i + 1] =
                        operands.load(packet(i + 1), aligned));
                    unroll!(depth::<[O::Item; W]>(RUN / W), |i| {
                        visitor.visit(packet(i), &mut packets[i]);
                        operands.store(packet(i), aligned, packets[i]);
                    });
                }
            },
        );
        if start + LANES * RUN <= len {
            // As in `walk`.
            return if const { !arch::SPECIALISES } {
                whole(operands.are_aligned::<W>())
            } else if operands.are_aligned::<W>() {
                whole(true)
            } else {
                whole(false)
            };
        }
        let mut first = start + lane;
        while first < end {
            let (mut items, left) = ([operands.load::<1>(first, false); 16], (end - first) as u32);
            unroll!(depth::<O::Item>(RUN) - 1, |i| if (((i + 1) * LANES) as u32) < left {
                items[i + 1] = operands.load(first + (i + 1) * LANES, false);
            });
            unroll!(depth::<O::Item>(RUN), |i| if ((i * LANES) as u32) < left {
                visitor.visit(first + i * LANES, &mut items[i]);
                operands.store(first + i * LANES, false, items[i]);
            });
            first += const { depth::<O::Item>(RUN) } * LANES;
        }
    }
}

/// Folds the first `count` of the `N` totals from `start`.
#[inline(always)]
unsafe fn fold_before<A: Pod, const N: usize>(
    totals: Shared<A>,
    start: usize,
    count: usize,
    identity: A,
    combine: impl Fn(A, A) -> A,
) -> A {
    let mut so_far = identity;
    unroll!(N, |i| {
        // SAFETY: the caller's condition is that all `N` have been written.
        let next = unsafe { totals.read(start + i) };
        // A choice made afterwards would lengthen the chain of steps that wait for each other.
        so_far = combine(so_far, if (i as u32) < count as u32 { next } else { identity });
    });
    so_far
}
