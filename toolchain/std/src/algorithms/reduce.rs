//! A reduction in one launch.
//!
//! Each thread folds its share of the items, each block combines its threads' values into one
//! partial, and whichever block finishes last combines the partials, always in the same order.

use gridstride_macros::inline_on_a_gpu;

use super::Operands;
use super::tuning::REDUCTION;
use super::walk::{Visitor, walk};
use crate::{Pod, arch, atomic, block, global, grid, unroll, warp};

/// A reduction's workspace is this many 64-bit words: a ticket counter, then totals for atomic
/// adds, then partials. The counter and the totals are zero between launches.
pub const SCRATCH_WORDS: usize = SCRATCH_PARTIALS + REDUCTION.bytes_for_partials / 8;
/// Where the totals start.
pub const SCRATCH_TOTALS: usize = 2;
const SCRATCH_PARTIALS: usize = 128;

/// An operator, and the accumulator that it works on.
pub trait Reducer<Item> {
    /// What a thread carries.
    type Accumulator: Pod;

    /// The accumulator of no items.
    fn identity(&self) -> Self::Accumulator;

    /// Takes in the item at `index`, which is above all indices taken in so far.
    fn fold(&self, total: Self::Accumulator, index: usize, item: &mut Item) -> Self::Accumulator;

    /// Takes in `N` neighbouring items.
    #[inline(always)]
    fn fold_packet<const N: usize>(
        &self,
        mut total: Self::Accumulator,
        first: usize,
        items: &mut [Item; N],
    ) -> Self::Accumulator {
        unroll!(N, |i| total = self.fold(total, first + i, &mut items[i]));
        total
    }

    /// Joins two accumulators, which may come in either order.
    fn combine(&self, a: Self::Accumulator, b: Self::Accumulator) -> Self::Accumulator;

    /// Joins those of a warp's first `count` lanes. The first lane gets `Some`.
    ///
    /// # Safety
    /// All the warp's lanes must come to it.
    #[inline(always)]
    unsafe fn combine_warp(&self, count: u32, own: Self::Accumulator) -> Option<Self::Accumulator> {
        // SAFETY: the caller's condition.
        unsafe {
            warp::reduce_first(
                count,
                own,
                #[inline(always)]
                |a, b| self.combine(a, b),
            )
        }
    }

    /// Joins those of a block's threads. The first thread gets `Some`.
    ///
    /// # Safety
    /// All the block's threads must come to it by one way.
    #[inline(always)]
    unsafe fn combine_block(&self, own: Self::Accumulator) -> Option<Self::Accumulator> {
        // SAFETY: the caller's condition.
        unsafe { combine_by_warps(self, own) }
    }
}

/// The usual way to combine a block's accumulators.
///
/// # Safety
/// As for [`Reducer::combine_block`].
#[inline(always)]
pub unsafe fn combine_by_warps<Item, R: Reducer<Item> + ?Sized>(
    reducer: &R,
    own: R::Accumulator,
) -> Option<R::Accumulator> {
    // SAFETY: the caller's condition.
    unsafe {
        block::reduce_with::<_, true>(
            own,
            #[inline(always)]
            |count, own| reducer.combine_warp(count, own),
        )
    }
}

struct Folding<'a, R, A>(&'a R, A);

impl<Item, R: Reducer<Item>> Visitor<Item> for Folding<'_, R, R::Accumulator> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, first: usize, items: &mut [Item; N]) {
        self.1 = self.0.fold_packet(self.1, first, items);
    }
}

/// Reduces this block's share of the items, when `blocks` share them. The first thread gets `Some`.
///
/// # Safety
/// All the block's threads must call it. The arrays must hold `len` elements, and those that are
/// updated must overlap no other.
#[inline(always)]
pub unsafe fn reduce_in_block<const W: usize, O: Operands, R: Reducer<O::Item>>(
    len: usize,
    operands: O,
    blocks: usize,
    reducer: &R,
) -> Option<R::Accumulator> {
    let mut folding = Folding(reducer, reducer.identity());
    // SAFETY: the caller's condition.
    unsafe {
        walk::<W, { REDUCTION.packets_in_flight }, O>(len, operands, blocks, &mut folding);
        reducer.combine_block(folding.1)
    }
}

/// Whether this block is the last of `blocks` to get here. If so, it can read what the others'
/// first threads wrote before this call, and what their other threads wrote before a barrier.
///
/// # Safety
/// All threads of those blocks must call it once, with the launch's workspace.
#[inline_on_a_gpu]
pub unsafe fn is_last_block(scratch: *mut u64, blocks: usize) -> bool {
    let mut is_last = false;
    if block::thread_rank() == 0 {
        // SAFETY: the counter is only used atomically.
        unsafe {
            is_last = arch::take_ticket(scratch) == blocks as u64 - 1;
            if is_last {
                atomic::store(scratch, 0);
            }
        }
    }
    arch::aligned_barrier_count(is_last) != 0
}

/// Reduces all the items. One thread of the launch gets `Some`.
///
/// # Safety
/// As for [`reduce_in_block`], for all the launch's threads, and `scratch` must be a workspace.
#[inline(always)]
pub unsafe fn reduce<const W: usize, O: Operands, R: Reducer<O::Item>>(
    len: usize,
    operands: O,
    scratch: *mut u64,
    reducer: &R,
) -> Option<R::Accumulator> {
    const {
        let (size, align) = (size_of::<R::Accumulator>(), align_of::<R::Accumulator>());
        assert!(size > 0 && size <= 256 && align <= 16, "an accumulator takes from 1 to 256 bytes");
    }
    // Blocks that the workspace has no room for leave the work to the others.
    let blocks = grid::block_count().min(REDUCTION.bytes_for_partials / size_of::<R::Accumulator>());
    if grid::block_rank() >= blocks {
        return None;
    }
    // SAFETY: each block writes its own partial, and `is_last_block` orders the reads after that.
    unsafe {
        let partial = reduce_in_block::<W, O, R>(len, operands, blocks, reducer);
        if blocks == 1 {
            return partial;
        }
        let partials = scratch.add(SCRATCH_PARTIALS).cast::<R::Accumulator>();
        if let Some(partial) = partial {
            global::write(partials, grid::block_rank(), partial);
        }
        if !is_last_block(scratch, blocks) {
            return None;
        }
        let mut total = reducer.identity();
        for block in block::stride(blocks) {
            total = reducer.combine(total, global::read(partials, block));
        }
        reducer.combine_block(total)
    }
}

#[derive(Clone, Copy)]
struct MapReduce<A, C, F>(A, C, F);

impl<Item, A: Pod, C: Fn(A, A) -> A, F: Fn(usize, usize, &mut Item) -> A> Reducer<Item> for MapReduce<A, C, F> {
    type Accumulator = A;

    #[inline(always)]
    fn identity(&self) -> A {
        self.0
    }

    #[inline(always)]
    fn fold(&self, total: A, index: usize, item: &mut Item) -> A {
        self.1(total, self.2(index, 0, item))
    }

    #[inline(always)]
    fn fold_packet<const N: usize>(&self, mut total: A, first: usize, items: &mut [Item; N]) -> A {
        unroll!(N, |offset| total = self.1(total, self.2(first, offset, &mut items[offset])));
        total
    }

    #[inline(always)]
    fn combine(&self, a: A, b: A) -> A {
        self.1(a, b)
    }
}

/// The reducer that combines `value(first, offset, item)` over the items of such operands.
#[inline(always)]
pub fn map_reducer<O: Operands, A: Pod>(
    _: O,
    identity: A,
    combine: impl Fn(A, A) -> A + Copy,
    value: impl Fn(usize, usize, &mut O::Item) -> A + Copy,
) -> impl Reducer<O::Item, Accumulator = A> + Copy {
    MapReduce(identity, combine, value)
}
