//! What the host tells a general kernel about one pass.

use core::ops::Range;

use super::walk::Walks;

/// The furthest that a rule reaches.
pub const MOST_RADIUS: usize = 4;

/// What happens at one side of the field.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Condition {
    /// Cells that lack a neighbour keep their values.
    Held,
    /// A missing neighbour equals the cell itself.
    Insulated,
    /// The same, and the outermost cells then gain something.
    Gaining,
    /// A missing neighbour is its mirror image in the outermost cell.
    Mirrored,
    /// The field wraps around.
    Periodic,
}

impl Condition {
    /// A set of conditions has a bit for each.
    pub(super) const ANY: u8 = u8::MAX;

    #[inline(always)]
    pub(super) const fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// The cells that stand for those beyond an end. They lie close together, so each is the lowest and a byte. An array
/// that is indexed by a variable would be copied to local memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Beyond {
    lowest: usize,
    offsets: u32,
}

impl Beyond {
    /// From the nearest on.
    pub fn new(cells: [usize; MOST_RADIUS]) -> Self {
        let lowest = cells.into_iter().min().unwrap_or(0);
        Self { lowest, offsets: u32::from_le_bytes(cells.map(|cell| (cell - lowest) as u8)) }
    }
}

/// One end of an axis.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct End<T> {
    /// What lies beyond it.
    pub beyond: Beyond,
    /// Its condition.
    pub condition: Condition,
    /// A gaining cell `u` gains `rate * (ambient - u) + flux`.
    pub rate: T,
    /// See `rate`.
    pub ambient: T,
    /// See `rate`.
    pub flux: T,
}

/// The slices, the rows or the columns. An axis that the field lacks is periodic, with one cell.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Axis<T> {
    /// Its cells, at least one.
    pub len: usize,
    /// The distance between two of them in memory, in cells.
    pub stride: usize,
    /// The part that the pass writes.
    pub cut: Cut,
    /// The lower end and the upper.
    pub ends: [End<T>; 2],
}

impl<T> Axis<T> {
    /// Whether, as the rows, its offsets fit the 32 bits that they are kept in. A tile may start some way outside.
    pub fn has_short_offsets(&self) -> bool {
        self.len.saturating_add(64).saturating_mul(self.stride) <= i32::MAX as usize
    }

    /// Whether the cells at either end gain something.
    pub fn gains(&self) -> bool {
        self.ends.iter().any(|end| end.condition == Condition::Gaining)
    }

    /// The cell that `index` stands for. Further out than any result depends on, it is just some cell.
    #[inline]
    pub(crate) fn inside(&self, mut index: isize) -> usize {
        let (len, lower, upper) = (self.len as isize, self.ends[0].beyond, self.ends[1].beyond);
        if index as usize >= self.len {
            // A tile's halo is wider than the table.
            if self.ends[0].condition == Condition::Periodic {
                index += if index < 0 { len } else { -len };
            }
            if index as usize >= self.len {
                let (distance, lowest, offsets) = match index < 0 {
                    true => (-1 - index, lower.lowest, lower.offsets),
                    false => (index - len, upper.lowest, upper.offsets),
                };
                return lowest + (offsets >> (8 * (distance as usize).min(MOST_RADIUS - 1)) & 0xff) as usize;
            }
        }
        index as usize
    }

    /// How many cells from `origin` lies the one that stands for `origin + at`. Backwards, it wraps.
    #[inline(always)]
    pub(super) fn offset(&self, origin: isize, at: isize, is_inside: bool) -> usize {
        if is_inside { at as usize } else { self.inside(origin + at).wrapping_sub(origin as usize) }
    }
}

/// How the cells to write along one axis are shared among tiles.
///
/// A tile can apply a side's condition only at its own rim. So the first tile starts at the field's first cell, and the
/// last is moved back to end at its last:
///
/// ```text
/// field    ███████████████████████████████      █ written
/// tile 0   ████████████░░                       ░ halo
/// tile 1             ░░███████░░░░░
/// tile 2                    ░░████████████
///                             ^ split
/// ```
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Cut {
    /// The first cell to write.
    pub first: usize,
    /// The cell after the last.
    pub end: usize,
    /// Where the first tile starts.
    start: isize,
    /// From this cell on, the tile that was moved back writes.
    pub(super) split: usize,
    pub(super) halo: u32,
    /// The tiles before that one.
    regular: u32,
    /// All the tiles, or the largest `u32` if they are too many.
    pub tiles: u32,
}

impl Cut {
    /// For a kernel that has no tiles.
    pub fn untiled(cells: Range<usize>) -> Self {
        Self { first: cells.start, end: cells.end, ..Self::default() }
    }

    /// For tiles of `extent` cells, more than two halos.
    ///
    /// The axis of `len` cells must be as long as a halo if it is periodic, and else as two.
    pub fn tiled(cells: Range<usize>, len: usize, is_periodic: bool, extent: usize, halo: usize) -> Self {
        let (first, end) = (cells.start, cells.end);
        let start = if is_periodic || first >= halo { first as isize - halo as isize } else { 0 };
        let split = if is_periodic { end } else { (len + halo).saturating_sub(extent).max(halo).clamp(first, end) };
        let covered = split.saturating_sub((start + halo as isize) as usize);
        let regular = if split > first { covered.div_ceil(extent - 2 * halo).max(1) } else { 0 };
        let tiles = (regular + usize::from(split < end)).try_into().unwrap_or(u32::MAX);
        Self { first, end, start, split, halo: halo as u32, regular: regular as u32, tiles }
    }

    /// Where a tile starts, and the cells that it writes.
    #[inline(always)]
    pub(super) fn tile(&self, index: u32, len: usize, extent: usize) -> (isize, Range<isize>) {
        if index == self.regular {
            return (len as isize - extent as isize, self.split as isize..self.end as isize);
        }
        let (halo, extent) = (self.halo as isize, extent as isize);
        let origin = self.start + index as isize * (extent - 2 * halo);
        let first = if index == 0 { self.first as isize } else { origin + halo };
        (origin, first..(origin + extent - halo).min(self.split as isize))
    }
}

/// A rectangle of a plate's tiles that a pass leaves out. By default it is empty.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Hole {
    /// Its first tile's number.
    first: u32,
    /// It is so many runs of `run` tiles, with `gap` others between them.
    runs: u32,
    run: u32,
    gap: u32,
}

impl Hole {
    /// These rows and columns of tiles, of which a whole row has `across`.
    pub fn new(rows: Range<u32>, cols: Range<u32>, across: u32) -> Self {
        let (first, runs, run) = (rows.start * across + cols.start, rows.len() as u32, cols.len() as u32);
        match across - run {
            0 => Self { first, runs: 1, run: runs * run, gap: 1 },
            gap => Self { first, runs, run, gap },
        }
    }

    /// How many tiles it has.
    pub fn tiles(&self) -> u32 {
        self.runs * self.run
    }

    /// The number of the `nth` tile outside it.
    #[inline(always)]
    pub(super) fn tile_outside(&self, nth: u32) -> u32 {
        let passed = nth.checked_sub(self.first).map_or(0, |after| after / self.gap.max(1) + 1);
        nth + self.run * passed.min(self.runs)
    }
}

/// Where a field lies along the first axis of the whole one, around which it may wrap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Slab {
    /// The index there of its own index 0.
    pub first: usize,
    /// That axis's length.
    pub whole: usize,
}

/// One pass.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Job<T> {
    /// The slices, the rows and the columns.
    pub axes: [Axis<T>; 3],
    /// Where the field lies in the whole one.
    pub slab: Slab,
    /// For a single step: the walks of single columns, and those of packets.
    pub walks: [Walks; 2],
    /// The steps that have been taken since the clock was last moved on.
    pub steps_before: u64,
    /// How many steps to take.
    pub steps: u32,
    /// Whether every row of every array starts on a packet's boundary.
    pub is_aligned: u32,
    /// For several steps: how many tiles to take.
    pub tiles: u32,
    /// And those to leave out. Only a plain rule in 2D has any.
    pub hole: Hole,
}
