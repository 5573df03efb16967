//! One thread's way through memory in a sweep: which cells of each slice it reads, and which it writes.
//!
//! A tile's own slices depend on as many more at each end as the pass is deep. Turn 0 reads the first of all these, and
//! each turn writes the slice that was read `LEVELS` turns before, if that is one of the tile's own:
//!
//! ```text
//! turn      0   1   2   3   4   5   6       One stage of 2 levels, and a tile
//! reads     8   9  10  11  12  13  14       that owns slices 10 to 12.
//! writes    -   -   -   -  10  11  12
//! ```
//!
//! So two pointers do all the addressing, each moving on by a slice in each turn. Reads beyond the
//! field wrap around it. Where it is not periodic, no rule uses what they bring.

use core::ops::Range;

use gridstride_macros::inline_on_a_gpu;

use super::memory::{Columns, opaque_pointer};
use super::pass::{Edge, Ends, Pass, wrap};
use super::patch::Patch;
use super::tiling::Tile;
use crate::algorithms::tuning::Fused;
use crate::arch::{opaque, prefetch_if};
use crate::warp::WARP_SIZE;
use crate::{Pod, block, unroll};

/// A thread's `R` rows of `W` cells, which lie alike in every slice.
struct Footprint<const W: usize, const R: usize> {
    /// Its first row and column. In a halo they may be outside the field.
    row: isize,
    col: isize,
    /// The first cell's index in a slice, wrapped into the field.
    first_cell: usize,
    /// How far each row is from the first. Rows wrap around, so it may be backwards.
    row_offsets: [usize; R],
    columns: Columns<W>,
    /// The rows that are this thread's to write, a bit for each. Halo cells belong to another tile.
    own_rows: u32,
}

impl<const W: usize, const R: usize> Footprint<W, R> {
    /// In 3D, groups of `LANES` lie side by side along the columns, and are stacked along the rows. In 2D that is 0.
    #[inline(always)]
    fn of_this_thread<const LANES: usize>(pass: &Pass, tile: &Tile, aligned: bool) -> Self {
        let rank = block::thread_rank() as usize;
        let lanes = if LANES == 0 { WARP_SIZE as usize } else { LANES };
        let col = tile.col + (rank % lanes * W) as isize;
        // Saying that a 2D slice has only row 0 saves the registers for finding it.
        let row = if LANES == 0 { 0 } else { tile.row + (rank / lanes * R) as isize };
        let start_of = |row: isize| if LANES == 0 { 0 } else { wrap(row, pass.rows) * pass.pitch };
        let columns = Columns::new(col, pass.cols, aligned);
        let (mut row_offsets, mut own_rows) = ([0; R], 0);
        unroll!(R, |i| {
            if i > 0 {
                row_offsets[i] = opaque(start_of(row + i as isize).wrapping_sub(start_of(row)));
            }
            own_rows |= u32::from(tile.own_cols.contains(&col) && tile.own_rows.contains(&(row + i as isize))) << i;
        });
        Self { row, col, first_cell: start_of(row) + columns.first, row_offsets, columns, own_rows }
    }

    /// The first cell's index in the field. For a slice outside the field it must not be used.
    #[inline(always)]
    fn index_in(&self, slice: usize, pass: &Pass) -> usize {
        slice.wrapping_mul(pass.slice_len()).wrapping_add(self.first_cell)
    }

    /// Telling the compiler that a plain turn's packets are whole removes the other path.
    #[inline(always)]
    fn columns(&self, is_plain: bool) -> Columns<W> {
        Columns { whole: is_plain || self.columns.whole, ..self.columns }
    }
}

/// One of a block's warps, where each takes the slices through some of the pass's steps.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub nth: u32,
    pub count: u32,
}

impl Stage {
    pub const ONLY: Self = Self { nth: 0, count: 1 };

    #[inline(always)]
    pub fn is_first(self) -> bool {
        self.nth == 0
    }

    #[inline(always)]
    pub fn is_last(self) -> bool {
        self.nth + 1 == self.count
    }

    /// Those that the tile's own slices depend on. Only a periodic field needs any before its first slice.
    #[inline(always)]
    pub fn turns<const LEVELS: usize>(self, pass: &Pass, tile: &Tile) -> Range<i32> {
        let (depth, spoilt) = (self.count as usize * LEVELS, self.nth as usize * LEVELS);
        let outside = if pass.edge == Edge::Periodic { 0 } else { depth.saturating_sub(tile.slices.start) };
        spoilt.max(outside) as i32..(tile.slices.len() + 2 * depth - spoilt) as i32
    }
}

pub(super) struct Stream<'a, T, const W: usize, const R: usize, const LEVELS: usize> {
    pass: &'a Pass,
    footprint: Footprint<W, R>,
    /// The turns to take.
    pub turns: Range<i32>,
    /// The next turn whose slice lies past the field's last, and so is its first.
    pub wraps_at: i32,
    first_writing_turn: i32,
    /// Only the first stage reads memory.
    reads: bool,
    /// The footprint in the next slice to read.
    source: *const T,
    /// The footprint in the next slice to write.
    target: *mut T,
    /// Whether any cell of the field depends on this thread's.
    is_needed: bool,
}

impl<'a, T: Pod, const W: usize, const R: usize, const LEVELS: usize> Stream<'a, T, W, R, LEVELS> {
    /// Also gives the field's ends along each axis: in turns, and from the footprint's first row and column.
    #[inline_on_a_gpu]
    pub fn new<const LANES: usize>(
        input: *const T,
        output: *mut T,
        pass: &'a Pass,
        tile: &Tile,
        stage: Stage,
        aligned: bool,
    ) -> (Self, [Ends; 3]) {
        let mut footprint = Footprint::of_this_thread::<LANES>(pass, tile, aligned);
        footprint.own_rows *= u32::from(stage.is_last());
        let (row, col, depth) = (footprint.row, footprint.col, stage.count as usize * LEVELS);
        let (slice_of_turn_0, turns) = (tile.slices.start as isize - depth as isize, stage.turns::<LEVELS>(pass, tile));
        let first = slice_of_turn_0 + turns.start as isize;
        let first_read = wrap(first, pass.slices);
        let stream = Self {
            pass,
            wraps_at: turns.start + as_turns(pass.slices - first_read),
            turns,
            first_writing_turn: (depth + LEVELS) as i32,
            reads: stage.is_first(),
            source: input.wrapping_add(footprint.index_in(first_read, pass)),
            target: output.wrapping_add(footprint.index_in((first - LEVELS as isize) as usize, pass)),
            is_needed: col < (pass.cols + depth) as isize && row < (pass.rows + depth) as isize,
            footprint,
        };
        (stream, [pass.ends(slice_of_turn_0, pass.slices), pass.ends(row, pass.rows), pass.ends(col, pass.cols)])
    }

    /// Reads the slice of `turn`.
    ///
    /// # Safety
    /// It must be given each turn in order. A plain one must come before `wraps_at`, in a tile of whole packets.
    #[inline_on_a_gpu]
    pub unsafe fn read(&mut self, turn: i32, is_plain: bool, patch: &mut Patch<T, W, R>) {
        // SAFETY: the caller's condition.
        unsafe { self.read_or(turn, is_plain, &mut patch.cells, |_| {}) }
    }

    /// The same, but a later stage gets the slice from `elsewhere`.
    #[inline(always)]
    pub unsafe fn read_or(
        &mut self,
        turn: i32,
        is_plain: bool,
        cells: &mut [[T; W]; R],
        elsewhere: impl Fn(&mut [[T; W]; R]),
    ) {
        let (pass, columns) = (self.pass, self.footprint.columns(is_plain));
        if !is_plain && turn == self.wraps_at {
            self.source = self.source.wrapping_sub(pass.slices * pass.slice_len());
            self.wraps_at = as_turns(pass.slices + turn as usize);
        }
        if !self.reads {
            elsewhere(cells);
        } else if is_plain || turn < self.turns.end && self.is_needed {
            // SAFETY: slices and rows wrap into the field.
            unroll!(R, |i| cells[i] = unsafe { columns.load(self.source, self.footprint.row_offsets[i], pass.cols) });
        }
        if const { Fused::prefetches(R) } {
            self.prefetch_after(turn, is_plain);
        }
        self.source = opaque_pointer(self.source.wrapping_add(pass.slice_len()));
    }

    /// Asks the cache for a slice that a later turn will read.
    #[inline(always)]
    fn prefetch_after(&self, turn: i32, is_plain: bool) {
        let will_be_read = turn < self.turns.end.min(self.wraps_at) - self.pass.prefetch as i32;
        let later = self.source.wrapping_add(self.pass.prefetch * self.pass.slice_len());
        // SAFETY: a slice before `wraps_at` is in the field.
        unroll!(R, |i| unsafe {
            prefetch_if(
                will_be_read & self.reads & (is_plain | self.is_needed),
                later.wrapping_add(self.footprint.row_offsets[i]),
            )
        });
    }

    /// Writes what is the tile's own of this turn's result.
    ///
    /// # Safety
    /// As for [`Stream::read`].
    #[inline_on_a_gpu]
    pub unsafe fn write(&mut self, turn: i32, is_plain: bool, patch: &Patch<T, W, R>) {
        let Footprint { row_offsets, own_rows, .. } = self.footprint;
        let is_own_slice = (self.first_writing_turn..self.turns.end).contains(&turn);
        let (columns, target) = (self.footprint.columns(is_plain), self.target);
        let store_rows = core::convert::identity(
            #[inline(always)]
            |columns: Columns<W>| {
                // SAFETY: the tile's own slices are in the field, and no other thread owns these cells.
                unroll!(R, |i| unsafe {
                    columns.store_if(is_own_slice & (own_rows >> i & 1 == 1), target, row_offsets[i], patch.cells[i]);
                })
            },
        );
        // One test for all the rows. With a branch for each, LLVM puts each row's arithmetic between its stores.
        match columns.whole {
            true => store_rows(Columns { whole: true, ..columns }),
            false => store_rows(Columns { whole: false, ..columns }),
        }
        self.target = opaque_pointer(self.target.wrapping_add(self.pass.slice_len()));
    }
}

/// Turns are counted in 32 bits, so a count that no sweep reaches is cut short.
#[inline(always)]
fn as_turns(slices: usize) -> i32 {
    slices.min(Ends::FAR as usize) as i32
}
