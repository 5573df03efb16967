//! How the tiles of one launch pass a running total along: decoupled look-back, with fixed bits.
//!
//! A tile publishes its own total as soon as it has it, and later the total of all tiles up to it, its prefix. To find
//! its carry, it takes the nearest prefix behind it and folds the totals after that strictly from left to right. Every
//! prefix was made the same way, so the result does not depend on which one it found.
//!
//! Tiles are numbered as their blocks start, so a block only ever waits for blocks that are running.

use bytemuck::{Pod, bytes_of, bytes_of_mut};

use gridstride_macros::inline_on_a_gpu;

use super::tuning::{CHAIN, SCAN, statuses_per_lane};
use crate::warp::{FULL_MASK, WARP_SIZE};
use crate::{arch, atomic, block, global, shared, thread, unroll};

/// Memory that is kept between launches has this many words: the counter's, and two halves for statuses. A launch uses
/// one half and clears the other, which saves a launch to clear it.
pub const KEPT_CHAIN_WORDS: usize = COUNTER_WORDS + 2 * CHAIN.words_kept;
const COUNTER_WORDS: usize = CHAIN.least_status_words;

// Each word of a status has four bytes of a value and one of these tags, so no fence has to order the words.
const NOTHING: u32 = 0;
const TOTAL: u32 = 1;
const PREFIX: u32 = 2;

/// The most statuses that a lane reads at a time.
const MOST_ROWS: usize = statuses_per_lane(1);

const fn status_words(value_bytes: usize) -> usize {
    value_bytes.div_ceil(4).next_multiple_of(CHAIN.least_status_words)
}

/// The words of zeros that a chain needs, or `None` if the kept memory will do.
pub const fn fresh_chain_words(tiles: usize, value_bytes: usize) -> Option<usize> {
    let words = tiles * status_words(value_bytes);
    if words > CHAIN.words_kept { Some(COUNTER_WORDS + words) } else { None }
}

/// A block's place in a chain of values of type `A`.
pub struct Link<A> {
    /// The block's tile.
    pub tile: usize,
    statuses: *mut u64,
    value: core::marker::PhantomData<A>,
}

impl<A: Pod> Link<A> {
    const PIECES: usize = size_of::<A>().div_ceil(4);
    const ROWS: usize = statuses_per_lane(size_of::<A>());
    const STRIDE: usize = status_words(size_of::<A>());

    /// # Safety
    /// Every thread must call it once, in a grid along x of blocks of `SCAN.threads`. `memory` must be as
    /// [`fresh_chain_words`] says.
    #[inline_on_a_gpu]
    pub unsafe fn join(memory: *mut u64) -> Self {
        let (tiles, drawn) = (thread::grid_dim_x() as usize, shared![u64; 1]);
        let link = |tile, statuses| Self { tile, statuses, value: core::marker::PhantomData };
        if tiles == 1 {
            return link(0, memory);
        }
        let is_kept = fresh_chain_words(tiles, size_of::<A>()).is_none();
        // SAFETY: the counter is only used atomically, and nothing else in this launch uses the other half.
        unsafe {
            // Above the tiles that have started, the counter has the half to use, and the words to clear in the other.
            if thread::thread_idx_x() == 0 {
                let ticket = atomic::add(memory, 1);
                if is_kept && ticket as u32 as usize == tiles - 1 {
                    atomic::store(memory, ((tiles * Self::STRIDE) as u64) << 33 | !ticket & 1 << 32);
                }
                drawn.write(0, ticket);
            }
            arch::aligned_barrier();
            let ticket = drawn.read(0);
            let (tile, half, used) = (ticket as u32 as usize, (ticket >> 32) as usize & 1, (ticket >> 33) as usize);
            let start = |half: usize| memory.add(COUNTER_WORDS + half * CHAIN.words_kept);
            let mut word = tile * SCAN.threads as usize + block::thread_rank() as usize;
            while word < used {
                global::write(start(1 - half), word, 0);
                word += tiles * SCAN.threads as usize;
            }
            link(tile, start(half))
        }
    }

    /// Whether no tile comes after this one.
    #[inline(always)]
    pub fn is_last(&self) -> bool {
        self.tile + 1 == thread::grid_dim_x() as usize
    }

    /// The totals of all earlier tiles, combined.
    ///
    /// # Safety
    /// Every thread of every block must call it once, with its tile's total.
    #[inline(always)]
    pub unsafe fn carry(&self, total: A, identity: A, combine: impl Fn(A, A) -> A) -> A {
        let (window, rank) = (shared![A; 32 * MOST_ROWS], thread::thread_idx_x());
        // SAFETY: the first warp alone uses the window until the barrier, and statuses are only used atomically.
        unsafe {
            if self.tile == 0 {
                if rank == 0 && !self.is_last() {
                    self.publish(PREFIX, total);
                }
                return identity;
            }
            if rank < WARP_SIZE {
                if rank == 0 {
                    self.publish(TOTAL, total);
                }
                let nearest = self.wait_for_prefix(window);
                if rank == 0 {
                    let (mut carry, mut unread) = (window.read(nearest), nearest);
                    // Eight at a time, so that the reads need not wait for the arithmetic.
                    while unread >= 8 {
                        unroll!(8, |i| carry = combine(carry, window.read(unread - 1 - i)));
                        unread -= 8;
                    }
                    unroll!(7, |i| {
                        let next = window.read(6 - i);
                        if ((6 - i) as u32) < unread as u32 {
                            carry = combine(carry, next);
                        }
                    });
                    self.publish(PREFIX, combine(carry, total));
                    window.write(0, carry);
                }
            }
            arch::aligned_barrier();
            window.read(0)
        }
    }

    /// Fills the window with the earlier tiles' values, nearest first. Returns the place of a prefix that has only
    /// totals before it.
    #[inline_on_a_gpu]
    unsafe fn wait_for_prefix(&self, window: shared::Shared<A>) -> usize {
        let lane = thread::thread_idx_x() as usize;
        loop {
            let (mut seen, mut prefixes, mut totals) = ([(NOTHING, A::zeroed()); MOST_ROWS], 0u128, 0u128);
            // SAFETY: the tiles exist, and the whole warp is here.
            unsafe {
                unroll!(Self::ROWS, |row| seen[row] = self.status_of(self.tile.saturating_sub(1 + 32 * row + lane)));
                unroll!(Self::ROWS, |row| {
                    prefixes |= u128::from(arch::ballot(FULL_MASK, seen[row].0 == PREFIX)) << (32 * row);
                    totals |= u128::from(arch::ballot(FULL_MASK, seen[row].0 == TOTAL)) << (32 * row);
                });
                if prefixes != 0 && prefixes.trailing_zeros() == totals.trailing_ones() {
                    unroll!(Self::ROWS, |row| window.write(32 * row + lane, seen[row].1));
                    arch::warp_barrier(FULL_MASK);
                    return prefixes.trailing_zeros() as usize;
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn publish(&self, tag: u32, value: A) {
        unroll!(Self::PIECES, |piece| {
            let mut bytes = [0; 4];
            unroll!(4, |i| bytes[i] = bytes_of(&value).get(4 * piece + i).copied().unwrap_or(0));
            let word = u64::from(tag) << 32 | u64::from(u32::from_le_bytes(bytes));
            // SAFETY: the word is in this tile's status.
            unsafe { atomic::store(self.statuses.add(self.tile * Self::STRIDE + piece), word) };
        });
    }

    /// A status whose words have different tags is being written.
    #[inline(always)]
    unsafe fn status_of(&self, tile: usize) -> (u32, A) {
        let (mut tag, mut value) = (TOTAL | PREFIX, A::zeroed());
        unroll!(Self::PIECES, |piece| {
            // SAFETY: the word is in that tile's status.
            let word = unsafe { atomic::load(self.statuses.add(tile * Self::STRIDE + piece)) };
            tag &= (word >> 32) as u32;
            unroll!(4, |i| if let Some(byte) = bytes_of_mut(&mut value).get_mut(4 * piece + i) {
                *byte = word.to_le_bytes()[i];
            });
        });
        (tag, value)
    }
}
