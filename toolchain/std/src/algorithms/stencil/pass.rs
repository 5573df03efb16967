//! What the host tells a stencil kernel about one pass over the field.

use super::tiling::Counts;

/// What happens at the field's edges.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Edge {
    /// The outermost cells keep their values.
    Fixed,
    /// A missing neighbour equals the cell itself.
    Insulated,
    /// The field wraps around.
    Periodic,
}

/// One pass. No size is zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pass {
    /// The field's size along its outermost axis.
    pub slices: usize,
    /// The rows in a slice.
    pub rows: usize,
    /// The cells in a row.
    pub cols: usize,
    /// The distance from one row to the next, in cells.
    pub pitch: usize,
    /// The first slice to write.
    pub first: usize,
    /// The slice after the last to write.
    pub end: usize,
    /// How many slices a block of a fused kernel writes in one sweep, below 2³⁰.
    pub chunk: usize,
    /// How many fewer the first chunk has.
    pub shortfall: usize,
    /// A fused kernel's tiles.
    pub counts: Counts,
    /// The warps in its block.
    pub warps: u32,
    /// How many slices ahead a fused kernel asks the cache for.
    pub prefetch: usize,
    /// How many steps to take.
    pub steps: u32,
    /// The boundary.
    pub edge: Edge,
}

/// Where the field's first and last cells lie along one axis, counted from a thread's own first.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub first: i32,
    pub last: i32,
}

impl Ends {
    /// Further than any thread reaches.
    pub const FAR: i32 = 3 << 29;
    pub const NONE: Self = Self { first: -Self::FAR, last: Self::FAR };

    /// Whether either end is among the `count` cells from `offset`.
    #[inline(always)]
    pub fn touch(self, offset: i32, count: usize) -> bool {
        let within = |end: i32| (end.wrapping_sub(offset) as u32) < count as u32;
        within(self.first) | within(self.last)
    }
}

impl Pass {
    /// The distance from one slice to the next, in cells.
    #[inline(always)]
    pub(super) fn slice_len(&self) -> usize {
        self.rows * self.pitch
    }

    /// The ends of an axis of `len` cells, counted from cell `origin`.
    #[inline(always)]
    pub(super) fn ends(&self, origin: isize, len: usize) -> Ends {
        let offset = |cell: isize| (cell - origin).max(-Ends::FAR as isize).min(Ends::FAR as isize) as i32;
        match self.edge {
            Edge::Periodic => Ends::NONE,
            _ => Ends { first: offset(0), last: offset(len as isize - 1) },
        }
    }
}

/// The cell of a periodic axis that `index` stands for, which lies at most a tile outside.
///
/// A long division is a call, after which ptxas no longer knows that a warp's lanes are together.
#[inline(always)]
pub(super) fn wrap(index: isize, len: usize) -> usize {
    let within = |distance: isize| (distance as u32 % len.clamp(1, u32::MAX as usize) as u32) as usize;
    match index {
        _ if (index as usize) < len => index as usize,
        ..0 => len - 1 - within(!index),
        _ => within(index - len as isize),
    }
}

/// The cell after `index` on a periodic axis.
#[inline(always)]
pub(super) fn next(index: usize, len: usize) -> usize {
    if index + 1 == len { 0 } else { index + 1 }
}

/// The cell before `index` on a periodic axis.
#[inline(always)]
pub(super) fn previous(index: usize, len: usize) -> usize {
    if index == 0 { len - 1 } else { index - 1 }
}
