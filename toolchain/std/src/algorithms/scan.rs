//! A scan in one pass over memory.
//!
//! A block stages a tile in shared memory, where each thread takes a run of neighbouring elements. An output is
//! `earlier tiles + (earlier warps + (earlier lanes + its run so far))`, and each of the four is folded from left to
//! right. So at every level, what a group starts from is exactly what the group before it ended with. That is why a
//! sum of non-negative floats never falls, and why a zero changes nothing.

use super::Operands;
use super::chain::Link;
use super::operands::Written;
use super::tuning::{CHAIN, SCAN, packets_staged_together};
use super::walk::{Share, Visitor, walk_share};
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
        let share = Share { first: start + lane * W, row: LANES * W, teams: 1, end: len.min(start + LANES * RUN) };
        if start + LANES * RUN > len {
            (0..RUN).for_each(|i| tile.values.write(own + i, scanner.identity()));
            arch::warp_barrier(FULL_MASK);
        }
        let ahead = tile.start + CHAIN.tiles_ahead * THREADS * RUN;
        operands.prefetch(ahead + THREADS * RUN <= len, ahead, THREADS * RUN);
        let together = const { packets_staged_together(size_of::<[O::Item; W]>()) };
        walk_run::<W, RUN, _>(share, operands, together, &mut Staging(tile, value));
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
        walk_run::<W, RUN, _>(share, Written(output), 1, &mut tile);
    }
}

/// Walks a lane's packets of its warp's runs.
#[inline(always)]
unsafe fn walk_run<const W: usize, const RUN: usize, O: Operands>(
    share: Share,
    operands: O,
    together: usize,
    visitor: &mut impl Visitor<O::Item>,
) {
    // SAFETY: the caller's condition.
    unsafe {
        if const { RUN / W >= 16 } {
            walk_share::<W, 16, O>(share, operands, together, visitor);
        } else {
            walk_share::<W, 2, O>(share, operands, together, visitor);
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
