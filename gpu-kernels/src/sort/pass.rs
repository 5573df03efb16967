//! One pass of a sort, as one block sees it.

use cuda_std::__private::opaque_word;
use cuda_std::__private::tuning::SORT;
use cuda_std::shared::Shared;
use cuda_std::warp::{self, FULL_MASK};
use cuda_std::{atomic, block, global, shared, thread, unroll};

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

/// The statuses of one digit. Below a count, a status has the launch's parity, and a bit that is set if the count is
/// the tile's own and not that of all tiles up to it. So what the last launch left need not be cleared.
struct Statuses {
    first: *mut u32,
    parity: u32,
}

impl Statuses {
    #[inline(always)]
    unsafe fn publish(&self, tile: usize, count: u32, is_own: bool) {
        // SAFETY: the caller's condition is that the tile exists.
        unsafe { atomic::store(self.first.add(tile * DIGITS), count << 2 | u32::from(is_own) << 1 | self.parity) };
    }

    /// The count of all earlier tiles.
    #[inline(always)]
    unsafe fn look_back(&self, tile: usize) -> u32 {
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

/// Left to itself, the compiler would keep the parts in registers of their own.
#[inline(always)]
fn packed_now(word: u32) -> u32 {
    opaque_word(word as i32) as u32
}

/// Moves one tile of the keys, and any values, to their places. Null new keys are not written.
///
/// # Safety
/// The arrays must hold `pass.len` elements, and none may overlap. A block must have `SORT.tile_bytes` of dynamic shared
/// memory. `control` must be as the sort's earlier launches left it, and they must have had the same grid.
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
    let (rank, tiles) = (thread::thread_idx_x() as usize, thread::grid_dim_x() as usize);
    let (warp, lane) = (rank / LANES, rank % LANES);
    let (sorted, drawn) = (Shared::<K>::dynamic(), shared![u32; 1]);
    // First how many keys of each digit each warp has, and then where in the sorted tile the next of them goes.
    let slots = shared![u32; WARPS * DIGITS];
    // What to add to a place in the sorted tile, for each digit.
    let shifts = shared![u64; DIGITS];
    let digit_of = core::convert::identity(
        #[inline(always)]
        |key: K| key.digit(pass.order, is_float, pass.byte),
    );
    // SAFETY: places are checked against the tile's length, and barriers keep the uses of shared memory apart. The counts
    // are those of these keys, so every key gets a place of its own inside the new array.
    unsafe {
        if rank == 0 {
            // Tiles are numbered as they start, so a block only waits for blocks that are running.
            let ticket = atomic::add(control, 1);
            if ticket as usize == tiles - 1 {
                atomic::store(control, 0);
            }
            drawn.write(0, ticket as u32);
        }
        unroll!(WARPS, |warp| slots.write(warp * DIGITS + rank, 0));
        thread::sync_threads();
        let tile = drawn.read(0) as usize;
        let start = (pass.portion * tiles + tile) * ITEMS * DIGITS;
        let len = pass.len.saturating_sub(start).min(ITEMS * DIGITS);
        let (own, is_whole, has_keys) =
            (warp * ITEMS * LANES + lane, len == ITEMS * DIGITS, warp * ITEMS * LANES < len);
        let values = values.map(|(from, to)| Values::<ITEMS> { from, to, pass, start, len });

        // A short tile is padded with keys that sort last, and are never written.
        let mut mine = [K::last(pass.order, is_float); ITEMS];
        if is_whole {
            unroll!(ITEMS, |i| mine[i] = global::read(keys, start + own + i * LANES));
        } else {
            unroll!(ITEMS, |i| if own + i * LANES < len {
                mine[i] = global::read(keys, start + own + i * LANES);
            });
        }
        if let Some(values) = &values {
            values.prefetch();
        }
        if has_keys {
            unroll!(ITEMS, |i| _ = slots.atomic_add(warp * DIGITS + digit_of(mine[i]), 1));
        }
        thread::sync_threads();

        // Here a thread stands for a digit. The count goes out before the slow part, so that later tiles need not wait.
        let first = control.add(starts_at(size_of::<K>(), 0)).cast::<u32>().add(rank);
        let (statuses, mut count) = (Statuses { first, parity: pass.parity }, 0);
        unroll!(WARPS, |warp| count += slots.read(warp * DIGITS + rank));
        statuses.publish(tile, count, true);
        let digit_start = block::scan(count, u32::wrapping_add).inclusive - count;
        let mut next = digit_start;
        unroll!(WARPS, |warp| {
            let in_warp = slots.read(warp * DIGITS + rank);
            slots.write(warp * DIGITS + rank, next);
            next += in_warp;
        });
        thread::sync_threads();

        // Two places to a word.
        let mut places = [0; ITEMS];
        if has_keys {
            unroll!(ITEMS, |i| {
                let digit = digit_of(mine[i]);
                let alike = warp::warp_match_any(FULL_MASK, digit as u8);
                let place = slots.read(warp * DIGITS + digit) + (alike & ((1 << lane) - 1)).count_ones();
                warp::sync_warp(FULL_MASK);
                if alike >> lane == 1 {
                    slots.write(warp * DIGITS + digit, place + 1);
                }
                warp::sync_warp(FULL_MASK);
                sorted.write(place as usize, mine[i]);
                if values.is_some() {
                    places[i / 2] = packed_now(places[i / 2] | place << (16 * (i % 2)));
                }
            });
        }

        let all_before = global::read(control, starts_at(pass.byte as usize, pass.portion) + rank);
        let before = statuses.look_back(tile);
        statuses.publish(tile, before + count, false);
        if tile == tiles - 1 {
            let next_start = all_before + u64::from(before + count);
            global::write(control, starts_at(pass.byte as usize, pass.portion + 1) + rank, next_start);
        }
        // A graph can change the keys after they were counted. The results are then wrong, but stay inside the arrays.
        let written = (len as u32).saturating_sub(digit_start).min(count);
        let run_start = all_before.wrapping_add(before.into()).min(pass.len as u64 - u64::from(written));
        shifts.write(rank, run_start.wrapping_sub(digit_start.into()));
        thread::sync_threads();

        // Four digits to a word.
        let mut digits = [0; ITEMS];
        let mut write = core::convert::identity(
            #[inline(always)]
            |i: usize, is_wanted: bool| {
                let key = sorted.read(i * DIGITS + rank);
                let (digit, place) = (digit_of(key), i * DIGITS + rank);
                if is_wanted {
                    global::write(new_keys, (shifts.read(digit) as usize).wrapping_add(place), key);
                }
                if values.is_some() {
                    digits[i / 4] = packed_now(digits[i / 4] | (digit as u32) << (8 * (i % 4)));
                }
            },
        );
        if is_whole && !new_keys.is_null() {
            unroll!(ITEMS, |i| write(i, true));
        } else {
            unroll!(ITEMS, |i| if i * DIGITS + rank < len {
                write(i, !new_keys.is_null());
            });
        }
        if let Some(values) = values {
            values.follow(&places, &digits, shifts);
        }
    }
}
