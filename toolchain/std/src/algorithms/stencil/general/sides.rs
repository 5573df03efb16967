//! A walk's borders, in as few registers as can be.

use gridstride_macros::inline_on_a_gpu;

use super::borders::{Borders, FAR};
use crate::algorithms::stencil::neighbours::Reading;
use crate::arch::opaque_word;
use crate::{Pod, unroll};

/// What the sides of the rows and the columns do to a walk. It takes one register, where its parts would take a dozen.
#[derive(Clone, Copy)]
pub(super) struct Sides(i32);

impl Sides {
    /// The low bits have the room at each of the four sides, up to this much.
    const MOST_ROOM: i32 = 15;
    const ROOM_BITS: usize = 4;
    /// The next tells whether any cell gains something, and one more for each cell whether it is held.
    const GAINS: usize = 4 * Self::ROOM_BITS;

    #[inline_on_a_gpu]
    pub fn of<N: Reading<Item: Pod>, const C: usize>(borders: &Borders<N, 1, 1, C, true>) -> Self {
        let midway = Borders::<N, 1, 1, C, true> { room: [[FAR; 2], borders.room[1], borders.room[2]], ..*borders };
        let mut bits = i32::from(midway.gains()) << Self::GAINS;
        unroll!(4, |side| bits |= midway.room[1 + side / 2][side % 2].min(Self::MOST_ROOM) << (Self::ROOM_BITS * side));
        unroll!(C, |col| bits |= i32::from(midway.holds([0, 0, col as isize])) << (Self::GAINS + 1 + col));
        Self(bits)
    }

    /// The same, but LLVM takes nothing out of it ahead of a loop.
    #[inline(always)]
    pub fn afresh(self) -> Self {
        Self(opaque_word(self.0))
    }

    #[inline(always)]
    pub fn room(self, slices: [i32; 2]) -> [[i32; 2]; 3] {
        let mut room = [slices; 3];
        unroll!(4, |side| room[1 + side / 2][side % 2] = self.0 >> (Self::ROOM_BITS * side) & Self::MOST_ROOM);
        room
    }

    #[inline(always)]
    pub fn gains(self) -> bool {
        self.0 & 1 << Self::GAINS != 0
    }

    #[inline(always)]
    pub fn holds(self, col: usize) -> bool {
        self.0 & 1 << (Self::GAINS + 1 + col) != 0
    }
}
