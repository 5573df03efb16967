//! The grid-stride loop of the tuned kernels: 128-bit packets, several loads in flight.

use super::tuning::packets_loaded_together;
use super::{Extent, Operands};
use crate::arch::{self, opaque};
use crate::array::own_indices;
use crate::{Index, block, grid, unroll};

/// What a thread does with the items that fall to it.
pub trait Visitor<Item> {
    /// Takes the `N` items from index `first`. A thread meets its items in rising order.
    fn visit<const N: usize>(&mut self, first: usize, items: &mut [Item; N]);
}

/// Shares `len` items among the threads of the first `blocks` blocks, in packets of `W`, each thread
/// taking `DEPTH` packets at a time. It loads as many of them as its registers hold before it uses any.
///
/// Which thread gets which item does not depend on the arrays' alignment, so neither does a sum.
///
/// # Safety
/// The arrays must hold `len` elements, and those that are updated must overlap no other.
#[inline(always)]
pub unsafe fn walk<const W: usize, const DEPTH: usize, O: Operands>(
    len: usize,
    operands: O,
    blocks: usize,
    visitor: &mut impl Visitor<O::Item>,
) {
    let row = block::thread_count() as usize * W;
    let first = grid::block_rank() * row * DEPTH + block::thread_rank() as usize * W;
    let together = const { packets_loaded_together(size_of::<[O::Item; W]>()) };
    // SAFETY: the caller's condition.
    unsafe { walk_share::<W, DEPTH, O>(Share { first, row, teams: blocks, end: len }, operands, together, visitor) }
}

/// One thread's packets below `end`. Its team takes a tile of some rows, and then passes over the other teams' tiles.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Share {
    pub first: usize,
    pub row: usize,
    pub teams: usize,
    pub end: usize,
}

/// Visits a share of the items, `DEPTH` packets at a time, with `together` of them in flight.
///
/// # Safety
/// The items must exist and be this thread's alone, and its packets must start at multiples of `W`.
#[inline(always)]
pub unsafe fn walk_share<const W: usize, const DEPTH: usize, O: Operands>(
    Share { mut first, row, teams, end: len }: Share,
    operands: O,
    together: usize,
    visitor: &mut impl Visitor<O::Item>,
) {
    // SAFETY: every index is checked against `len`, belongs to this thread alone, and is a multiple
    // of `W` where a whole packet is moved.
    unsafe {
        let mut whole_tiles = core::convert::identity(
            #[inline(always)]
            |aligned: bool| {
                while first + (DEPTH - 1) * row + W <= len {
                    let mut packets = [operands.load::<W>(first, aligned); DEPTH];
                    unroll!(DEPTH - 1, |i| if i + 1 < together {
                        packets[i + 1] = operands.load(first + (i + 1) * row, aligned)
                    });
                    unroll!(DEPTH, |i| {
                        visitor.visit(first + i * row, &mut packets[i]);
                        operands.store(first + i * row, aligned, packets[i]);
                        if i + together < DEPTH {
                            packets[i + together] = operands.load(first + (i + together) * row, aligned);
                        }
                    });
                    // Otherwise LLVM keeps a running address for each load, and they crowd out the packets.
                    first = opaque(first + teams * row * DEPTH);
                }
            },
        );
        // In one loop for both, ptxas would not keep all the loads in flight.
        if const { !arch::SPECIALISES } {
            whole_tiles(operands.are_aligned::<W>())
        } else if operands.are_aligned::<W>() {
            whole_tiles(true)
        } else {
            whole_tiles(false)
        }
        // What is left of the last tile. It ends before this thread's `DEPTH`th packet does.
        while first < len {
            for index in first..len.min(first + W) {
                let mut item = operands.load::<1>(index, false);
                visitor.visit(index, &mut item);
                operands.store(index, false, item);
            }
            first += row;
        }
    }
}

struct Each<F>(F);

impl<Item, F: Fn(usize, usize, &mut Item)> Visitor<Item> for Each<F> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, first: usize, items: &mut [Item; N]) {
        unroll!(N, |offset| self.0(first, offset, &mut items[offset]));
    }
}

/// Calls `change(first, offset, item)` for the item at each index `first + offset` below `len`.
///
/// # Safety
/// The arrays must hold `len` elements, and those that are updated must overlap no other.
#[inline(always)]
pub unsafe fn map<const W: usize, O: Operands>(len: usize, operands: O, change: impl Fn(usize, usize, &mut O::Item)) {
    // SAFETY: the caller's condition.
    unsafe { walk::<W, 1, O>(len, operands, grid::block_count(), &mut Each(change)) }
}

/// Calls `change(index, item)` for each index of the extent, with a grid-stride loop along each axis.
///
/// It is for a function that reads whole arrays. Neighbouring threads take neighbouring items, and a block takes a
/// tile, so that such reads coalesce and share the cache as a plain kernel's do.
///
/// # Safety
/// As for [`map`].
#[inline(always)]
pub unsafe fn map_singly<const N: usize, O: Operands>(
    extent: &Extent,
    operands: O,
    change: impl Fn(Index<N>, &mut O::Item),
) {
    const { assert!(N >= 1 && N <= 3, "an `Index` has one, two or three dimensions") };
    let visit = core::convert::identity(
        #[inline(always)]
        |index: [usize; N]| {
            let mut at = 0;
            unroll!(N, |axis| at = at * extent.sizes[axis] + index[axis]);
            // SAFETY: the index is inside the extent, and belongs to this thread alone.
            unsafe {
                let mut item = operands.load::<1>(at, false);
                change(Index(index), &mut item[0]);
                operands.store(at, false, item);
            }
        },
    );
    let (mut index, mut is_inside) = ([0; N], true);
    if extent.is_covered == 1 {
        // The usual case has no loop and no 64-bit products, which would cost a short function a tenth of its time.
        unroll!(N, |axis| {
            let along = N - 1 - axis;
            index[axis] = (arch::block_idx()[along] * arch::block_dim()[along] + arch::thread_idx()[along]) as usize;
            is_inside &= (index[axis] as u32) < extent.sizes[axis] as u32;
        });
        if is_inside {
            visit(index);
        }
        return;
    }
    for own in own_indices(core::array::from_fn::<_, N, _>(|axis| extent.sizes[axis])) {
        // As in `walk`.
        unroll!(N, |axis| index[axis] = opaque(own[axis]));
        visit(index);
    }
}
