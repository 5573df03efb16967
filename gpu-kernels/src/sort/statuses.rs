//! How a tile learns how many keys of each digit the earlier tiles have.

use cuda_std::__private::opaque;
use cuda_std::__private::tuning::SORT;
use cuda_std::{atomic, thread, unroll};

use super::{DIGITS, starts_at};

/// The statuses of one digit. Below a count, a status has the launch's parity, and a bit that is set if the count is
/// the tile's own and not that of all tiles up to it. So what the last launch left need not be cleared.
pub struct Statuses {
    first: *mut u32,
    parity: u32,
}

impl Statuses {
    /// Those of the digit that this thread stands for.
    #[inline(always)]
    pub fn of_own_digit(control: *mut u64, key_bytes: usize, parity: u32) -> Self {
        let digit = opaque(thread::thread_idx_x() as usize);
        Self { first: control.wrapping_add(starts_at(key_bytes, 0)).cast::<u32>().wrapping_add(digit), parity }
    }

    #[inline(always)]
    pub unsafe fn publish(&self, tile: usize, count: u32, is_own: bool) {
        // SAFETY: the caller's condition is that the tile exists.
        unsafe { atomic::store(self.first.add(tile * DIGITS), count << 2 | u32::from(is_own) << 1 | self.parity) };
    }

    /// The count of all earlier tiles.
    #[inline(always)]
    pub unsafe fn look_back(&self, tile: usize) -> u32 {
        let (mut count, mut unknown) = (0, tile as u32);
        while unknown > 0 {
            let (mut seen, mut is_stuck) = ([0; SORT.statuses_in_flight], false);
            unroll!(SORT.statuses_in_flight, |i| {
                // SAFETY: the tile exists.
                seen[i] =
                    unsafe { atomic::load(self.first.add(unknown.saturating_sub(1 + i as u32) as usize * DIGITS)) };
            });
            unroll!(SORT.statuses_in_flight, |i| {
                is_stuck |= (seen[i] & 1 != self.parity) | (unknown == 0);
                if !is_stuck {
                    count += seen[i] >> 2;
                    unknown = if seen[i] & 2 != 0 { unknown - 1 } else { 0 };
                }
            });
        }
        count
    }
}
