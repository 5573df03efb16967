//! One step per pass, at the speed of memory. Each thread walks a packet through some slices, and keeps what it will
//! need again. The columns that make no whole, aligned packet are walked singly.

use core::ops::Range;

use super::borders::Borders;
use super::fields::{Fields, Source};
use super::job::Job;
use super::patch::{Patch, part, reach};
use super::place::Place;
use super::sides::Sides;
use super::{Arrays, Context};
use crate::algorithms::stencil::neighbours::Reading;
use crate::algorithms::tuning::WALK;
use crate::arch::{SPECIALISES, opaque, opaque_word, overlap_divisions};
use crate::{Pod, global, grid, unroll};

/// The walks through some of the columns. In 3D, neighbouring threads form a *band* of some packets in some rows, so
/// that a block's cache holds the rows around each.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Walks {
    first_col: usize,
    end_col: usize,
    band_packets: usize,
    band_rows: usize,
    bands_across: usize,
    bands_down: usize,
    /// The slices in each walk.
    chunk: usize,
    /// How many there are, with those that pad the bands.
    pub count: usize,
}

impl Walks {
    /// The walks of single columns, and those of packets of `width`. Each goes through `chunk` slices.
    pub fn of<T>(job: &Job<T>, rank: usize, width: usize, chunk: usize) -> [Self; 2] {
        let [slices, rows, cols] = &job.axes;
        let split = if job.is_aligned == 0 && width > 1 { 0 } else { cols.len / width * width };
        [(split..cols.len, 1), (0..split, width)].map(|(cols, width): (Range<usize>, usize)| {
            let packets = cols.len() / width;
            let band_packets = if rank == 3 { packets.min(WALK.band_packets) } else { packets }.max(1);
            let band_rows = rows.len.min(WALK.band_rows);
            let (bands_across, bands_down) = (packets.div_ceil(band_packets), rows.len.div_ceil(band_rows));
            let chunks = (slices.cut.end - slices.cut.first).div_ceil(chunk);
            let count = band_packets * band_rows * bands_across * bands_down * chunks;
            // So that the next kind starts with a block.
            let count = count.next_multiple_of(WALK.threads as usize);
            Self {
                first_col: cols.start,
                end_col: cols.end,
                band_packets,
                band_rows,
                bands_across,
                bands_down,
                chunk,
                count,
            }
        })
    }

    /// A walk's first slice, counted from the pass's, and its row and column.
    #[inline(always)]
    fn start(&self, rank: usize, width: usize, walk: usize) -> [usize; 3] {
        let divide = |count: usize, by: usize| (count / by.max(1), count % by.max(1));
        let (mut line, mut packet) = if rank == 1 { (0, walk) } else { divide(walk, self.band_packets) };
        let mut row = 0;
        if rank == 3 {
            let (band, row_in_band) = divide(line, self.band_rows);
            let (band, across) = divide(band, self.bands_across);
            let (chunk, down) = divide(band, self.bands_down);
            (line, row, packet) = (chunk, down * self.band_rows + row_in_band, across * self.band_packets + packet);
        }
        [line * self.chunk, row, self.first_col + packet * width]
    }
}

/// Takes one step, with a thread for each walk: a grid-stride loop would cost a fifth of the registers. It has an
/// `EARLIER` field if the rule reads a cell's previous value.
///
/// # Safety
/// The arrays and the fields must be as `job` describes them, and only as [`Arrays`] allows may they overlap. The job's
/// walks must be its own, for packets of `C`.
#[inline(always)]
pub unsafe fn walk<N: Reading<Item = T>, T: Pod, F: Fields, const C: usize, const EARLIER: bool>(
    arrays: Arrays<T>,
    fields: F,
    job: &Job<T>,
    step: u64,
    rule: impl Fn(N, F::Values, Context<T>) -> T,
) {
    overlap_divisions();
    let ([singles, packets], task) = (&job.walks, grid::thread_rank());
    // SAFETY: the caller's condition.
    unsafe {
        // The single columns are slower, so they start first.
        if const { C > 1 } && task < singles.count {
            take::<N, T, F, 1, EARLIER>(arrays, fields, job, (singles, task), step, &rule);
        } else if task < singles.count + packets.count {
            take::<N, T, F, C, EARLIER>(arrays, fields, job, (packets, task - singles.count), step, &rule);
        }
    }
}

#[inline(always)]
unsafe fn take<N: Reading<Item = T>, T: Pod, F: Fields, const C: usize, const EARLIER: bool>(
    arrays: Arrays<T>,
    fields: F,
    job: &Job<T>,
    (walks, walk): (&Walks, usize),
    step: u64,
    rule: &impl Fn(N, F::Values, Context<T>) -> T,
) {
    let (rank, [slices, rows, _]) = (N::DIMENSIONS, &job.axes);
    let [first, row, col] = walks.start(rank, C, walk);
    let first = if rank == 1 { 0 } else { slices.cut.first + first };
    let end = if rank == 1 { 1 } else { slices.cut.end.min(first + walks.chunk) };
    if (first >= end) | (row >= rows.len) | (col >= walks.end_col) {
        return;
    }
    let reach = reach(rank, N::RADIUS.max(F::RADIUS));
    let (state, earlier) = ((Source::<N>::whole(arrays.input), ()), Source::<T>::whole(arrays.earlier_input));
    let mut place = Place::<T, 1, 1, C>::new(job, [first as isize - 1, row as isize, col as isize], reach, false);
    let (mut cells, mut values, mut before) = (<(Source<N>, ())>::zeroed(), F::zeroed(), Patch::zeroed());
    let (borders, mut insulated) = (Borders::<N, 1, 1, C, true>::new(&place), place.in_slice_of(&place));
    borders.insulate(&mut insulated);
    let (sides, [mut before_it, mut after_it]) = (Sides::of(&borders), borders.room[0]);
    let ahead = WALK.prefetch_slices;
    // SAFETY: the caller's condition. Walks write different cells, and each reads its earlier ones first.
    unsafe {
        state.load::<T, { part::LASTING }, 1, 1, C>(&mut cells, &insulated);
        fields.load::<T, { part::LASTING }, 1, 1, C>(&mut values, &place);
        let mut left = (end - first) as i32;
        let mut is_last = core::convert::identity(
            #[inline(always)]
            || {
                left -= 1;
                (before_it, after_it) = (opaque_word(before_it + 1), opaque_word(after_it - 1));
                place.move_on(reach[0], after_it);
                if const { N::DIMENSIONS > 1 } {
                    let is_read = left.min(after_it - reach[0] as i32) >= ahead as i32;
                    let later = opaque(place.first + ahead * slices.stride);
                    state.prefetch(is_read, later + N::RADIUS * slices.stride);
                    fields.prefetch(is_read, later + F::RADIUS * slices.stride);
                    if const { EARLIER } {
                        (earlier, ()).prefetch(is_read, later);
                    }
                }
                state.load::<T, { part::FRESH }, 1, 1, C>(&mut cells, &insulated.in_slice_of(&place));
                fields.load::<T, { part::FRESH }, 1, 1, C>(&mut values, &place);
                if const { EARLIER } {
                    before.load::<T, { part::FRESH }>(earlier, &place);
                }
                let later = advance::<N, T, F, C>(
                    (&cells.0, &values),
                    &before,
                    &place,
                    (sides, [before_it, after_it]),
                    step,
                    rule,
                );
                global::write_packet(arrays.output, place.first, later);
                left == 0
            },
        );
        // In a longer turn, the compiler works out once what two slices share of their fields, such as a face.
        while !(is_last()
            || const { SPECIALISES && F::RADIUS > 0 && C > 1 && N::DIMENSIONS > 1 } && (is_last() || is_last()))
        {
        }
    }
}

/// The thread's packet, a step later. `room` is that before and after its slice.
#[inline(always)]
fn advance<N: Reading<Item = T>, T: Pod, F: Fields, const C: usize>(
    (state, fields): (&Patch<N, 1, 1, C>, &F::Patches<1, 1, C>),
    before: &Patch<T, 1, 1, C>,
    place: &Place<T, 1, 1, C>,
    (sides, room): (Sides, [i32; 2]),
    step: u64,
    rule: &impl Fn(N, F::Values, Context<T>) -> T,
) -> [T; C] {
    let (mut later, sides) = ([T::zeroed(); C], sides.afresh());
    let borders = Borders::<N, 1, 1, C, true> { job: place.job, room: sides.room(room) };
    unroll!(C, |col| {
        let at = [0, 0, col as isize];
        let context = place.context(at, before.get(at), step);
        let (old, new) = (state.get(at), rule(borders.around(state, at), F::values(fields, at), context));
        later[col] = if sides.holds(col) { old } else { new };
    });
    if sides.gains() | (N::DIMENSIONS > 1) & (room[0].min(room[1]) < N::RADIUS as i32) {
        let borders = Borders::<N, 1, 1, C, true> { room: sides.afresh().room(room), ..borders };
        unroll!(C, |col| {
            let at = [0, 0, col as isize];
            later[col] = borders.settle(at, state.get(at), later[col]);
        });
    }
    later
}
