//! How the values of a tile follow their keys, through the same shared memory.
//!
//! Prefetching them makes a sort slower: the tiles in flight then outgrow the cache.

use core::mem::MaybeUninit;

use cuda_std::shared::Shared;
use cuda_std::{global, thread, unroll};

use super::pass::{LANES, left_after, own_place};
use super::{DIGITS, Pass};

/// The values of the `len` keys from `start`.
pub(super) struct Values<const ITEMS: usize> {
    pub from: *const u8,
    pub to: *mut u8,
    pub pass: Pass,
    pub start: usize,
    pub len: usize,
}

impl<const ITEMS: usize> Values<ITEMS> {
    /// Whether each value is one aligned word, which can pass through shared memory itself.
    #[inline(always)]
    fn are_words(&self) -> bool {
        self.pass.value_bytes == 4 && (self.from.addr() | self.to.addr()).is_multiple_of(4)
    }

    /// `places` has where this thread's keys went in the sorted tile, and `digits` those of the keys that it wrote.
    ///
    /// # Safety
    /// Every thread of the block must call it.
    #[inline(always)]
    pub unsafe fn follow(&self, places: &[MaybeUninit<u32>; ITEMS], digits: &[u32; ITEMS], shifts: Shared<u64>) {
        let (rank, staged) = (thread::thread_idx_x() as usize, Shared::<u32>::dynamic());
        let own = own_place(ITEMS);
        // SAFETY: it is only asked about keys that exist.
        let place_of = |i: usize| (unsafe { places[i / 2].assume_init() } >> (16 * (i % 2))) as u16 as usize;
        let digit_of = |i: usize| (digits[i / 4] >> (8 * (i % 4))) as u8 as usize;
        // SAFETY: barriers keep the uses of the tile apart, and each value goes where its key did.
        unsafe {
            if self.are_words() && self.pass.new_value_bytes == 4 && self.len == ITEMS * DIGITS {
                let mut words = [0; ITEMS];
                let load = |i: usize| global::read(self.from.cast::<u32>(), self.start + own + i * LANES);
                unroll!(ITEMS / 2, |i| words[i] = load(i));
                thread::sync_threads();
                unroll!(ITEMS, |i| {
                    staged.write(place_of(i), words[i]);
                    if i < ITEMS / 2 {
                        words[i + ITEMS / 2] = load(i + ITEMS / 2);
                    }
                });
                thread::sync_threads();
                unroll!(ITEMS, |i| {
                    let index = (shifts.read(digit_of(i)) as usize).wrapping_add(i * DIGITS + rank);
                    global::write(self.to.cast(), index, staged.read(i * DIGITS + rank));
                });
                return;
            }
            // Each place in the sorted tile gets its key's old place and its digit, and the values are fetched by
            // those.
            let (halves, left) = (Shared::<u16>::dynamic(), left_after(own, self.len));
            thread::sync_threads();
            unroll!(ITEMS, |i| {
                if ((i * LANES) as i32) < left {
                    halves.write(2 * place_of(i), (own + i * LANES) as u16);
                }
                halves.write(2 * (i * DIGITS + rank) + 1, digit_of(i) as u16);
            });
            thread::sync_threads();
            let route = core::convert::identity(
                #[inline(always)]
                |place: usize| {
                    let [old, digit] = halves.read_packet(2 * place);
                    (self.start + usize::from(old), (shifts.read(digit.into()) as usize).wrapping_add(place))
                },
            );
            let Pass { value_bytes, new_value_bytes, .. } = self.pass;
            if value_bytes != new_value_bytes {
                return self.write_indices(route);
            }
            match (self.from.addr() | self.to.addr() | value_bytes).trailing_zeros() {
                4.. => self.copy::<u64, 2>(route),
                3 => self.copy::<u64, 1>(route),
                2 => self.copy::<u32, 1>(route),
                _ => self.copy::<u8, 1>(route),
            }
        }
    }

    /// Makes the indices, or widens them.
    #[inline(always)]
    unsafe fn write_indices(&self, route: impl Fn(usize) -> (usize, usize)) {
        let mut place = thread::thread_idx_x() as usize;
        while place < self.len {
            let (old, new) = route(place);
            // SAFETY: both are indices of values.
            unsafe {
                let index =
                    if self.pass.value_bytes == 0 { old } else { global::read(self.from.cast::<u32>(), old) as usize };
                match self.pass.new_value_bytes {
                    4 => global::write(self.to.cast(), new, index as u32),
                    _ => global::write(self.to.cast(), new, index as u64),
                }
            }
            place += DIGITS;
        }
    }

    /// Neighbouring threads copy neighbouring pieces, each of `N` of a `T`.
    #[inline(always)]
    unsafe fn copy<T: cuda_std::Pod, const N: usize>(&self, route: impl Fn(usize) -> (usize, usize)) {
        const DEPTH: usize = 4;
        let (rank, pieces) = (thread::thread_idx_x() as usize, (self.pass.value_bytes / size_of::<[T; N]>()).max(1));
        let (mut place, mut piece) = (rank / pieces, rank % pieces);
        while place < self.len {
            let mut loaded = [None; DEPTH];
            // SAFETY: the pieces are those of the tile's values, and are aligned.
            unsafe {
                unroll!(DEPTH, |i| {
                    if place < self.len {
                        let (old, new) = route(place);
                        let bits = global::read_packet::<T, N>(self.from.cast(), (old * pieces + piece) * N);
                        loaded[i] = Some(((new * pieces + piece) * N, bits));
                    }
                    (place, piece) = (place + DIGITS / pieces, piece + DIGITS % pieces);
                    if piece >= pieces {
                        (place, piece) = (place + 1, piece - pieces);
                    }
                });
                unroll!(DEPTH, |i| if let Some((index, bits)) = loaded[i] {
                    global::write_packet(self.to.cast(), index, bits);
                });
            }
        }
    }
}
