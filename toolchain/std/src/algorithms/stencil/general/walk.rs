//! One step per pass, at the speed of memory. Each thread walks a packet through some slices, and keeps what it will
//! need again. The columns that make no whole, aligned packet are walked singly.

use core::ops::Range;

use super::borders::Borders;
use super::fields::{Fields, Source};
use super::job::Job;
use super::patch::{Patch, part, reach};
use super::place::Place;
use super::{Arrays, Context};
use crate::algorithms::stencil::neighbours::Reading;
use crate::algorithms::tuning::WALK;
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

/// Takes one step, under any launch. It has an `EARLIER` field if the rule reads a cell's previous value.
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
    let [singles, packets] = &job.walks;
    // The single columns are slower, so they start first.
    for task in grid::stride(singles.count + packets.count) {
        // SAFETY: the caller's condition.
        unsafe {
            if const { C > 1 } && task < singles.count {
                take::<N, T, F, 1, EARLIER>(arrays, fields, job, (singles, task), step, &rule);
            } else {
                take::<N, T, F, C, EARLIER>(arrays, fields, job, (packets, task - singles.count), step, &rule);
            }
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
    let (all, earlier) = ((Source::<N>::whole(arrays.input), fields), Source::<T>::whole(arrays.earlier_input));
    let mut place = Place::<T, 1, 1, C>::new(job, [first as isize - 1, row as isize, col as isize], reach);
    let (mut patches, mut before) = (<(Source<N>, F)>::zeroed(), Patch::zeroed());
    // SAFETY: the caller's condition. Walks write different cells, and each reads its earlier ones first.
    unsafe {
        all.load::<T, { part::LASTING }, 1, 1, C>(&mut patches, &place);
        for slice in first..end {
            place.move_to(slice as isize, reach);
            all.load::<T, { part::FRESH }, 1, 1, C>(&mut patches, &place);
            if const { EARLIER } {
                before.load::<T, { part::FRESH }>(earlier, &place);
            }
            let index = place.line(0, 0) + col;
            if const { N::DIMENSIONS > 1 } {
                let (later, ahead) = (slice + WALK.prefetch_slices, index + WALK.prefetch_slices * slices.stride);
                let is_read = (later < end) & (later + reach[0] < slices.len);
                (all.0, ()).prefetch(is_read, ahead + N::RADIUS * slices.stride);
                fields.prefetch(is_read, ahead + F::RADIUS * slices.stride);
                if const { EARLIER } {
                    (earlier, ()).prefetch(is_read, ahead);
                }
            }
            global::write_packet(
                arrays.output,
                index,
                advance::<N, T, F, C>(&mut patches, &before, &place, step, rule),
            );
        }
    }
}

/// The thread's packet, a step later.
#[inline(always)]
fn advance<N: Reading<Item = T>, T: Pod, F: Fields, const C: usize>(
    (state, fields): &mut (Patch<N, 1, 1, C>, F::Patches<1, 1, C>),
    before: &Patch<T, 1, 1, C>,
    place: &Place<T, 1, 1, C>,
    step: u64,
    rule: &impl Fn(N, F::Values, Context<T>) -> T,
) -> [T; C] {
    let (borders, mut later) = (Borders::<N, 1, 1, C, true>::new(place), [T::zeroed(); C]);
    borders.insulate(state);
    unroll!(C, |col| {
        let at = [0, 0, col as isize];
        let context = Context { previous: before.get(at), step, place: place.position(at) };
        later[col] = rule(borders.around(state, at), F::values(fields, at), context);
    });
    if borders.may_settle() {
        unroll!(C, |col| {
            let at = [0, 0, col as isize];
            later[col] = borders.settle(at, state.get(at), later[col]);
        });
    }
    later
}
