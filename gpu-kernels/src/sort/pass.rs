//! One pass of a sort, as one block sees it.

use core::mem::MaybeUninit;

use cuda_std::__private::opaque_word;
use cuda_std::shared::Shared;
use cuda_std::warp::{self, FULL_MASK};
use cuda_std::{atomic, global, shared, thread, unroll};

use super::statuses::Statuses;
use super::values::Values;
use super::{DIGITS, Key, Order, starts_at};

pub(super) const LANES: usize = warp::WARP_SIZE as usize;
const WARPS: usize = DIGITS / LANES;

/// One launch's work: a portion of the keys, by one of their bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pass {
    /// The keys' order.
    pub order: Order,
    /// The keys of all portions.
    pub len: usize,
    /// The portion. Each has as many tiles as the launch has blocks.
    pub portion: usize,
    /// The size of a value that is read. With 0, a key's value is its index.
    pub value_bytes: usize,
    /// The size of a value that is written. It differs only for an index, which has 4 or 8.
    pub new_value_bytes: usize,
    /// The byte.
    pub byte: u32,
    /// 1 in the sort's first launch of this kernel, 0 in the next, and so on.
    pub parity: u32,
}

/// Left to itself, the compiler would keep the parts in registers of their own.
#[inline(always)]
fn packed_now(word: u32) -> u32 {
    opaque_word(word as i32) as u32
}

/// How many of `len` places are left from `first` on. Tests against this need no register for each place.
#[inline(always)]
pub(super) fn left_after(first: usize, len: usize) -> i32 {
    opaque_word(len as i32 - first as i32)
}

/// The counts of the threads before this one. `block::scan` also serves short warps, and after it ptxas would test at
/// every vote whether the warp is together.
#[inline(always)]
unsafe fn count_before(count: u32) -> u32 {
    let (per_warp, rank, mut so_far) = (shared![u32; WARPS], thread::thread_idx_x() as usize, count);
    // SAFETY: the caller's condition is that the whole block is here, once.
    unsafe {
        unroll!(5, |level| {
            let (lower, exists) = warp::warp_shuffle_up(FULL_MASK, so_far, 1 << level, warp::WARP_SIZE);
            so_far += if exists { lower } else { 0 };
        });
        if rank % LANES == LANES - 1 {
            per_warp.write(rank / LANES, so_far);
        }
        thread::sync_threads();
        unroll!(WARPS, |warp| so_far += per_warp.read(warp) * u32::from(warp < rank / LANES));
    }
    so_far - count
}

/// Moves one tile of the keys, and any values, to their places. Null new keys are not written.
///
/// # Safety
/// The arrays must hold `pass.len` elements, and none may overlap. A block must have `SORT.tile_bytes` of dynamic
/// shared memory. `control` must be as the sort's earlier launches left it, and they must have had the same grid.
#[cfg_attr(target_os = "cuda", inline(always))]
// The host compiles it once for each size of key.
#[cfg_attr(not(target_os = "cuda"), inline(never))]
pub unsafe fn move_tile<K: Key, const ITEMS: usize>(
    pass: Pass,
    is_float: bool,
    (keys, new_keys): (*const K, *mut K),
    values: Option<(*const u8, *mut u8)>,
    control: *mut u64,
) {
    let tile = Tile::<K, ITEMS> {
        pass,
        is_float,
        has_values: values.is_some(),
        control,
        number: shared![u32; 1],
        slots: shared![u32; WARPS * DIGITS],
        shifts: shared![u64; DIGITS],
        sorted: Shared::dynamic(),
    };
    // SAFETY: a barrier ends each step whose writes another thread reads.
    unsafe {
        tile.draw();
        thread::sync_threads();
        let mine = tile.load(keys);
        tile.count(&mine);
        thread::sync_threads();
        tile.lay_out();
        thread::sync_threads();
        let places = tile.sort(&mine);
        tile.find_shifts();
        thread::sync_threads();
        let digits = tile.write(new_keys);
        if let Some((from, to)) = values {
            let (start, len) = tile.keys();
            Values::<ITEMS> { from, to, pass, start, len }.follow(&places, &digits, tile.shifts);
        }
    }
}

/// A block's tile. Each warp has neighbouring keys, which its lanes take in turn. Registers are scarce, so what one
/// step leaves for a later one waits in shared memory.
struct Tile<K, const ITEMS: usize> {
    pass: Pass,
    is_float: bool,
    has_values: bool,
    control: *mut u64,
    number: Shared<u32>,
    /// First how many keys of each digit each warp has, and then where in the sorted tile the next of them goes.
    slots: Shared<u32>,
    /// First each digit's count and its start in the sorted tile, and then what to add to its places there.
    shifts: Shared<u64>,
    sorted: Shared<K>,
}

/// Every thread of the block must call these, in their order.
#[allow(unsafe_op_in_unsafe_fn, reason = "all is done under the one condition of `move_tile`")]
impl<K: Key, const ITEMS: usize> Tile<K, ITEMS> {
    /// Tiles are numbered as they start, so a block only waits for blocks that are running.
    #[inline(always)]
    unsafe fn draw(&self) {
        if rank() == 0 {
            let ticket = atomic::add(self.control, 1) as u32;
            if ticket == thread::grid_dim_x() - 1 {
                atomic::store(self.control, 0);
            }
            self.number.write(0, ticket);
        }
        unroll!(WARPS, |warp| self.slots.write(warp * DIGITS + rank(), 0));
    }

    /// Where its keys start, and how many they are.
    #[inline(always)]
    unsafe fn keys(&self) -> (usize, usize) {
        let earlier = self.pass.portion * thread::grid_dim_x() as usize + self.number.read(0) as usize;
        (earlier * ITEMS * DIGITS, self.pass.len.saturating_sub(earlier * ITEMS * DIGITS).min(ITEMS * DIGITS))
    }

    /// After a vote, ptxas knows that the warp stays together.
    #[inline(always)]
    unsafe fn warp_has_keys(&self) -> bool {
        warp::warp_vote_any(FULL_MASK, own_place(ITEMS) < self.keys().1)
    }

    /// A short tile is padded with keys that sort last, and are never written.
    #[inline(always)]
    unsafe fn load(&self, keys: *const K) -> [K; ITEMS] {
        let ((start, len), mut mine) = (self.keys(), [K::last(self.pass.order, self.is_float); ITEMS]);
        let (first, left) = (start + own_place(ITEMS), left_after(own_place(ITEMS), len));
        if len == ITEMS * DIGITS {
            unroll!(ITEMS, |i| mine[i] = global::read(keys, first + i * LANES));
        } else {
            unroll!(ITEMS, |i| if ((i * LANES) as i32) < left {
                mine[i] = global::read(keys, first + i * LANES);
            });
        }
        mine
    }

    #[inline(always)]
    unsafe fn count(&self, mine: &[K; ITEMS]) {
        if self.warp_has_keys() {
            let (order, row) = (self.pass.order.afresh(), rank() / LANES * DIGITS);
            unroll!(ITEMS, |i| _ = self.slots.atomic_add(row + mine[i].digit(order, self.is_float, self.pass.byte), 1));
        }
    }

    /// A thread stands for a digit. Its count goes out before the slow part, so that later tiles need not wait.
    #[inline(always)]
    unsafe fn lay_out(&self) {
        let mut count = 0;
        unroll!(WARPS, |warp| count += self.slots.read(warp * DIGITS + rank()));
        self.statuses().publish(self.number.read(0) as usize, count, true);
        let mut next = count_before(count);
        self.shifts.write(rank(), u64::from(count) << 32 | u64::from(next));
        unroll!(WARPS, |warp| {
            let in_warp = self.slots.read(warp * DIGITS + rank());
            self.slots.write(warp * DIGITS + rank(), next);
            next += in_warp;
        });
    }

    /// Returns where the keys went, two to a word, if there are values. Zeros for the rest would take registers.
    #[inline(always)]
    unsafe fn sort(&self, mine: &[K; ITEMS]) -> [MaybeUninit<u32>; ITEMS] {
        let (row, lane, mut places) = (rank() / LANES * DIGITS, rank() % LANES, [MaybeUninit::uninit(); ITEMS]);
        if self.warp_has_keys() {
            unroll!(ITEMS, |i| {
                let digit = mine[i].digit(self.pass.order, self.is_float, self.pass.byte);
                let next = self.slots.read(row + digit);
                let alike = warp::warp_match_any(FULL_MASK, digit as u8);
                let place = next + (alike & ((1 << lane) - 1)).count_ones();
                warp::sync_warp(FULL_MASK);
                if alike >> lane == 1 {
                    self.slots.write(row + digit, place + 1);
                }
                self.sorted.write(place as usize, mine[i]);
                warp::sync_warp(FULL_MASK);
                if self.has_values {
                    places[i / 2] = MaybeUninit::new(if i.is_multiple_of(2) {
                        place
                    } else {
                        packed_now(places[i / 2].assume_init() | place << 16)
                    });
                }
            });
        }
        places
    }

    /// A thread stands for a digit again.
    #[inline(always)]
    unsafe fn find_shifts(&self) {
        let (Pass { byte, portion, .. }, laid_out) = (self.pass, self.shifts.read(rank()));
        let (count, start_in_tile, number) = ((laid_out >> 32) as u32, laid_out as u32, self.number.read(0) as usize);
        let in_other_portions = global::read(self.control, starts_at(byte as usize, portion) + rank());
        let in_earlier_tiles = self.statuses().look_back(number);
        self.statuses().publish(number, in_earlier_tiles.wrapping_add(count), false);
        let start = in_other_portions + u64::from(in_earlier_tiles);
        if number + 1 == thread::grid_dim_x() as usize {
            global::write(self.control, starts_at(byte as usize, portion + 1) + rank(), start + u64::from(count));
        }
        // A graph can change the keys after they were counted. The results are then wrong, but stay inside the arrays.
        let written = (self.keys().1 as u32).saturating_sub(start_in_tile).min(count);
        let start = start.min(self.pass.len as u64 - u64::from(written));
        self.shifts.write(rank(), start.wrapping_sub(start_in_tile.into()));
    }

    /// Neighbouring threads write neighbouring keys. Returns their digits, four to a word, if there are values.
    #[inline(always)]
    unsafe fn write(&self, new_keys: *mut K) -> [u32; ITEMS] {
        let (len, mut digits) = (self.keys().1, [0; ITEMS]);
        let mut write = core::convert::identity(
            #[inline(always)]
            |i: usize, is_wanted: bool| {
                let (place, key) = (i * DIGITS + rank(), self.sorted.read(i * DIGITS + rank()));
                let digit = key.digit(self.pass.order, self.is_float, self.pass.byte);
                if is_wanted {
                    global::write(new_keys, (self.shifts.read(digit) as usize).wrapping_add(place), key);
                }
                if self.has_values {
                    digits[i / 4] = packed_now(digits[i / 4] | (digit as u32) << (8 * (i % 4)));
                }
            },
        );
        if len == ITEMS * DIGITS && !new_keys.is_null() {
            unroll!(ITEMS, |i| write(i, true));
        } else {
            let left = left_after(rank(), len);
            unroll!(ITEMS, |i| if ((i * DIGITS) as i32) < left {
                write(i, !new_keys.is_null());
            });
        }
        digits
    }

    #[inline(always)]
    fn statuses(&self) -> Statuses {
        Statuses::of_own_digit(self.control, size_of::<K>(), self.pass.parity)
    }
}

#[inline(always)]
fn rank() -> usize {
    thread::thread_idx_x() as usize
}

/// Where in the tile this thread's first key is.
#[inline(always)]
pub(super) fn own_place(items: usize) -> usize {
    rank() / LANES * items * LANES + rank() % LANES
}
