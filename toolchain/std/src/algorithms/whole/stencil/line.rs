//! The loop that applies a rule along one line of cells.

use core::mem::MaybeUninit;

use super::span::{Around, Home, Piece};
use crate::Pod;
use crate::algorithms::stencil::general::{Context, Fields, Job, Source};
use crate::algorithms::stencil::neighbours::Reading;

/// Read-only fields, which a loop reads where they lie.
pub trait Rows: Fields {
    /// What the rule reads at the `nth` cell of a piece, given how far into a field lie its first cell's neighbours.
    ///
    /// # Safety
    /// Those cells must be in the fields.
    unsafe fn read(self, offset: impl Fn(isize, isize, isize) -> usize + Copy, nth: usize) -> Self::Values;
}

impl Rows for () {
    #[inline(always)]
    unsafe fn read(self, _: impl Fn(isize, isize, isize) -> usize + Copy, _: usize) {}
}

impl<K: Reading, Rest: Rows> Rows for (Source<K>, Rest) {
    #[inline(always)]
    unsafe fn read(self, offset: impl Fn(isize, isize, isize) -> usize + Copy, nth: usize) -> Self::Values {
        let (Source { array, mask }, rest) = self;
        // SAFETY: the caller's condition.
        unsafe {
            let own = K::read(
                #[inline(always)]
                |slice, row, col| *array.add(offset(slice, row, col) & mask).add(nth),
            );
            (own, rest.read(offset, nth))
        }
    }
}

/// An array of cells, and which offsets apply to it.
pub(super) type Level<T> = (*const T, Home);

/// One line of one step.
#[derive(Clone, Copy)]
pub(super) struct Line<'a, T> {
    pub job: &'a Job<T>,
    pub slice: &'a Around,
    pub row: &'a Around,
    /// Those that are not held.
    pub pieces: &'a [Piece<'a>],
    pub state: Level<T>,
    pub previous: Level<T>,
    pub step: u64,
}

impl<T: Pod> Line<'_, T> {
    /// How far into an array lies a neighbour of a piece's first cell.
    #[inline(always)]
    fn offset(&self, home: Home, piece: &Piece<'_>, [slice, row, col]: [isize; 3]) -> usize {
        let [slice, row, col] = [self.slice.at(slice), self.row.at(row), piece.around.at(col)];
        slice.offset(home).wrapping_add(row.offset(home)).wrapping_add(col.offset(home)).wrapping_add(piece.skipped)
    }

    /// A piece's first cell, as it was.
    #[inline(always)]
    pub fn center(&self, piece: &Piece<'_>) -> *const T {
        self.state.0.wrapping_add(self.offset(self.state.1, piece, [0; 3]))
    }

    /// Writes the cells that are not held. In a piece, each neighbour is a row of its own, so one loop serves every side.
    ///
    /// # Safety
    /// `later` must be the line's cells, and all that the rule reads must have been written.
    #[inline(always)]
    pub unsafe fn advance<N: Reading<Item = T>, F: Rows, const EARLIER: bool>(
        &self,
        fields: F,
        rule: &impl Fn(N, F::Values, Context<T>) -> T,
        later: &mut [MaybeUninit<T>],
    ) {
        let ((state, home), (previous, previous_home)) = (self.state, self.previous);
        for piece in self.pieces {
            let center = self.center(piece);
            let previous = previous.wrapping_add(self.offset(previous_home, piece, [0; 3]));
            for nth in 0..piece.len {
                // SAFETY: the caller's condition.
                unsafe {
                    let cells = N::read(
                        #[inline(always)]
                        |slice, row, col| {
                            let is_missing = (slice != 0) & self.slice.at(slice).is_missing
                                | (row != 0) & self.row.at(row).is_missing
                                | (col != 0) & piece.around.at(col).is_missing;
                            let neighbour = state.wrapping_add(self.offset(home, piece, [slice, row, col]));
                            *core::hint::select_unpredictable(is_missing, center, neighbour).add(nth)
                        },
                    );
                    let values = fields.read(
                        #[inline(always)]
                        |slice, row, col| self.offset(Home::Field, piece, [slice, row, col]),
                        nth,
                    );
                    let context = Context {
                        previous: if EARLIER { *previous.add(nth) } else { T::zeroed() },
                        step: self.step,
                        place: [
                            self.slice.own().index,
                            self.row.own().index,
                            piece.around.own().index + piece.skipped + nth,
                        ],
                        slab: self.job.slab,
                    };
                    later.get_unchecked_mut(piece.first + nth).write(rule(cells, values, context));
                }
            }
        }
    }
}
