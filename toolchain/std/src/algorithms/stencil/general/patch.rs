//! The cells of one field that a thread keeps in registers, and their way to and from memory.

use core::ops::Range;

use gridstride_macros::inline_on_a_gpu;

use super::fields::Source;
use super::job::MOST_RADIUS;
use super::place::Place;
use crate::algorithms::stencil::neighbours::{Reading, at_most};
use crate::arch::{opaque, store_packet_if};
use crate::{Pod, global, unroll};

/// The most columns that a thread has.
pub const MOST_COLUMNS: usize = 16;

/// `N` things in a row, with `MARGIN` more before and after.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Padded<X, const N: usize, const MARGIN: usize>([X; MARGIN], [X; N], [X; MARGIN]);

impl<X: Copy, const N: usize, const MARGIN: usize> Padded<X, N, MARGIN> {
    #[inline(always)]
    pub(super) fn filled(value: X) -> Self {
        Self([value; MARGIN], [value; N], [value; MARGIN])
    }

    #[inline(always)]
    pub(super) fn get(&self, index: isize) -> X {
        // SAFETY: `repr(C)` puts the three arrays end to end.
        let all = unsafe { core::slice::from_raw_parts((&raw const *self).cast::<X>(), N + 2 * MARGIN) };
        all[MARGIN.wrapping_add_signed(index)]
    }

    #[inline(always)]
    pub(super) fn set(&mut self, index: isize, value: X) {
        // SAFETY: as in `get`.
        let all = unsafe { core::slice::from_raw_parts_mut((&raw mut *self).cast::<X>(), N + 2 * MARGIN) };
        all[MARGIN.wrapping_add_signed(index)] = value;
    }

    /// Sets the `N`, and `margin` more on each side.
    #[inline(always)]
    pub(super) fn set_each(&mut self, margin: usize, value: impl Fn(isize) -> X) {
        unroll!(N + 2 * MARGIN, |slot| if (MARGIN - margin..MARGIN + N + margin).contains(&slot) {
            self.set(slot as isize - MARGIN as isize, value(slot as isize - MARGIN as isize));
        });
    }
}

/// Which cells of a patch to read from memory. An enum cannot be a constant parameter.
pub(super) mod part {
    /// The thread's own.
    pub const OWN: u8 = 0;
    /// All that its rule reads.
    pub const ALL: u8 = 1;
    /// Those that a shift moves.
    pub const LASTING: u8 = 2;
    /// Those that it leaves stale.
    pub const FRESH: u8 = 3;
}

/// Some lines of a patch, each as its slice and its row.
struct Lines {
    count: usize,
    each: [[i8; 2]; 64],
}

/// A thread's own cells, and the ring of those that `K` reaches from them. A *line* is one row of one slice.
///
/// Every index is a constant once the loops are unrolled, so the cells are registers, and unused ones take none.
pub struct Patch<K: Reading, const S: usize, const R: usize, const C: usize>(K::Room<S, R, C>);

/// How far `radius` reaches along the slices, rows and columns.
pub(super) const fn reach(rank: usize, radius: usize) -> [usize; 3] {
    let radius = at_most(radius, MOST_RADIUS);
    [if rank > 1 { radius } else { 0 }, if rank > 2 { radius } else { 0 }, radius]
}

impl<K: Reading, const S: usize, const R: usize, const C: usize> Patch<K, S, R, C> {
    pub(super) const REACH: [usize; 3] = reach(K::DIMENSIONS, K::RADIUS);
    const SIZES: [usize; 3] = [S + 2 * Self::REACH[0], R + 2 * Self::REACH[1], C + 2 * Self::REACH[2]];

    #[inline(always)]
    pub(super) fn zeroed() -> Self {
        // SAFETY: it consists of `Pod` cells.
        unsafe { core::mem::zeroed() }
    }

    #[inline(always)]
    fn index(at: [isize; 3]) -> usize {
        let along = |axis: usize| Self::REACH[axis].wrapping_add_signed(at[axis]);
        debug_assert!(along(0) < Self::SIZES[0] && along(1) < Self::SIZES[1] && along(2) < Self::SIZES[2]);
        (along(0) * Self::SIZES[1] + along(1)) * Self::SIZES[2] + along(2)
    }

    #[inline]
    pub(super) fn get(&self, at: [isize; 3]) -> K::Item {
        // SAFETY: the room is nothing but cells, and this module reaches no further than `REACH`.
        unsafe { (&raw const self.0).cast::<K::Item>().add(Self::index(at)).read() }
    }

    #[inline]
    pub(super) fn set(&mut self, at: [isize; 3], cell: K::Item) {
        // SAFETY: as in `get`.
        unsafe { (&raw mut self.0).cast::<K::Item>().add(Self::index(at)).write(cell) };
    }

    /// The thread's own columns of a line.
    #[inline]
    pub(super) fn packet(&self, slice: isize, row: isize) -> [K::Item; C] {
        let mut cells = [bytemuck::Zeroable::zeroed(); C];
        unroll!(C, |col| cells[col] = self.get([slice, row, col as isize]));
        cells
    }

    #[inline]
    pub(super) fn set_packet(&mut self, slice: isize, row: isize, cells: [K::Item; C]) {
        unroll!(C, |col| self.set([slice, row, col as isize], cells[col]));
    }

    /// What a rule reads around one of the thread's cells.
    #[inline]
    pub(super) fn around(&self, [slice, row, col]: [isize; 3]) -> K {
        K::read(
            #[inline(always)]
            |slices, rows, cols| self.get([slice + slices, row + rows, col + cols]),
        )
    }

    /// The lines that have their own columns in a part, or with `beside` the columns beside them.
    const fn lines(part: u8, beside: bool) -> Lines {
        let (mut lines, [slices, rows, _], mut nth) = (Lines { count: 0, each: [[0; 2]; 64] }, Self::REACH, 0);
        while nth < Self::SIZES[0] * Self::SIZES[1] && lines.count < lines.each.len() {
            let (slice, row) = ((nth / Self::SIZES[1]) as i8 - slices as i8, (nth % Self::SIZES[1]) as i8 - rows as i8);
            let (is_own_slice, is_own_row) = ((slice as usize) < S, (row as usize) < R);
            let is_read = K::HAS_CORNERS | if beside { is_own_slice & is_own_row } else { is_own_slice | is_own_row };
            // Without corners, what lies around a slice is read only while that slice is being stepped.
            let moves = K::HAS_CORNERS | is_own_row & !beside;
            let is_wanted = match part {
                part::OWN => is_own_slice & is_own_row & !beside,
                part::ALL => is_read,
                part::LASTING => moves & (slice > -(slices as i8)),
                _ => is_read & !(moves & (slice < slices as i8)),
            };
            if is_wanted {
                (lines.each[lines.count], lines.count) = ([slice, row], lines.count + 1);
            }
            nth += 1;
        }
        lines
    }

    #[inline(always)]
    fn each_line<const PART: u8, const BESIDE: bool>(mut visit: impl FnMut(isize, isize)) {
        unroll!(Self::lines(PART, BESIDE).count, |nth| {
            let [slice, row] = const { &Self::lines(PART, BESIDE).each }[nth];
            visit(slice.into(), row.into());
        });
    }

    /// Moves a patch of one slice on to the next.
    #[inline_on_a_gpu]
    pub(super) fn shift(&mut self) {
        Self::each_line::<{ part::LASTING }, false>(
            #[inline(always)]
            |slice, row| self.shift_line(slice, row),
        );
    }

    #[inline]
    fn shift_line(&mut self, slice: isize, row: isize) {
        unroll!(if K::HAS_CORNERS { Self::SIZES[2] } else { C }, |nth| {
            let col = nth as isize - if K::HAS_CORNERS { Self::REACH[2] as isize } else { 0 };
            self.set([slice - 1, row, col], self.get([slice, row, col]));
        });
    }

    /// Reads a part of the patch.
    ///
    /// # Safety
    /// The source must be a field as the place's job describes it.
    #[inline_on_a_gpu]
    pub(super) unsafe fn load<T, const PART: u8>(&mut self, source: Source<K>, place: &Place<T, S, R, C>) {
        // SAFETY: the caller's condition.
        unsafe {
            // These come first, since at a side they take registers to find.
            if const { K::RADIUS > 0 && Self::lines(PART, true).count > 0 } {
                self.load_columns::<T, PART, true>(source, place);
            }
            if const { Self::lines(PART, false).count > 0 } {
                self.load_columns::<T, PART, false>(source, place);
            }
        }
    }

    /// The `nth` of the thread's own columns, or of those `BESIDE` them.
    #[inline(always)]
    fn column<const BESIDE: bool>(nth: usize) -> isize {
        let (nth, radius) = (nth as isize, Self::REACH[2] as isize);
        if BESIDE { nth - radius + if nth < radius { 0 } else { C as isize } } else { nth }
    }

    #[inline(always)]
    unsafe fn load_columns<T, const PART: u8, const BESIDE: bool>(
        &mut self,
        source: Source<K>,
        place: &Place<T, S, R, C>,
    ) {
        // A walk's own columns always are.
        let is_whole = const { PART >= part::LASTING } || place.is_whole();
        if is_whole && (const { !BESIDE || Self::READS_SINGLY_BESIDE } || place.has_packets_beside()) {
            Self::each_line::<PART, BESIDE>(
                #[inline(always)]
                // SAFETY: the columns are inside the field, and packets are aligned.
                |slice, row| unsafe { self.load_packets::<T, BESIDE>(source, place, slice, row) },
            );
        } else {
            // Otherwise LLVM works these columns out ahead of the loop, in registers that the cells need.
            let (first, mut cols) = (opaque(place.origin[2] as usize) as isize, [0; MOST_COLUMNS]);
            unroll!(if BESIDE { 2 * Self::REACH[2] } else { C }, |nth| {
                cols[nth] = place.job.axes[2].offset(first, Self::column::<BESIDE>(nth), false);
            });
            Self::each_line::<PART, BESIDE>(
                #[inline(always)]
                // SAFETY: the line and the columns are inside the field.
                |slice, row| unsafe { self.load_cells::<BESIDE>(source, slice, row, place.index(slice, row), &cols) },
            );
        }
    }

    /// One cell beside a packet is cheaper to read alone. Only a tile in 1D has packets longer than any radius.
    const READS_SINGLY_BESIDE: bool = K::RADIUS == 1 || C == 1 || C > MOST_RADIUS;

    #[inline]
    unsafe fn load_packets<T, const BESIDE: bool>(
        &mut self,
        source: Source<K>,
        place: &Place<T, S, R, C>,
        slice: isize,
        row: isize,
    ) {
        let (first, mask) = (place.address(source, slice, row), source.mask);
        let mut packet = [bytemuck::Zeroable::zeroed(); C];
        unroll!(if BESIDE { 2 * Self::REACH[2] } else { C }, |nth| {
            let col = Self::column::<BESIDE>(nth);
            let lane = col.rem_euclid(C as isize);
            // SAFETY: the caller's condition.
            unsafe {
                if const { BESIDE && Self::READS_SINGLY_BESIDE } {
                    packet[lane as usize] = global::read(first, place.col_offset(col) & mask);
                } else if lane == 0 || nth == 0 {
                    packet = global::read_packet(first, if BESIDE { place.col_offset(col - lane) & mask } else { 0 });
                }
            }
            self.set([slice, row, col], packet[lane as usize]);
        });
    }

    #[inline]
    unsafe fn load_cells<const BESIDE: bool>(
        &mut self,
        Source { array, mask }: Source<K>,
        slice: isize,
        row: isize,
        line: usize,
        cols: &[usize; MOST_COLUMNS],
    ) {
        unroll!(if BESIDE { 2 * Self::REACH[2] } else { C }, |nth| {
            // SAFETY: the caller's condition.
            let cell = unsafe { global::read(array, line.wrapping_add(cols[nth]) & mask) };
            self.set([slice, row, Self::column::<BESIDE>(nth)], cell);
        });
    }

    /// Writes the thread's cells that lie within `own`.
    ///
    /// # Safety
    /// `array` must be a field as the place's job describes it, and `own` a part of it that no other tile writes.
    #[inline_on_a_gpu]
    pub(super) unsafe fn store<T>(&self, array: *mut K::Item, place: &Place<T, S, R, C>, own: &[Range<isize>; 3]) {
        let (origin, axes) = (place.origin, &place.job.axes);
        // A bit for each of the patch's slices, rows and columns.
        let mut owned = [0u32; 3];
        unroll!(3, |axis| {
            let below = |cell: isize| (1u32 << cell.saturating_sub(origin[axis]).clamp(0, 31)) - 1;
            owned[axis] = below(own[axis].end) & !below(own[axis].start);
        });
        let first = array.wrapping_add(place.first);
        let start_of = |slice: isize, row: isize| {
            first.wrapping_add(slice as usize * axes[0].stride + row as usize * axes[1].stride)
        };
        let owns = |slice: isize, row: isize| (owned[0] >> slice) & (owned[1] >> row) & 1 == 1;
        let (all, cols) = ((1 << C) - 1, owned[2]);
        if place.is_whole() & (cols & all == all) {
            Self::each_line::<{ part::OWN }, false>(
                #[inline(always)]
                // SAFETY: a wanted packet is in the field and aligned.
                |slice, row| unsafe {
                    store_packet_if(owns(slice, row), start_of(slice, row), self.packet(slice, row))
                },
            );
        } else if cols & all != 0 {
            Self::each_line::<{ part::OWN }, false>(
                #[inline(always)]
                // SAFETY: the cells that are owned are in the field.
                |slice, row| unsafe {
                    store_cells(if owns(slice, row) { cols } else { 0 }, start_of(slice, row), self.packet(slice, row))
                },
            );
        }
    }
}

/// Writes each cell that has its bit in `wanted`.
#[inline]
unsafe fn store_cells<T: Pod, const C: usize>(wanted: u32, first: *mut T, cells: [T; C]) {
    unroll!(C, |col| if wanted >> col & 1 == 1 {
        // SAFETY: the caller's condition.
        unsafe { global::write(first.wrapping_add(col), 0, cells[col]) };
    });
}
