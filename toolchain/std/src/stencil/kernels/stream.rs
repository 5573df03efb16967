//! One thread's way through memory in a sweep: which cells of each slice it reads, and which it writes.

use core::ops::Range;

use super::memory::{Columns, opaque_pointer};
use super::pass::{Edge, Ends, Pass, wrap};
use super::patch::{Edges, Patch};
use super::tuning::Tile;
use crate::arch::{opaque, prefetch_if};
use crate::warp::WARP_SIZE;
use crate::{Pod, block, unroll};

pub(super) struct Stream<'a, T, const W: usize, const R: usize> {
    pass: &'a Pass,
    /// One for each slice to read: the tile's own, and `DEPTH` more at each end.
    pub turns: Range<i32>,
    /// The next turn whose slice lies past the field's last, and so is its first.
    pub wraps_at: i32,
    /// Whether to ask the cache for later slices.
    pub prefetches: bool,
    /// This thread's first cell in the next slices to read and to write.
    source: *const T,
    target: *mut T,
    /// How far each of its rows is from the first. Rows wrap around, so it may be backwards.
    rows: [usize; R],
    columns: Columns<W>,
    /// Whether any cell of the field depends on this thread's.
    is_needed: bool,
    /// Which of its rows are this thread's to write, as bits. Halo cells belong to another tile.
    own_rows: u32,
    /// The levels that are stepping the field's first and its last slice, as bits.
    end_levels: [u32; 2],
}

impl<'a, T: Pod, const W: usize, const R: usize> Stream<'a, T, W, R> {
    #[inline(always)]
    pub fn new<const WARPS: usize, const DEPTH: usize>(
        input: *const T,
        output: *mut T,
        pass: &'a Pass,
        tile: &Tile,
        aligned: bool,
    ) -> (Self, [Ends; 3]) {
        let (rank, lanes) = (block::thread_rank() as usize, WARP_SIZE as usize);
        let col = tile.col + (rank % lanes * W) as isize;
        let row = if WARPS == 1 { 0 } else { tile.row + (rank / lanes * R) as isize };
        let slice_len = pass.rows * pass.pitch;
        let columns = Columns::new(col, pass.cols, aligned);
        let start_of = |row: isize| if WARPS == 1 { 0 } else { wrap(row, pass.rows) * pass.pitch };
        let (mut rows, mut own_rows) = ([0; R], 0);
        unroll!(R, |i| {
            rows[i] = if i == 0 { 0 } else { opaque(start_of(row + i as isize).wrapping_sub(start_of(row))) };
            own_rows |= u32::from(tile.own_cols.contains(&col) && tile.own_rows.contains(&(row + i as isize))) << i;
        });
        // Turn 0 has this slice. Only a periodic field needs the turns before its first.
        let origin = tile.slices.start as isize - DEPTH as isize;
        let first_turn = if pass.edge == Edge::Periodic { 0 } else { (-origin).max(0) };
        let first_read = wrap(origin + first_turn, pass.slices);
        let first_written = origin + first_turn - DEPTH as isize;
        let cell_in = |slice: usize| slice.wrapping_mul(slice_len).wrapping_add(start_of(row) + columns.first);
        let stream = Self {
            pass,
            turns: first_turn as i32..if tile.slices.is_empty() { 0 } else { (tile.slices.len() + 2 * DEPTH) as i32 },
            wraps_at: first_turn as i32 + (pass.slices - first_read).min(Ends::FAR as usize) as i32,
            prefetches: true,
            source: input.wrapping_add(cell_in(first_read)),
            target: output.wrapping_add(cell_in(first_written as usize)),
            rows,
            columns,
            is_needed: col < (pass.cols + DEPTH) as isize && row < (pass.rows + DEPTH) as isize,
            own_rows,
            end_levels: [0; 2],
        };
        (stream, [pass.ends(origin, pass.slices), pass.ends(row, pass.rows), pass.ends(col, pass.cols)])
    }

    /// The levels that step the first slice, step the last, and change nothing in this turn, as bits.
    /// Comparing each level's slice with the ends would have the compiler keep a register for each.
    #[inline(always)]
    pub fn special_levels(&mut self, turn: i32, edges: Edges) -> [u32; 3] {
        let entering = opaque((turn - 1) as usize) as i32;
        let first = self.end_levels[0] << 1 | u32::from(edges.slices.first == entering);
        let last = self.end_levels[1] << 1 | u32::from(edges.slices.last == entering);
        self.end_levels = [first, last];
        // A pass of fewer steps than there are levels freezes the rest.
        let unused = u32::MAX << (self.pass.steps - 1) << 1;
        [first, last, if edges.insulated { unused } else { unused | first | last }]
    }

    /// Telling the compiler that a plain tile's packets are whole removes the other path.
    #[inline(always)]
    fn columns(&self, is_plain: bool) -> Columns<W> {
        Columns { whole: is_plain || self.columns.whole, ..self.columns }
    }

    /// Reads the slice of `turn`, and asks the cache for a later one. A plain read comes before `wraps_at`.
    #[inline(always)]
    pub unsafe fn read(&mut self, turn: i32, is_plain: bool, patch: &mut Patch<T, W, R>) {
        let (columns, slice_len) = (self.columns(is_plain), self.pass.rows * self.pass.pitch);
        if !is_plain && turn == self.wraps_at {
            self.source = self.source.wrapping_sub(self.pass.slices * slice_len);
            self.wraps_at = (self.pass.slices + turn as usize).min(Ends::FAR as usize) as i32;
        }
        if is_plain || turn < self.turns.end && self.is_needed {
            // SAFETY: slices and rows wrap into the field.
            unroll!(R, |i| patch.cells[i] = unsafe { columns.load(self.source, self.rows[i], self.pass.cols) });
        }
        let is_wanted = turn < self.turns.end.min(self.wraps_at) - self.pass.prefetch as i32;
        let later = self.source.wrapping_add(self.pass.prefetch * slice_len);
        if self.prefetches {
            // SAFETY: a slice before `wraps_at` is in the field.
            unroll!(R, |i| unsafe {
                prefetch_if(is_wanted & (is_plain | self.is_needed), later.wrapping_add(self.rows[i]))
            });
        }
        self.source = opaque_pointer(self.source.wrapping_add(slice_len));
    }

    /// Writes this turn's result if it is the tile's own.
    #[inline(always)]
    pub unsafe fn write(&mut self, turn: i32, first_own_turn: i32, is_plain: bool, patch: &Patch<T, W, R>) {
        let (columns, is_own_slice) = (self.columns(is_plain), (first_own_turn..self.turns.end).contains(&turn));
        // SAFETY: the tile's own slices are in the field, and no other thread owns these cells.
        unroll!(R, |i| unsafe {
            columns.store_if(is_own_slice & (self.own_rows >> i & 1 == 1), self.target, self.rows[i], patch.cells[i]);
        });
        self.target = opaque_pointer(self.target.wrapping_add(self.pass.rows * self.pass.pitch));
    }
}
