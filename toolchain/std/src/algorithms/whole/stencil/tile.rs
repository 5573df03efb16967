//! Takes a tile through all the steps of a pass, in one sweep over its slices.
//!
//! Each step trails the one before by the rule's radius, and keeps only the slices that the next will read, in a ring.
//! The first reads the field, and the last writes it. A tile works out its own halo, so tiles never wait.

use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::{ptr, slice};

use super::line::Line;
use super::span::{Around, Home, Level, Piece, Pieces, Run, Span, Table};
use super::{Outline, rounds};
use crate::algorithms::stencil::general::{Arrays, Job, gain};
use crate::arch::whole::{cores, share, vectorised};
use crate::{Pod, arch};

pub(super) const CACHE_LINE: usize = 64;

fn per_cache_line<T>() -> usize {
    (CACHE_LINE / size_of::<T>()).max(1)
}

pub(super) struct Pass<'a, T> {
    pub arrays: Arrays<T>,
    pub job: &'a Job<T>,
    /// The first step's number.
    pub step: u64,
    pub outline: Outline,
    /// The furthest that the rule reads in any field.
    pub reach: usize,
    pub advance: Loop<'a, T>,
    /// How many values each cell has prepared, and what writes those of a line.
    pub prepare: (usize, Loop<'a, T>),
}

type Loop<'a, T> = &'a dyn Fn(&Line<'_, T>, &mut [MaybeUninit<T>]);

/// Where a tile's cells lie, whichever arrays they are in.
pub(super) struct Tile<'a, T> {
    steps: usize,
    spans: [Span<'a, T>; 3],
    slices: Table,
    rows: Table,
    runs: Vec<Run>,
}

impl<'a, T: Pod> Tile<'a, T> {
    pub fn new(pass: &Pass<'a, T>, own: [Range<usize>; 3], steps: usize) -> Self {
        let mut spans = [0, 1, 2].map(|nth| {
            let (axis, Range { start, end }) = (&pass.job.axes[nth], own[nth].clone());
            Span::new(axis, axis.cut.first + start..axis.cut.first + end, pass.outline.radii[nth], steps, nth == 0)
        });
        spans[0].ring_len = pass.outline.ring_slices(steps.div_ceil(pass.rings()));
        // With an odd number of cache lines in a row, the rows of a ring fall in different sets.
        let per_line = per_cache_line::<T>();
        spans[1].ring_stride = (spans[2].ring_len.div_ceil(per_line) | 1) * per_line;
        spans[0].ring_stride = spans[1].ring_len * spans[1].ring_stride;
        Self { steps, slices: spans[0].table(), rows: spans[1].table(), runs: spans[2].runs(pass.reach), spans }
    }
}

/// A sweep's scratch memory. Column 0 would start a cache line in each row, as in a field.
struct Room<T> {
    rings: *mut T,
    /// The values that have been prepared for the last so many `slices`, with a row for each of their `kinds`.
    prepared: *mut T,
    slices: u32,
    kinds: usize,
}

impl<T: Pod> Room<T> {
    /// It lies in the spare capacity of `scratch`.
    fn new(pass: &Pass<'_, T>, &Tile { steps, ref spans, .. }: &Tile<'_, T>, scratch: &mut Vec<T>) -> Self {
        let (slices, kinds) = ((steps - 1) * pass.outline.radii[0] + pass.outline.batch(), pass.prepare.0);
        // A single step has no ring, but may need a line.
        let in_rings =
            if steps > 1 { pass.rings() * spans[0].ring_len * spans[0].ring_stride } else { spans[1].ring_stride };
        scratch.reserve(CACHE_LINE + in_rings + slices * kinds * spans[0].ring_stride);
        let misfit = scratch.as_ptr().wrapping_offset(-spans[2].widest.start).addr().wrapping_neg() % CACHE_LINE;
        let rings = scratch.as_mut_ptr().wrapping_add(misfit / size_of::<T>());
        Self { rings, prepared: rings.wrapping_add(in_rings), slices: slices as u32, kinds }
    }

    /// Those of a slice of one row, from `col` on.
    #[inline(always)]
    fn prepared(&self, spans: &[Span<'_, T>; 3], place: isize, col: isize) -> *mut [MaybeUninit<T>] {
        let (slot, skipped) =
            ((place - spans[0].widest.start) as u32 % self.slices, (col - spans[2].widest.start) as usize);
        let len = self.kinds * spans[0].ring_stride;
        ptr::slice_from_raw_parts_mut(self.prepared.wrapping_add(slot as usize * len + skipped).cast(), len - skipped)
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

    /// With an earlier field, the steps take two in turn.
    fn rings(&self) -> usize {
        if self.arrays.earlier_input.is_null() { 1 } else { 2 }
    }

    pub unsafe fn sweep(&self, tile: &Tile<'_, T>, scratch: &mut Vec<T>) {
        let &Tile { steps, ref spans, ref slices, ref rows, ref runs } = tile;
        let cols_of_steps = (0..steps).rev().map(|steps_after| spans[2].places(steps_after));
        let (pieces, room) = (Pieces::of(runs, per_cache_line::<T>(), cols_of_steps), Room::new(self, tile, scratch));
        let first = (slices.around(spans[0].widest.start), rows.around(spans[1].widest.start));
        let (mut plan, lag, batch) = (
            self.plan(tile, &pieces, first, room.rings),
            self.outline.radii[0] as isize,
            self.outline.batch() as isize,
        );

        for front in
            (spans[0].widest.start..plan[steps - 1].places[0].end + (steps as isize - 1) * lag).step_by(batch as usize)
        {
            for (nth, step) in plan.iter_mut().enumerate() {
                let first = front - nth as isize * lag;
                for place in first.max(step.places[0].start)..(first + batch).min(step.places[0].end) {
                    self.expect(tile, place + nth as isize * lag, nth);
                    step.line.slice = slices.around(place);
                    for row in step.places[1].clone() {
                        step.line.row = rows.around(row);
                        // SAFETY: a step's places are within its ring, or are the tile's own. All that they reach is
                        // among the places of the step before, whose ring still has it.
                        unsafe {
                            if let (1.., prepare) = self.prepare {
                                let values = room.prepared(spans, place, step.places[2].start);
                                step.line.prepared = (values.cast(), spans[0].ring_stride);
                                if nth == 0 {
                                    prepare(&step.line, &mut *values);
                                }
                            }
                            self.take_line(step, scratch);
                        }
                    }
                }
            }
        }
    }

    /// Only a sweep's first and last steps wait for memory. So in 2D, each step asks the cache for its share of a row
    /// that the first will read, and of one that the last will write. `front` is where the first step is.
    #[inline(always)]
    fn expect(&self, &Tile { steps, ref spans, .. }: &Tile<'_, T>, front: isize, nth_step: usize) {
        let (batch, lag) = (self.outline.batch(), self.outline.radii[0]);
        // Rounds have their field in the cache.
        if batch > 1 && steps > 1 && steps == self.job.steps as usize {
            let share = spans[2].ring_len.div_ceil(steps);
            let cell = |slice: isize| {
                slice * self.job.axes[0].stride as isize + spans[2].widest.start + (nth_step * share) as isize
            };
            let [read, written] = [front + (batch + lag) as isize, front - ((steps - 1) * lag) as isize].map(cell);
            arch::expect(self.arrays.input.wrapping_offset(read).cast(), share * size_of::<T>());
            arch::expect(self.arrays.output.wrapping_offset(written).cast(), share * size_of::<T>());
        }
    }

    fn plan<'r>(
        &'r self,
        &Tile { steps, ref spans, .. }: &Tile<'_, T>,
        pieces: &'r Pieces<'r>,
        (slice, row): (&'r Around, &'r Around),
        rings: *const T,
    ) -> Vec<Step<'r, T>> {
        let (job, Arrays { input, earlier_input, output, .. }) = (self.job, self.arrays);
        let (ring_len, ring_stride, count) = (spans[0].ring_len, spans[0].ring_stride, self.rings());
        let (mut previous, mut state) = (Level::field(earlier_input), Level::field(input));
        let gains = job.axes.iter().any(|axis| axis.gains());
        let steps = (0..steps).map(|nth| {
            let (places, is_last) = (spans.each_ref().map(|span| span.places(steps - 1 - nth)), nth + 1 == steps);
            let ([moving, held], in_ring) = (pieces.of_step(nth), (places[2].start - spans[2].widest.start) as usize);
            // A slice replaces one that has just been read for the last time, and so is in the first cache.
            let back = nth / count * if count == 1 { self.outline.radii[0] + 1 } else { 1 };
            let (turn, round) = ((ring_len - back % ring_len) * ring_stride, ring_len * ring_stride);
            let ring = Level { array: rings.wrapping_add(nth % count * round), home: Home::Ring, turn, round };
            let later = match is_last {
                true => Level::field(output.wrapping_offset(places[2].start).cast_const()),
                false => Level { array: ring.array.wrapping_add(in_ring), ..ring },
            };
            let (step, prepared) = (self.step.wrapping_add(nth as u64), (ptr::null(), 0));
            let line = Line { job, slice, row, pieces: moving, state, previous, step, prepared };
            (previous, state) = (state, ring);
            Step { places, line, held, later, is_plain: !gains && (!is_last || earlier_input.is_null()) }
        });
        steps.collect()
    }

    #[inline(always)]
    unsafe fn take_line(&self, step: &Step<'_, T>, scratch: &mut Vec<T>) {
        let (line, len) = (&step.line, step.places[2].len());
        let (slice, row) = (line.slice.own(), line.row.own());
        let later = step.later.line(slice, row).cast_mut();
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
            if let (Home::Field, false) = (step.later.home, earlier_output.is_null()) {
                let earlier = earlier_output.offset(later.offset_from(output));
                line.pieces.iter().chain(step.held).for_each(|piece| hold(&line, piece, earlier));
            }
            if line.slice.own().is_held | line.row.own().is_held {
                return line.pieces.iter().for_each(|piece| hold(&line, piece, later));
            }
            if line.previous.array == output.cast_const() {
                // The loop is told that it reads nothing of what it writes.
                scratch.as_mut_ptr().copy_from_nonoverlapping(later, len);
                line.previous.array = scratch.as_ptr().wrapping_offset(output.offset_from(later));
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
