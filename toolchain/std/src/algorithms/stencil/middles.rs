//! In 3D, each level's middle slice lies in shared memory. That saves registers, and shows a thread the rows beside its
//! own.
//!
//! A thread replaces its rows in each turn. Its first and last, which others read, have two places that take turns.

use gridstride_macros::inline_on_a_gpu;

use super::patch::Patch;
use crate::arch::opaque;
use crate::shared::Shared;
use crate::{Pod, block, unroll};

/// A *group* is `LANES` threads side by side, and groups are stacked along the rows.
pub(super) struct Middles<T, const W: usize, const R: usize, const LEVELS: usize, const LANES: usize> {
    shared: Shared<T>,
    /// Where this thread's first slot is, and those of the threads to its north and south.
    own: usize,
    north: usize,
    south: usize,
    /// How far on are the outer rows that this turn reads.
    half: usize,
}

impl<T: Pod, const W: usize, const R: usize, const LEVELS: usize, const LANES: usize> Middles<T, W, R, LEVELS, LANES> {
    const ROW: usize = LANES * W;
    const LEVEL: usize = (R + 2) * Self::ROW;
    /// From the first and the last row's slots to their other two.
    const OTHER_HALF: usize = 2 * Self::ROW;

    /// The first and last groups take each other's rows. That spoils only the halo.
    #[inline(always)]
    pub fn new() -> Self {
        let (rank, last) = (block::thread_rank() as usize, block::thread_count() as usize / LANES - 1);
        let (group, start) = (rank / LANES, |group: usize| group * LEVELS * Self::LEVEL + rank % LANES * W);
        let (north, south) = (if group == 0 { last } else { group - 1 }, if group == last { 0 } else { group + 1 });
        Self { shared: Shared::dynamic(), own: start(group), north: start(north), south: start(south), half: 0 }
    }

    #[inline(always)]
    fn slot(level: usize, row: usize, half: usize) -> usize {
        let within = match row {
            0 => half,
            _ if row == R - 1 => half + Self::ROW,
            _ => (row + 3) * Self::ROW,
        };
        level * Self::LEVEL + within
    }

    /// Gives each level a slice of zeros.
    ///
    /// # Safety
    /// A barrier must stand between this and the first turn.
    #[inline_on_a_gpu]
    pub unsafe fn clear(&self) {
        // SAFETY: the slots are this thread's.
        unroll!(LEVELS * R, |nth| unsafe {
            self.shared.write_packet(self.own + Self::slot(nth / R, nth % R, self.half), [T::zeroed(); W]);
        });
    }

    /// Takes out a level's slice with the rows beside it, and leaves the `next` in its place.
    ///
    /// # Safety
    /// A barrier must stand between two turns.
    #[inline_on_a_gpu]
    pub unsafe fn replace(&self, level: usize, next: &Patch<T, W, R>) -> Patch<T, W, R> {
        let (&Self { shared, own, north, south, half }, mut middle) = (self, Patch::zeroed());
        // SAFETY: others read only this half, and this thread writes only its own slots outside that.
        unsafe {
            unroll!(R, |row| {
                middle.cells[row] = shared.read_packet(own + Self::slot(level, row, half));
                shared.write_packet(own + Self::slot(level, row, Self::OTHER_HALF - half), next.cells[row]);
            });
            middle.north = shared.read_packet(north + Self::slot(level, R - 1, half));
            middle.south = shared.read_packet(south + Self::slot(level, 0, half));
        }
        middle
    }

    /// Ends a turn.
    #[inline(always)]
    pub fn change_halves(&mut self) {
        self.half = opaque(Self::OTHER_HALF - self.half);
    }
}
