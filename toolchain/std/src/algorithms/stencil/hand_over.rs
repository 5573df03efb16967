//! In 2D, the first stage of a sweep hands its slices to the second through a ring in shared memory.
//!
//! The two meet at a barrier after each round, and the second starts so many rounds late that all it reads is there.

use core::ops::Range;

use gridstride_macros::inline_on_a_gpu;

use crate::algorithms::tuning::Fused;
use crate::arch::Shuffle;
use crate::global::packet_len;
use crate::shared::Shared;
use crate::warp::{FULL_MASK, WARP_SIZE, lane_id};
use crate::{Pod, arch, unroll};

const LANES: usize = WARP_SIZE as usize;
/// The slice that is read ahead, the round that is being read, the one that is being written, and part of one between
/// them.
const SLICES: usize = (3 * Fused::ROUND).next_power_of_two();

#[derive(Clone, Copy)]
pub(super) struct Ring<T, const W: usize>(Option<Shared<T>>);

impl<T: Pod, const W: usize> Ring<T, W> {
    /// The first stage `clears` it, since the second reads ahead past the last slice.
    ///
    /// # Safety
    /// The whole warp must call it, before anything is read.
    #[inline(always)]
    pub unsafe fn new<const EXISTS: bool>(clears: bool) -> Self {
        if const { !EXISTS } {
            return Self(None);
        }
        let declared = Shared::<T>::__declared::<[[[T; W]; LANES]; SLICES], _>(|| ());
        // SAFETY: the caller's condition. Without the shuffle, ptxas would work the address out again in each turn.
        unsafe {
            let ring = Self(Some(arch::shuffle(Shuffle::Index, FULL_MASK, declared, 0, WARP_SIZE, true)));
            if clears {
                (0..SLICES).for_each(|slice| ring.transfer::<true>(slice as i32, &mut [T::zeroed(); W]));
            }
            ring
        }
    }

    #[inline(always)]
    unsafe fn swap_in_pieces<const P: usize, const WRITES: bool>(self, slice: i32, cells: &mut [T; W]) {
        let Some(ring) = self.0 else { return };
        unroll!(W / P, |piece| {
            // With each lane's whole packet in one place, banks would clash.
            let index = slice as usize % SLICES * LANES * W + (piece * LANES + lane_id() as usize) * P;
            let mut packet = [T::zeroed(); P];
            // SAFETY: the caller's condition.
            unsafe {
                if const { WRITES } {
                    unroll!(P, |nth| packet[nth] = cells[piece * P + nth]);
                    ring.write_packet(index, packet);
                } else {
                    packet = ring.read_packet(index);
                    unroll!(P, |nth| cells[piece * P + nth] = packet[nth]);
                }
            }
        });
    }

    /// Writes a slice, or reads it.
    ///
    /// # Safety
    /// Only the first stage may write, and only the second read, each in its rounds of the [`Timetable`].
    #[inline_on_a_gpu]
    pub unsafe fn transfer<const WRITES: bool>(self, slice: i32, cells: &mut [T; W]) {
        // SAFETY: the caller's condition.
        unsafe {
            if const { packet_len(&[size_of::<T>()]) == 4 && W >= 4 } {
                self.swap_in_pieces::<4, WRITES>(slice, cells)
            } else if const { packet_len(&[size_of::<T>()]) >= 2 } {
                self.swap_in_pieces::<2, WRITES>(slice, cells)
            } else {
                self.swap_in_pieces::<1, WRITES>(slice, cells)
            }
        }
    }
}

/// The rounds that a stage sits out before its own, and after them.
pub(super) struct Timetable {
    pub before: u32,
    pub after: u32,
}

impl Timetable {
    pub const ALONE: Self = Self { before: 0, after: 0 };

    /// For one of two stages, given the turns of both, of which the first hands a slice on `lag` turns after the second
    /// would have liked to read it.
    #[inline(always)]
    pub fn of([first, second]: [Range<i32>; 2], lag: usize, is_first: bool) -> Self {
        let rounds = |turns: i32| (turns as u32).div_ceil(Fused::ROUND as u32);
        let delay = rounds(second.start - first.start + lag as i32) + 1;
        match is_first {
            true => {
                Self { before: 0, after: delay + rounds(second.end - second.start) - rounds(first.end - first.start) }
            }
            false => Self { before: delay, after: 0 },
        }
    }
}

/// Ends so many rounds. The stages may come to it from different loops, which the aligned barrier does not allow.
#[inline_on_a_gpu]
pub(super) fn meet(rounds: u32) {
    for _ in 0..rounds {
        arch::barrier();
    }
}
