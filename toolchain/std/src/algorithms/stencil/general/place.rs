//! Where a thread's patch lies in the field.

use gridstride_macros::inline_on_a_gpu;

use super::Context;
use super::fields::Source;
use super::job::{Condition, Job, MOST_RADIUS};
use super::patch::Padded;
use crate::algorithms::stencil::neighbours::Reading;
use crate::arch::{advanced, opaque};
use crate::unroll;

/// It works out more than any one rule needs, and the compiler drops the rest.
pub struct Place<'a, T, const S: usize, const R: usize, const C: usize> {
    pub(super) job: &'a Job<T>,
    /// The patch's first cell, which may be outside the field.
    pub(super) origin: [isize; 3],
    /// That cell's index in memory, which then wraps.
    pub(super) first: usize,
    /// How far from it in memory lie the slices, rows and columns that stand for the patch's, and for those around it.
    slice_offsets: Padded<usize, S, MOST_RADIUS>,
    row_offsets: Padded<i32, R, MOST_RADIUS>,
    col_offsets: Padded<usize, C, MOST_RADIUS>,
    /// Whether whole packets stand for those before and after the patch's.
    has_packets_beside: [bool; 2],
    /// The slices, the rows and the columns that stand for the patch's own.
    slices: [usize; S],
    rows: [usize; R],
    cols: [usize; C],
    is_inner: bool,
}

impl<'a, T, const S: usize, const R: usize, const C: usize> Place<'a, T, S, R, C> {
    /// `reach` is how far around the patch anything is read, along each axis. If all that is known to be whole packets
    /// inside the field, the place `is_inner`, and takes a fraction of the instructions.
    #[inline_on_a_gpu]
    pub(super) fn new(job: &'a Job<T>, origin: [isize; 3], reach: [usize; 3], is_inner: bool) -> Self {
        let [slices, rows, cols] = &job.axes;
        // Otherwise LLVM works out an inner place's offsets ahead of the loop over tiles, and they crowd out the cells.
        let strides = [opaque(slices.stride), opaque(rows.stride)];
        let mut place = Self {
            job,
            origin,
            first: origin[2] as usize,
            slice_offsets: Padded::filled(0),
            row_offsets: Padded::filled(0),
            col_offsets: Padded::filled(0),
            has_packets_beside: [false; 2],
            slices: [0; S],
            rows: [0; R],
            cols: [0; C],
            is_inner,
        };
        if reach[0] > 0 {
            place.first = place.first.wrapping_add((origin[0] as usize).wrapping_mul(slices.stride));
            place.slice_offsets.set_each(
                reach[0],
                #[inline(always)]
                |slice| slices.offset(origin[0], slice, is_inner).wrapping_mul(strides[0]),
            );
            unroll!(S, |slice| place.slices[slice] = slices.inside(origin[0] + slice as isize));
        }
        if reach[1] > 0 {
            place.first = place.first.wrapping_add((origin[1] as usize).wrapping_mul(rows.stride));
            // Only a walk has one row, and it is in the field.
            place.row_offsets.set_each(
                reach[1],
                #[inline(always)]
                |row| rows.offset(origin[1], row, is_inner || R == 1 && row == 0).wrapping_mul(strides[1]) as i32,
            );
            unroll!(R, |row| place.rows[row] = rows.inside(origin[1] + row as isize));
        }
        let margin = reach[2].next_multiple_of(C);
        place.col_offsets.set_each(
            margin.min(MOST_RADIUS),
            #[inline(always)]
            |col| cols.offset(origin[2], col, is_inner),
        );
        let wraps = (cols.ends[0].condition == Condition::Periodic) & cols.len.is_multiple_of(C);
        let are_inside = [origin[2] >= margin as isize, origin[2] + (C + margin) as isize <= cols.len as isize];
        place.has_packets_beside = [wraps | are_inside[0], wraps | are_inside[1]];
        unroll!(C, |col| place.cols[col] = cols.inside(origin[2] + col as isize));
        place
    }

    /// Moves a patch of one slice on to the next, which has `room` more after it. Only those can then be read.
    #[inline_on_a_gpu]
    pub(super) fn move_on(&mut self, reach: usize, room: i32) {
        let slices = &self.job.axes[0];
        self.origin[0] += 1;
        self.slices[0] = self.origin[0] as usize;
        if reach > 0 {
            // Otherwise LLVM keeps a running address for each access, and they crowd out the cells.
            self.first = opaque(self.first.wrapping_add(slices.stride));
            self.slice_offsets.set(0, 0);
            // Near the end this is the slice's number, which need not be kept.
            let own = slices.len as isize - 1 - room as isize;
            unroll!(MOST_RADIUS, |nth| if nth < reach {
                let slice = nth as isize + 1;
                let offset = slices.offset(own, slice, slice as i32 <= room);
                self.slice_offsets.set(slice, offset.wrapping_mul(slices.stride));
            });
        }
    }

    /// The same place, in the slice of `other`.
    #[inline(always)]
    pub(super) fn in_slice_of(&self, other: &Self) -> Self {
        Self {
            origin: other.origin,
            first: other.first,
            slice_offsets: other.slice_offsets,
            slices: other.slices,
            ..*self
        }
    }

    /// If that is `wanted`, has the patch's first row stand for another.
    #[inline(always)]
    pub(super) fn fold_row_if(&mut self, wanted: bool, row: isize) {
        self.row_offsets.set(row, if wanted { 0 } else { self.row_offsets.get(row) });
    }

    /// If that is `wanted`, has the patch's own packet stand for each one that lies wholly beyond an `end` of the row.
    #[inline(always)]
    pub(super) fn fold_packets_if(&mut self, wanted: bool, end: usize) {
        self.has_packets_beside[end] |= wanted;
        unroll!(MOST_RADIUS / C, |nth| {
            let col = if end == 0 { -(((nth + 1) * C) as isize) } else { ((nth + 1) * C) as isize };
            let is_beyond = (self.origin[2] + col) as usize >= self.job.axes[2].len;
            self.col_offsets.set(col, if wanted & is_beyond { 0 } else { self.col_offsets.get(col) });
        });
    }

    /// How far from the patch's first column another lies.
    #[inline]
    pub(super) fn col_offset(&self, col: isize) -> usize {
        self.col_offsets.get(col)
    }

    /// The index of the patch's first column, in a slice and a row that are counted from the patch's first.
    #[inline]
    pub(super) fn index(&self, slice: isize, row: isize) -> usize {
        self.first.wrapping_add(self.slice_offsets.get(slice)).wrapping_add(self.row_offsets.get(row) as usize)
    }

    /// That cell of a source. Each term but the first is the same all along a walk.
    #[inline]
    pub(super) fn address<K: Reading>(&self, source: Source<K>, slice: isize, row: isize) -> *const K::Item {
        let Source { array, mask } = source;
        let in_slice = array.wrapping_add(self.first & mask).wrapping_add(self.slice_offsets.get(slice) & mask);
        if R == 1 && row == 0 { in_slice } else { advanced(in_slice, self.row_offsets.get(row) & mask as i32) }
    }

    /// Whether the patch's columns can move as packets.
    #[inline(always)]
    pub(super) fn is_whole(&self) -> bool {
        let (first, len) = (self.origin[2], self.job.axes[2].len as isize);
        let is_inside = (first >= 0) & (first + C as isize <= len);
        self.is_inner || ((self.job.is_aligned != 0) | (C == 1)) & is_inside & (first as usize).is_multiple_of(C)
    }

    /// Whether those beside them can too, given that they can.
    #[inline(always)]
    pub(super) fn has_packets_beside(&self) -> bool {
        self.is_inner || self.has_packets_beside[0] & self.has_packets_beside[1]
    }

    /// What a rule may ask of one of the patch's cells.
    #[inline]
    pub(super) fn context(&self, [slice, row, col]: [isize; 3], previous: T, step: u64) -> Context<T> {
        let place = [self.slices[slice as usize], self.rows[row as usize], self.cols[col as usize]];
        Context { previous, step, place, slab: self.job.slab }
    }
}
