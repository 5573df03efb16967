//! How the threads of a tile pass each other the cells around their patches.
//!
//! A warp's lanes cover the tile's columns, and in 3D its rows, and trade by shuffles. The warps are stacked along the
//! slices, and trade through shared memory. At the tile's rim a thread gets cells that are not its neighbours, which
//! spoils only the halo.

use gridstride_macros::inline_on_a_gpu;

use super::borders::Borders;
use super::patch::Patch;
use crate::algorithms::stencil::neighbours::Reading;
use crate::algorithms::tuning::Resident;
use crate::arch::opaque;
use crate::shared::Shared;
use crate::warp::{FULL_MASK, WARP_SIZE, warp_shuffle_down, warp_shuffle_up};
use crate::{Pod, arch, block, unroll};

/// For a tile that may be at sides with the conditions in `SIDES`. The whole block must call each `unsafe` method.
pub(super) struct Exchange<'a, N: Reading, const S: usize, const R: usize, const C: usize, const SIDES: u8> {
    pub borders: Borders<'a, N, S, R, C, false, SIDES>,
    /// Where this step's half of the shared memory starts. Taking the halves in turn saves a second barrier.
    pub half: &'a mut usize,
}

impl<N: Reading<Item = T>, T: Pod, const S: usize, const R: usize, const C: usize, const SIDES: u8>
    Exchange<'_, N, S, R, C, SIDES>
{
    /// Where a thread's packet of one row of its first (0) or last (1) slices lies.
    #[inline(always)]
    fn slot(&self, thread: usize, end: usize, line: usize) -> usize {
        let threads = Resident::threads(N::DIMENSIONS) as usize;
        *self.half + thread % threads * C + (end * N::RADIUS * R + line) * threads * C
    }

    #[inline(always)]
    pub fn change_halves(&mut self) {
        *self.half = opaque(2 * N::RADIUS * R * Resident::threads(N::DIMENSIONS) as usize * C - *self.half);
    }

    /// Fills the slices before and after the patch.
    #[inline_on_a_gpu]
    pub unsafe fn trade_slices(&self, patch: &mut Patch<N, S, R, C>) {
        let (shared, thread, radius) = (Shared::<T>::dynamic(), block::thread_rank() as usize, N::RADIUS as isize);
        let (lanes, threads) = (WARP_SIZE as usize, Resident::threads(N::DIMENSIONS) as usize);
        // SAFETY: each slot has one writer, and a barrier stands between a write and a read, either way round.
        unsafe {
            unroll!(2, |end| unroll!(Patch::<N, S, R, C>::REACH[0] * R, |line| {
                let slice = (line / R) as isize + if end == 0 { 0 } else { S as isize - radius };
                shared.write_packet(self.slot(thread, end, line), patch.packet(slice, (line % R) as isize));
            }));
            arch::aligned_barrier();
            unroll!(2, |end| unroll!(Patch::<N, S, R, C>::REACH[0] * R, |line| {
                let (other, first) =
                    if end == 0 { (thread + threads - lanes, -radius) } else { (thread + lanes, S as isize) };
                let cells = shared.read_packet(self.slot(other, 1 - end, line));
                patch.set_packet(first + (line / R) as isize, (line % R) as isize, cells);
            }));
        }
        unroll!(R, |row| unroll!(C, |col| self.mirror(patch, 0, [0, row as isize, col as isize])));
    }

    /// Fills the rows and the columns around one slice.
    #[inline_on_a_gpu]
    pub unsafe fn trade_around(&self, patch: &mut Patch<N, S, R, C>, slice: isize) {
        // SAFETY: the caller's condition.
        unsafe {
            if const { N::DIMENSIONS == 3 } {
                unroll!(C, |col| self.shuffle(patch, 1, [slice, 0, col as isize]));
            }
            unroll!(R + if N::HAS_CORNERS { 2 * Patch::<N, S, R, C>::REACH[1] } else { 0 }, |row| {
                let above = if N::HAS_CORNERS { Patch::<N, S, R, C>::REACH[1] } else { 0 };
                self.shuffle(patch, 2, [slice, row as isize - above as isize, 0]);
            });
        }
    }

    /// Fills both ends of the line that runs along `axis` through `at`.
    #[inline]
    unsafe fn shuffle(&self, patch: &mut Patch<N, S, R, C>, axis: usize, at: [isize; 3]) {
        let len = [S, R, C][axis] as isize;
        let lanes = if axis == 2 { 1 } else { Resident::spread(N::DIMENSIONS)[2] as u32 };
        // SAFETY: the caller's condition.
        unroll!(Patch::<N, S, R, C>::REACH[2], |nth| unsafe {
            let (first, last) = (nth as isize, len - 1 - nth as isize);
            let (lower, upper) = (patch.get(moved(at, axis, first)), patch.get(moved(at, axis, last)));
            patch.set(moved(at, axis, last - len), warp_shuffle_up(FULL_MASK, upper, lanes, WARP_SIZE).0);
            patch.set(moved(at, axis, first + len), warp_shuffle_down(FULL_MASK, lower, lanes, WARP_SIZE).0);
        });
        self.mirror(patch, axis, at);
    }

    /// At a mirrored side, overwrites that end of such a line.
    #[inline]
    fn mirror(&self, patch: &mut Patch<N, S, R, C>, axis: usize, at: [isize; 3]) {
        if const { SIDES == 0 } {
            return;
        }
        unroll!(2, |end| unroll!(Patch::<N, S, R, C>::REACH[2], |nth| {
            let (outermost, inwards) = if end == 0 { (0, 1) } else { ([S, R, C][axis] as isize - 1, -1) };
            let distance = (nth as isize + 1) * inwards;
            let (outside, image) = (moved(at, axis, outermost - distance), moved(at, axis, outermost + distance));
            let (image, received) = (patch.get(image), patch.get(outside));
            patch.set(outside, if self.borders.mirrors(axis, end) { image } else { received });
        }));
    }
}

#[inline(always)]
fn moved(mut at: [isize; 3], axis: usize, to: isize) -> [isize; 3] {
    at[axis] = to;
    at
}
