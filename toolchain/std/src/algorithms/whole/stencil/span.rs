//! One axis of a tile: which places each step works on, and where the cell that stands for each place lies.

use alloc::vec::Vec;
use core::hint::assert_unchecked;
use core::ops::Range;
use core::slice;

use crate::algorithms::stencil::general::{Axis, Condition, MOST_RADIUS};

/// Where cells are kept.
#[derive(Clone, Copy)]
pub(super) enum Home {
    Field,
    /// The last few slices of each step, within the tile.
    Ring,
}

/// Where the cells of one step are kept.
#[derive(Clone, Copy)]
pub(super) struct Level<T> {
    pub array: *const T,
    pub home: Home,
    /// Its slices lie so many cells further round the ring than their marks say.
    pub turn: usize,
    /// The cells in the ring, or else zero.
    pub round: usize,
}

impl<T> Level<T> {
    pub fn field(array: *const T) -> Self {
        Self { array, home: Home::Field, turn: 0, round: 0 }
    }

    /// The start of one row of one slice.
    #[inline(always)]
    pub fn line(&self, slice: &Mark, row: &Mark) -> *const T {
        let turned = slice.offset(self.home).wrapping_add(self.turn);
        self.array.wrapping_add(turned.min(turned.wrapping_sub(self.round))).wrapping_add(row.offset(self.home))
    }
}

/// One place along an axis, which may be beyond a side.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    offsets: [usize; 2],
    /// The cell that stands for it.
    pub index: usize,
    /// It is beyond an insulated side.
    pub is_missing: bool,
    pub is_held: bool,
    /// Whether it gains from the lower side, and from the upper.
    pub gains: [bool; 2],
}

impl Mark {
    #[inline(always)]
    pub fn offset(&self, home: Home) -> usize {
        self.offsets[home as usize]
    }
}

/// A place, and all that a rule can reach from it.
#[repr(transparent)]
pub(super) struct Around([Mark; 2 * MOST_RADIUS + 1]);

impl Around {
    #[inline(always)]
    pub fn at(&self, distance: isize) -> &Mark {
        &self.0[MOST_RADIUS.wrapping_add_signed(distance)]
    }

    #[inline(always)]
    pub fn own(&self) -> &Mark {
        self.at(0)
    }
}

/// Neighbouring columns that are all treated alike.
pub(super) struct Run {
    pub cols: Range<isize>,
    /// The first.
    pub around: Around,
}

/// The part of a run that one step works on.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    /// The run's first cell.
    pub around: &'a Around,
    /// How many of the run's cells come before the piece.
    pub skipped: usize,
    /// Where it starts in the step's line.
    pub first: usize,
    pub len: usize,
    /// Where each of its loops starts and ends. The first `count` cover it.
    stretches: [[usize; 2]; 3],
    count: usize,
}

impl Piece<'_> {
    /// Calls `visit` with the number of each of its cells, and with some twice.
    #[inline(always)]
    pub fn each(&self, mut visit: impl FnMut(usize)) {
        // SAFETY: there are so many stretches, and at least one, and none is empty. Knowing that, LLVM finds a rule's
        // rows once for all of them. If it also knew that they are at most three, it would copy the loop for each.
        unsafe {
            assert_unchecked(self.count > 0);
            for &[first, end] in slice::from_raw_parts(self.stretches.as_ptr(), self.count) {
                assert_unchecked(first < end);
                for nth in first..end {
                    visit(nth);
                }
            }
        }
    }
}

impl Run {
    /// `vector` cells fill a cache line, and one starts at column 0.
    fn within(&self, cols: &Range<isize>, vector: usize) -> Option<Piece<'_>> {
        let (first, end) = (self.cols.start.max(cols.start), self.cols.end.min(cols.end));
        let len = usize::try_from(end - first).ok().filter(|&len| len > 0)?;
        let (mut stretches, mut count) = ([[0, len]; 3], 1);
        if len >= vector {
            // A vector that straddles two lines takes twice as long, and single cells far longer. So the loop takes
            // whole lines, and each ragged end is one vector that overlaps them.
            let head = (-first).rem_euclid(vector as isize) as usize;
            let tail = (len - head) % vector;
            let parts = [(head, [0, vector]), (len - head - tail, [head, len - tail]), (tail, [len - vector, len])];
            count = 0;
            for (_, stretch) in parts.into_iter().filter(|&(cells, _)| cells > 0) {
                (stretches[count], count) = (stretch, count + 1);
            }
        }
        let (skipped, first) = ((first - self.cols.start) as usize, (first - cols.start) as usize);
        Some(Piece { around: &self.around, skipped, first, len, stretches, count })
    }
}

/// Those of all a tile's steps.
pub(super) struct Pieces<'a> {
    all: Vec<Piece<'a>>,
    /// Where each step's start, and then its held ones.
    starts: Vec<usize>,
}

impl<'a> Pieces<'a> {
    pub fn of(runs: &'a [Run], vector: usize, cols_of_steps: impl ExactSizeIterator<Item = Range<isize>>) -> Self {
        let (mut all, mut starts) = (Vec::with_capacity(cols_of_steps.len() * runs.len()), alloc::vec![0]);
        for cols in cols_of_steps {
            for is_held in [false, true] {
                let alike = runs.iter().filter(|run| run.around.own().is_held == is_held);
                all.extend(alike.filter_map(|run| run.within(&cols, vector)));
                starts.push(all.len());
            }
        }
        Self { all, starts }
    }

    /// Those that the rule works on, and those that are held.
    pub fn of_step(&self, nth: usize) -> [&[Piece<'a>]; 2] {
        [2 * nth, 2 * nth + 1].map(|kind| &self.all[self.starts[kind]..self.starts[kind + 1]])
    }
}

pub(super) struct Span<'a, T> {
    axis: &'a Axis<T>,
    /// The cells that the tile writes.
    own: Range<isize>,
    /// How far the rule reads the stepped field along this axis.
    radius: usize,
    /// The tile goes along this axis, and so never has both its ends at once.
    sweeps: bool,
    /// Whether the halo goes on round a periodic axis, with places of its own.
    is_unrolled: bool,
    /// The places that the first step works on.
    pub widest: Range<isize>,
    /// How many of them a ring holds.
    pub ring_len: usize,
    pub ring_stride: usize,
}

impl<'a, T> Span<'a, T> {
    pub fn new(axis: &'a Axis<T>, own: Range<usize>, radius: usize, steps: usize, sweeps: bool) -> Self {
        let is_unrolled = axis.ends[0].condition == Condition::Periodic && (sweeps || own.len() < axis.len);
        let own = own.start as isize..own.end as isize;
        let mut span = Self { axis, own, radius, sweeps, is_unrolled, widest: 0..0, ring_len: 0, ring_stride: 1 };
        span.widest = span.places(steps - 1);
        span.ring_len = span.widest.len();
        span
    }

    /// What a step must work on, with `steps_after` it in the pass.
    pub fn places(&self, steps_after: usize) -> Range<isize> {
        let halo = (steps_after * self.radius) as isize;
        let (first, end) = (self.own.start - halo, self.own.end + halo);
        if self.is_unrolled { first..end } else { first.max(0)..end.min(self.axis.len as isize) }
    }

    fn mark(&self, place: isize) -> Mark {
        let Axis { len, stride, ends, .. } = self.axis;
        let (lower, upper) = (ends[0].condition, ends[1].condition);
        let index = match lower {
            Condition::Periodic if place as usize >= *len => place.rem_euclid(*len as isize) as usize,
            _ => self.axis.inside(place),
        };
        let slot = (if self.is_unrolled { place } else { index as isize } - self.widest.start) as usize;
        let slot = if self.sweeps { slot % self.ring_len } else { slot };
        let is_insulated = |end| matches!(end, Condition::Insulated | Condition::Gaining);
        Mark {
            offsets: [index * stride, slot.wrapping_mul(self.ring_stride)],
            index,
            is_missing: place < 0 && is_insulated(lower) || place >= *len as isize && is_insulated(upper),
            is_held: lower == Condition::Held && index < self.radius
                || upper == Condition::Held && index + self.radius >= *len,
            gains: [lower == Condition::Gaining && index == 0, upper == Condition::Gaining && index + 1 == *len],
        }
    }

    /// For the slices or the rows.
    pub fn table(&self) -> Table {
        let places = self.widest.start - MOST_RADIUS as isize..self.widest.end + MOST_RADIUS as isize;
        Table { first: self.widest.start, marks: places.map(|place| self.mark(place)).collect() }
    }

    /// For the columns. A cell that is within `reach` of a side is a run of its own, unless it is held.
    pub fn runs(&self, reach: usize) -> Vec<Run> {
        let (mut runs, mut first, len) = (Vec::new(), self.widest.start, self.axis.len);
        while first < self.widest.end {
            let around = Around(core::array::from_fn(|nth| self.mark(first + nth as isize - MOST_RADIUS as isize)));
            let &Mark { index, is_held, .. } = around.own();
            let count = match is_held {
                true if self.axis.ends[0].condition == Condition::Held && index < self.radius => self.radius - index,
                true => len - index,
                false if index < reach => 1,
                false => (len - index).saturating_sub(reach).max(1),
            };
            let end = self.widest.end.min(first + count as isize);
            runs.push(Run { cols: first..end, around });
            first = end;
        }
        runs
    }
}

/// The marks of a span, and those around it.
pub(super) struct Table {
    first: isize,
    marks: Vec<Mark>,
}

impl Table {
    #[inline(always)]
    pub fn around(&self, place: isize) -> &Around {
        let marks = &self.marks[(place - self.first) as usize..][..2 * MOST_RADIUS + 1];
        // SAFETY: an `Around` is just so many marks.
        unsafe { &*marks.as_ptr().cast() }
    }
}
