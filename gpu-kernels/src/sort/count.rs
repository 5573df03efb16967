//! The first launch of a sort.

use cuda_std::__private::tuning::REDUCTION;
use cuda_std::__private::{Visitor, is_last_block, walk};
use cuda_std::shared::Shared;
use cuda_std::{atomic, block, grid, shared, thread, unroll};

use super::{DIGITS, Key, Order, starts_at};

const DEPTH: usize = REDUCTION.packets_in_flight;

struct Counting<const IS_FLOAT: bool>(Shared<u32>, Order);

impl<K: Key, const IS_FLOAT: bool> Visitor<K> for Counting<IS_FLOAT> {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, _: usize, keys: &mut [K; N]) {
        unroll!(N, |i| unroll!(size_of::<K>(), |byte| {
            let digit = keys[i].digit(self.1, IS_FLOAT, byte as u32);
            // SAFETY: each byte has a count for each digit, and they are only used atomically meanwhile.
            unsafe { self.0.atomic_add(byte * DIGITS + digit, 1) };
        }));
    }
}

/// Leaves where each digit's keys start, for every byte.
///
/// # Safety
/// `keys` must hold `len`, of which fewer than 2^32 fall to a block. `control` must be as [`super::control_words`]
/// says.
#[inline(always)]
pub unsafe fn count_digits<K: Key, const W: usize>(keys: *const K, len: usize, order: Order, control: *mut u64) {
    let (counts, digit, bytes) = (shared![u32; 8 * DIGITS], thread::thread_idx_x() as usize, 0..size_of::<K>());
    // SAFETY: barriers keep the uses of the counts apart, and the starts are only used atomically.
    unsafe {
        let start = |byte: usize| control.add(starts_at(byte, 0) + digit);
        bytes.clone().for_each(|byte| counts.write(byte * DIGITS + digit, 0));
        thread::sync_threads();
        if order.is_of_floats() {
            walk::<W, DEPTH, _>(len, keys, grid::block_count(), &mut Counting::<true>(counts, order));
        } else {
            walk::<W, DEPTH, _>(len, keys, grid::block_count(), &mut Counting::<false>(counts, order));
        }
        thread::sync_threads();
        for byte in bytes.clone() {
            atomic::add(start(byte), counts.read(byte * DIGITS + digit).into());
        }
        thread::sync_threads();
        if is_last_block(control, grid::block_count()) {
            for byte in bytes {
                let before = block::scan(atomic::load(start(byte)), u64::wrapping_add).exclusive;
                atomic::store(start(byte), before.unwrap_or(0));
            }
        }
    }
}
