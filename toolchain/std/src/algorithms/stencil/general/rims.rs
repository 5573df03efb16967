//! How a plate's tiles trade halos between the rounds of a long pass, and so never leave their registers.
//!
//! A tile's *rim* is its own cells within a halo of their bounds. Each tile writes its rim to a copy of the field, all
//! wait for each other, and each reads its halo. Two copies take turns, so a round has one such wait.

use core::ops::Range;

use gridstride_macros::inline_on_a_gpu;

use super::job::{Axis, Condition, Job};
use super::patch::Patch;
use crate::algorithms::stencil::neighbours::Reading;
use crate::arch::{self, advanced, store_packet_if};
use crate::{Pod, block, global, grid, unroll};

/// The cells before the first copy. They start with a counter, which must be zero before the first pass.
const HEADER: usize = 128;

/// A row of a copy. The columns of a tile that was moved back lie further on, so that its packets are aligned too.
const fn pitch(cols: usize, packet: usize) -> usize {
    cols.next_multiple_of(packet) + 2 * packet
}

/// The cells that the tiles of a plate of this shape need for their rims, if their patches are a `packet` wide.
pub const fn rims_len([slices, cols]: [usize; 2], packet: usize) -> usize {
    HEADER + 2 * slices * pitch(cols, packet)
}

/// One axis of a thread's patch. A plate that fits one wave of tiles can be counted in 32 bits.
///
/// Such a number reaches an address only through `advanced`. Otherwise the builder would fear that it wraps, and
/// compile the whole crate again.
struct Extent {
    first: i32,
    len: i32,
    /// The cells that the tile writes.
    own: Range<i32>,
    /// Those that are not in its rim.
    core: Range<i32>,
    /// Those that it writes, and their halo.
    near: Range<i32>,
}

impl Extent {
    #[inline(always)]
    fn new<T>(axis: &Axis<T>, first: isize, own: &Range<isize>) -> Self {
        let (own, len, halo) = (own.start as i32..own.end as i32, axis.len as i32, axis.cut.halo as i32);
        let beyond = if axis.ends[0].condition == Condition::Periodic { halo } else { 0 };
        let near = (own.start - halo).max(-beyond)..(own.end + halo).min(len + beyond);
        Self { first: first as i32, len, core: own.start + halo..own.end - halo, near, own }
    }

    /// A bit for each of the patch's `N` cells that is among `cells`.
    #[inline(always)]
    fn among<const N: usize>(&self, cells: &Range<i32>) -> u32 {
        let below = |cell: i32| (1u32 << (cell - self.first).clamp(0, N as i32)) - 1;
        below(cells.end) & !below(cells.start)
    }

    /// The cell of the field that the patch's `nth` stands for. Beyond the halo any will do.
    #[inline(always)]
    fn cell(&self, nth: usize) -> i32 {
        let cell = (self.first + nth as i32).max(self.near.start).min(self.near.end - 1);
        cell + if cell < 0 { self.len } else { 0 } - if cell >= self.len { self.len } else { 0 }
    }
}

/// The job, the patch's first cell, and what the tile writes.
type Whereabouts<'a, T> = (&'a Job<T>, [isize; 3], &'a [Range<isize>; 3]);

#[inline(always)]
fn extents<T>((job, origin, own): Whereabouts<'_, T>) -> [Extent; 2] {
    [Extent::new(&job.axes[0], origin[0], &own[0]), Extent::new(&job.axes[2], origin[2], &own[2])]
}

/// Reads the whole patch from the field, with fewer registers than [`Patch::load`] needs for its addresses.
///
/// # Safety
/// `input` must be a plate as the job describes it, which fits one wave of tiles.
#[inline_on_a_gpu]
pub(super) unsafe fn load<N: Reading<Item = T>, T: Pod, const S: usize, const R: usize, const C: usize>(
    patch: &mut Patch<N, S, R, C>,
    whereabouts: Whereabouts<'_, T>,
    input: *const T,
) {
    let ([slices, cols], job) = (extents(whereabouts), whereabouts.0);
    let line = |slice: usize| advanced(input, slices.cell(slice) * job.axes[0].stride as i32);
    // SAFETY: these are cells of the field.
    unsafe {
        // A rule may not take zeros, so the lines beyond the halo get a real cell.
        let any = global::read(input, 0);
        unroll!(S, |slice| patch.set_packet(slice as isize, 0, [any; C]));
        read_lines(patch, slices.among::<S>(&slices.near), job.is_aligned != 0, line, |nth| cols.cell(nth));
    }
}

/// Reads each line that has its bit in `wanted`.
#[inline(always)]
unsafe fn read_lines<N: Reading<Item = T>, T: Pod, const S: usize, const R: usize, const C: usize>(
    patch: &mut Patch<N, S, R, C>,
    wanted: u32,
    are_aligned: bool,
    line: impl Fn(usize) -> *const T,
    col: impl Fn(usize) -> i32,
) {
    // SAFETY: the caller's condition is that those cells can be read.
    unsafe {
        if are_aligned & (col(0) % C as i32 == 0) & (col(C - 1) == col(0) + C as i32 - 1) {
            unroll!(S, |slice| if wanted >> slice & 1 == 1 {
                patch.set_packet(slice as isize, 0, global::read_packet(advanced(line(slice), col(0)), 0));
            });
        } else if wanted != 0 {
            unroll!(S, |slice| if wanted >> slice & 1 == 1 {
                let (line, mut packet) = (line(slice), [T::zeroed(); C]);
                unroll!(C, |nth| packet[nth] = global::read(advanced(line, col(nth)), 0));
                patch.set_packet(slice as isize, 0, packet);
            });
        }
    }
}

/// Brings a tile's halo up to date after a round.
///
/// # Safety
/// All threads of the launch must call it, and its blocks must run together, each with one tile of a whole plate.
/// `rims` must be as long as [`rims_len`] says.
#[inline_on_a_gpu]
pub(super) unsafe fn trade<N: Reading<Item = T>, T: Pod, const S: usize, const R: usize, const C: usize>(
    patch: &mut Patch<N, S, R, C>,
    whereabouts: Whereabouts<'_, T>,
    rims: *mut T,
    round: u32,
) {
    let ([slices, cols], job) = (extents(whereabouts), whereabouts.0);
    let (pitch, split, all) = (pitch(job.axes[2].len, C) as i32, job.axes[2].cut.split as i32, (1 << C) - 1);
    let copy = rims.wrapping_add(HEADER + (round % 2 * (slices.len * pitch) as u32) as usize);
    let shift = |col: i32| if col >= split { pitch - cols.len } else { 0 };
    let (own_slices, own_cols) = (slices.among::<S>(&slices.own), cols.among::<C>(&cols.own));

    let core = if cols.among::<C>(&cols.core) == all { slices.among::<S>(&slices.core) } else { 0 };
    let written = if own_cols == 0 { 0 } else { own_slices & !core };
    let first = slices.first * pitch + cols.first + shift(cols.own.start);
    unroll!(S, |slice| {
        let place = advanced(copy, first + slice as i32 * pitch).cast_mut();
        // SAFETY: a packet that has any of the tile's own cells is aligned, and has none of another's.
        unsafe { store_packet_if(written >> slice & 1 == 1, place, patch.packet(slice as isize, 0)) };
    });

    // SAFETY: the caller's condition.
    unsafe { wait_for_all_blocks(rims.cast()) };

    let near = if cols.among::<C>(&cols.near) == 0 { 0 } else { slices.among::<S>(&slices.near) };
    let read = near & !if own_cols == all { own_slices } else { 0 };
    let line = |slice: usize| advanced(copy, slices.cell(slice) * pitch);
    // SAFETY: each cell that is read is in some tile's rim, which is not written again before the next wait.
    unsafe { read_lines(patch, read, true, line, |nth| cols.cell(nth) + shift(cols.cell(nth))) }
}

/// Each block's writes before it are seen by all after it.
#[inline(always)]
unsafe fn wait_for_all_blocks(counter: *mut u32) {
    const HIGHEST_BIT: u32 = 1 << 31;
    arch::aligned_barrier();
    if block::thread_rank() == 0 {
        // The blocks' shares add up to that bit, so the last to come flips it, and the other bits are zero again.
        let share = if grid::block_rank() == 0 { HIGHEST_BIT - (grid::block_count() as u32 - 1) } else { 1 };
        // SAFETY: the counter is only used atomically.
        unsafe {
            let before = arch::add_and_release(counter, share);
            while (arch::load_and_acquire(counter) ^ before) < HIGHEST_BIT {}
        }
    }
    arch::aligned_barrier();
}
