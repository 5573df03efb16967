//! Moves a thread's `W` columns between memory and registers.
//!
//! Loads wrap around at every boundary. Where the field is not periodic, no rule reads what wrapped.

use super::pass::{Pass, next, wrap};
use crate::{Pod, global, unroll};

/// Whether every row of both fields starts on a packet's boundary.
#[inline(always)]
pub(super) fn rows_are_aligned<T, const W: usize>(input: *const T, output: *mut T, pass: &Pass) -> bool {
    let is_aligned = global::is_aligned::<T, W>;
    let has_one_row = pass.slices == 1 && pass.rows == 1;
    is_aligned(input) & is_aligned(output) & (has_one_row | is_aligned(input.wrapping_add(pass.pitch)))
}

/// `W` neighbouring columns.
#[derive(Clone, Copy)]
pub(super) struct Columns<const W: usize> {
    /// The first of them, wrapped into the field.
    pub first: usize,
    /// Whether they can move as one packet.
    pub whole: bool,
}

impl<const W: usize> Columns<W> {
    #[inline(always)]
    pub fn new(first: isize, cols: usize, rows_are_aligned: bool) -> Self {
        let first = wrap(first, cols);
        Self { first, whole: rows_are_aligned & first.is_multiple_of(W) & (first + W <= cols) }
    }

    /// # Safety
    /// `row` must be the index at which a row of `cols` cells starts.
    #[inline(always)]
    pub unsafe fn load<T: Pod>(self, field: *const T, row: usize, cols: usize) -> [T; W] {
        // SAFETY: every column is below `cols`, and a whole packet is aligned.
        unsafe {
            if self.whole {
                return global::read_packet(field, row + self.first);
            }
            let (mut cells, mut col) = ([T::zeroed(); W], self.first);
            unroll!(W, |i| {
                cells[i] = global::read(field, row + col);
                col = next(col, cols);
            });
            cells
        }
    }

    /// Writes the columns that come before the row's end.
    ///
    /// # Safety
    /// As for `load`, and no other thread may write these cells.
    #[inline(always)]
    pub unsafe fn store<T: Pod>(self, field: *mut T, row: usize, cols: usize, cells: [T; W]) {
        // SAFETY: as in `load`.
        unsafe {
            if self.whole {
                return global::write_packet(field, row + self.first, cells);
            }
            unroll!(W, |i| if self.first + i < cols {
                global::write(field, row + self.first + i, cells[i]);
            });
        }
    }
}
