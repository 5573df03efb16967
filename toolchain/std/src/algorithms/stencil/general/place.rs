//! Where a thread's patch lies in the field.

use super::job::{Job, MOST_RADIUS};
use super::patch::Padded;
use crate::unroll;

/// It works out more than any one rule needs, and the compiler drops the rest.
pub struct Place<'a, T, const S: usize, const R: usize, const C: usize> {
    pub(super) job: &'a Job<T>,
    /// The patch's first cell, which may be outside the field.
    pub(super) origin: [isize; 3],
    /// The slices and the rows that stand for the patch's, and for those around it.
    slices: Padded<usize, S, MOST_RADIUS>,
    rows: Padded<usize, R, MOST_RADIUS>,
    cols: [usize; C],
}

impl<'a, T, const S: usize, const R: usize, const C: usize> Place<'a, T, S, R, C> {
    /// `reach` is how far around the patch anything is read, along each axis.
    #[inline(always)]
    pub(super) fn new(job: &'a Job<T>, origin: [isize; 3], reach: [usize; 3]) -> Self {
        let mut place = Self { job, origin, slices: Padded::filled(0), rows: Padded::filled(0), cols: [0; C] };
        place.move_to(origin[0], reach);
        if reach[1] > 0 {
            place.rows.set_each(
                reach[1],
                #[inline(always)]
                |row| job.axes[1].inside(origin[1] + row),
            );
        }
        unroll!(C, |col| place.cols[col] = job.axes[2].inside(origin[2] + col as isize));
        place
    }

    /// The same patch from another slice on.
    #[inline(always)]
    pub(super) fn move_to(&mut self, first: isize, reach: [usize; 3]) {
        let slices = &self.job.axes[0];
        self.origin[0] = first;
        if reach[0] > 0 {
            self.slices.set_each(
                reach[0],
                #[inline(always)]
                |slice| slices.inside(first + slice),
            );
        }
    }

    /// The index in memory of column 0, in a slice and a row that are counted from the patch's first.
    #[inline]
    pub(super) fn line(&self, slice: isize, row: isize) -> usize {
        self.slices.get(slice) * self.job.axes[0].stride + self.rows.get(row) * self.job.axes[1].stride
    }

    /// Whether the patch's columns, and `margin` more on each side, can move as packets.
    #[inline(always)]
    pub(super) fn is_whole(&self, margin: usize) -> bool {
        let (first, len) = (self.origin[2], self.job.axes[2].len as isize);
        let is_inside = (first >= margin as isize) & (first + (C + margin) as isize <= len);
        ((self.job.is_aligned != 0) | (C == 1)) & is_inside & (first as usize).is_multiple_of(C)
    }

    /// Where one of the patch's cells lies in the whole field.
    #[inline]
    pub(super) fn position(&self, [slice, row, col]: [isize; 3]) -> [usize; 3] {
        let (slice, all) = (self.slices.get(slice) + self.job.first_slice, self.job.all_slices);
        [if slice < all { slice } else { slice - all }, self.rows.get(row), self.cols[col as usize]]
    }
}
