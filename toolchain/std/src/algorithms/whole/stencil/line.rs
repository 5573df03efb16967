//! The loop that applies a rule along one line of cells.

use core::mem::MaybeUninit;

use super::span::{Around, Home, Level, Piece};
use crate::algorithms::stencil::general::{Context, Fields, Job, Source};
use crate::algorithms::stencil::neighbours::Reading;
use crate::{Pod, unroll};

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
    /// What the pass has prepared for the line's first cell, and how far apart the values of one cell lie.
    pub prepared: (*const T, usize),
}

impl<T: Pod> Line<'_, T> {
    /// A neighbour of a piece's first cell.
    #[inline(always)]
    fn neighbour(&self, level: &Level<T>, piece: &Piece<'_>, [slice, row, col]: [isize; 3]) -> *const T {
        let line = level.line(self.slice.at(slice), self.row.at(row));
        line.wrapping_add(piece.around.at(col).offset(level.home)).wrapping_add(piece.skipped)
    }

    /// A piece's first cell, as it was.
    #[inline(always)]
    pub fn center(&self, piece: &Piece<'_>) -> *const T {
        self.neighbour(&self.state, piece, [0; 3])
    }

    /// What a rule reads of the fields at the `nth` cell of a piece.
    #[inline(always)]
    unsafe fn values<F: Rows>(&self, fields: F, piece: &Piece<'_>, nth: usize) -> F::Values {
        // SAFETY: the caller's condition is that the cell is in the piece.
        unsafe {
            fields.read(
                #[inline(always)]
                |slice, row, col| {
                    let [slice, row, col] = [self.slice.at(slice), self.row.at(row), piece.around.at(col)];
                    let line = slice.offset(Home::Field).wrapping_add(row.offset(Home::Field));
                    line.wrapping_add(col.offset(Home::Field)).wrapping_add(piece.skipped)
                },
                nth,
            )
        }
    }

    /// Works out `K` values for each cell that is not held.
    ///
    /// # Safety
    /// `room` must be where `prepared` points, and reach the line's last value.
    #[inline(always)]
    pub unsafe fn prepare<F: Rows, const K: usize>(
        &self,
        fields: F,
        prepare: &impl Fn(F::Values) -> [T; K],
        room: &mut [MaybeUninit<T>],
    ) {
        for piece in self.pieces {
            piece.each(
                #[inline(always)]
                |nth| {
                    // SAFETY: the caller's condition.
                    unsafe {
                        let values = prepare(self.values(fields, piece, nth));
                        unroll!(K, |kind| {
                            room.get_unchecked_mut(kind * self.prepared.1 + piece.first + nth).write(values[kind]);
                        });
                    }
                },
            );
        }
    }

    /// Writes the cells that are not held. Each neighbouring line is a row of its own, so one loop serves every side.
    ///
    /// # Safety
    /// `later` must be the line's cells, and all that the rule reads must have been written.
    #[inline(always)]
    pub unsafe fn advance<N: Reading<Item = T>, F: Rows, const EARLIER: bool, const K: usize>(
        &self,
        fields: F,
        rule: &impl Fn(N, F::Values, [T; K], Context<T>) -> T,
        later: &mut [MaybeUninit<T>],
    ) {
        for piece in self.pieces {
            let (center, previous) = (self.center(piece), self.neighbour(&self.previous, piece, [0; 3]));
            let mut take = core::convert::identity(
                // SAFETY: the caller's condition.
                #[inline(always)]
                |nth: usize, is_inner: bool| unsafe {
                    let cells = N::read(
                        #[inline(always)]
                        |slice, row, col| {
                            let is_missing = (slice != 0) & self.slice.at(slice).is_missing
                                | (row != 0) & self.row.at(row).is_missing
                                | !is_inner & (col != 0) & piece.around.at(col).is_missing;
                            // Inner columns share a pointer, since a wide rule has more neighbours than a core has
                            // registers.
                            let neighbour = match is_inner {
                                true => self.neighbour(&self.state, piece, [slice, row, 0]).wrapping_offset(col),
                                false => self.neighbour(&self.state, piece, [slice, row, col]),
                            };
                            *core::hint::select_unpredictable(is_missing, center, neighbour).add(nth)
                        },
                    );
                    let (mut prepared, (values, apart)) = ([T::zeroed(); K], self.prepared);
                    unroll!(K, |kind| prepared[kind] = *values.add(kind * apart + piece.first + nth));
                    let [slice, row, col] = [self.slice.own(), self.row.own(), piece.around.own()];
                    let context = Context {
                        previous: if EARLIER { *previous.add(nth) } else { T::zeroed() },
                        step: self.step,
                        place: [slice.index, row.index, col.index + piece.skipped + nth],
                        slab: self.job.slab,
                    };
                    let new = rule(cells, self.values(fields, piece, nth), prepared, context);
                    later.get_unchecked_mut(piece.first + nth).write(new);
                },
            );
            // A cell near a side is a piece of its own.
            if piece.len == 1 {
                take(0, false);
            } else {
                piece.each(
                    #[inline(always)]
                    |nth| take(nth, true),
                );
            }
        }
    }
}
