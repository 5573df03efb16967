//! Takes a tile through all the steps of a pass, in one sweep over its slices.
//!
//! Each step trails the one before by the rule's radius, and keeps only the slices that the next will read, in a ring.
//! The first reads the field, and the last writes it. A tile works out its own halo, so tiles never wait.

use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::slice;

use super::line::{Level, Line};
use super::span::{Around, Home, Piece, Pieces, Run, Span, Table};
use super::{Outline, rounds};
use crate::Pod;
use crate::algorithms::stencil::general::{Arrays, Job, gain};
use crate::arch::whole::{cores, share, vectorised};

pub(super) const CACHE_LINE: usize = 64;

pub(super) struct Pass<'a, T> {
    pub arrays: Arrays<T>,
    pub job: &'a Job<T>,
    /// The first step's number.
    pub step: u64,
    pub outline: Outline,
    /// The furthest that the rule reads in any field.
    pub reach: usize,
    #[allow(clippy::type_complexity, reason = "it is named once")]
    pub advance: &'a dyn Fn(&Line<'_, T>, &mut [MaybeUninit<T>]),
}

/// Where a tile's cells lie, whichever arrays they are in.
pub(super) struct Tile<'a, T> {
    steps: usize,
    spans: [Span<'a, T>; 3],
    slices: Table,
    rows: Table,
    runs: Vec<Run>,
}

impl<'a, T> Tile<'a, T> {
    pub fn new(pass: &Pass<'a, T>, own: [Range<usize>; 3], steps: usize) -> Self {
        let mut spans = [0, 1, 2].map(|nth| {
            let (axis, Range { start, end }) = (&pass.job.axes[nth], own[nth].clone());
            Span::new(axis, axis.cut.first + start..axis.cut.first + end, pass.outline.radii[nth], steps, nth == 0)
        });
        // With an odd number of cache lines in a row, the rows of a ring fall in different sets.
        let per_line = (CACHE_LINE / size_of::<T>()).max(1);
        spans[1].ring_stride = (spans[2].ring_len.div_ceil(per_line) | 1) * per_line;
        spans[0].ring_stride = spans[1].ring_len * spans[1].ring_stride;
        Self { steps, slices: spans[0].table(), rows: spans[1].table(), runs: spans[2].runs(pass.reach), spans }
    }
}

/// One step of a tile.
struct Step<'a, T> {
    places: [Range<isize>; 3],
    /// Its latest line.
    line: Line<'a, T>,
    /// Those of the columns that are held.
    held: &'a [Piece<'a>],
    /// The first column that it writes.
    later: Level<T>,
    /// Its lines need nothing but the rule, unless they are held.
    is_plain: bool,
}

impl<T: Pod> Pass<'_, T> {
    /// # Safety
    /// As for [`super::step`].
    #[inline(never)]
    pub unsafe fn run(&self) {
        let steps = self.job.steps as usize;
        if let Some(rounds) = self.outline.rounds(steps, cores()) {
            // SAFETY: the caller's condition.
            return unsafe { rounds::take(self, rounds) };
        }
        let tiles = self.outline.tiles(steps, cores());
        // SAFETY: tiles write different cells, and only a single step reads any of those, each its own.
        unsafe {
            share(tiles.count(), tiles.workers, &|claims| {
                let mut scratch = Vec::new();
                claims.for_each(|tile| self.sweep(&Tile::new(self, tiles.cells(tile), steps), &mut scratch));
            });
        }
    }

    pub unsafe fn sweep(&self, tile: &Tile<'_, T>, scratch: &mut Vec<T>) {
        let &Tile { steps, ref spans, ref slices, ref rows, ref runs } = tile;
        let pieces = Pieces::of(runs, (0..steps).rev().map(|steps_after| spans[2].places(steps_after)));
        let first = (slices.around(spans[0].widest.start), rows.around(spans[1].widest.start));
        let (mut plan, lag) = (self.plan(tile, &pieces, first, scratch), self.outline.radii[0] as isize);

        for front in spans[0].widest.start..plan[steps - 1].places[0].end + (steps as isize - 1) * lag {
            for (nth, step) in plan.iter_mut().enumerate() {
                let place = front - nth as isize * lag;
                if step.places[0].contains(&place) {
                    step.line.slice = slices.around(place);
                    for row in step.places[1].clone() {
                        step.line.row = rows.around(row);
                        // SAFETY: a step's places are within its ring, or are the tile's own. All that they reach is
                        // among the places of the step before, whose ring still has it.
                        unsafe { self.take_line(step, scratch) };
                    }
                }
            }
        }
    }

    /// Finds room for the rings in the spare capacity of `scratch`.
    fn plan<'r>(
        &'r self,
        &Tile { steps, ref spans, .. }: &Tile<'_, T>,
        pieces: &'r Pieces<'r>,
        (slice, row): (&'r Around, &'r Around),
        scratch: &mut Vec<T>,
    ) -> Vec<Step<'r, T>> {
        let (job, Arrays { input, earlier_input, output, .. }) = (self.job, self.arrays);
        let room = spans[0].ring_len * spans[0].ring_stride + CACHE_LINE;
        scratch.reserve(((steps - 1) * room).max(spans[2].ring_len));
        let (mut previous, mut state) = ((earlier_input, Home::Field), (input, Home::Field));
        let gains = job.axes.iter().any(|axis| axis.gains());
        let steps = (0..steps).map(|nth| {
            let (places, is_last) = (spans.each_ref().map(|span| span.places(steps - 1 - nth)), nth + 1 == steps);
            let ([moving, held], in_ring) = (pieces.of_step(nth), (places[2].start - spans[2].widest.start) as usize);
            // A store that straddles two cache lines takes twice as long.
            let ring = scratch.as_mut_ptr().wrapping_add(nth * room).cast_const();
            let longest = moving.iter().max_by_key(|piece| piece.len).map_or(0, |piece| piece.first);
            let ring = ring
                .wrapping_add(ring.wrapping_add(in_ring + longest).addr().wrapping_neg() % CACHE_LINE / size_of::<T>());
            let later = match is_last {
                true => (output.wrapping_offset(places[2].start).cast_const(), Home::Field),
                false => (ring.wrapping_add(in_ring), Home::Ring),
            };
            let line =
                Line { job, slice, row, pieces: moving, state, previous, step: self.step.wrapping_add(nth as u64) };
            (previous, state) = (state, (ring, Home::Ring));
            Step { places, line, held, later, is_plain: !gains && (!is_last || earlier_input.is_null()) }
        });
        steps.collect()
    }

    #[inline(always)]
    unsafe fn take_line(&self, step: &Step<'_, T>, scratch: &mut Vec<T>) {
        let (Step { line, later: (array, home), .. }, len) = (step, step.places[2].len());
        let (slice, row) = (line.slice.own(), line.row.own());
        let later = array.wrapping_add(slice.offset(*home) + row.offset(*home)).cast_mut();
        // SAFETY: the caller's condition is that the line is ready to be taken.
        unsafe {
            step.held.iter().for_each(|piece| hold(line, piece, later));
            match step.is_plain & !slice.is_held & !row.is_held {
                true => (self.advance)(line, slice::from_raw_parts_mut(later.cast(), len)),
                false => self.take_unusual_line(step, later, scratch),
            }
        }
    }

    #[inline(never)]
    unsafe fn take_unusual_line(&self, step: &Step<'_, T>, later: *mut T, scratch: &mut Vec<T>) {
        let (Arrays { output, earlier_output, .. }, mut line, len) = (self.arrays, step.line, step.places[2].len());
        // SAFETY: as for `take_line`.
        unsafe {
            if let (Home::Field, false) = (step.later.1, earlier_output.is_null()) {
                let earlier = earlier_output.offset(later.offset_from(output));
                line.pieces.iter().chain(step.held).for_each(|piece| hold(&line, piece, earlier));
            }
            if line.slice.own().is_held | line.row.own().is_held {
                return line.pieces.iter().for_each(|piece| hold(&line, piece, later));
            }
            if line.previous.0 == output.cast_const() {
                // The loop is told that it reads nothing of what it writes.
                scratch.as_mut_ptr().copy_from_nonoverlapping(later, len);
                line.previous.0 = scratch.as_ptr().wrapping_offset(output.offset_from(later));
            }
            (self.advance)(&line, slice::from_raw_parts_mut(later.cast(), len));
            line.pieces.iter().for_each(|piece| self.add_gains(&line, piece, later));
        }
    }

    /// `later` is the line's first cell, here and in `hold`.
    unsafe fn add_gains(&self, line: &Line<'_, T>, piece: &Piece<'_>, later: *mut T) {
        let (old, new) = (line.center(piece), later.wrapping_add(piece.first));
        for (axis, around) in self.job.axes.iter().zip([line.slice, line.row, piece.around]) {
            for (side, _) in axis.ends.iter().zip(around.own().gains).filter(|(_, gains)| *gains) {
                vectorised(
                    #[inline(always)]
                    || {
                        for nth in 0..piece.len {
                            // SAFETY: these are the piece's cells, which the rule has written.
                            unsafe { gain(side, &*old.add(nth), &mut *new.add(nth)) }
                        }
                    },
                );
            }
        }
    }
}

#[inline(always)]
unsafe fn hold<T: Pod>(line: &Line<'_, T>, piece: &Piece<'_>, later: *mut T) {
    // SAFETY: these are the piece's cells.
    unsafe {
        match (line.center(piece), later.add(piece.first), piece.len) {
            // Most are at the end of a line, and a call would take longer.
            (old, new, 1) => new.write(*old),
            (old, new, len) => new.copy_from_nonoverlapping(old, len),
        }
    }
}
