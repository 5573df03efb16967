//! A reduction of each segment of an array, or of each row, at one speed for any mix of lengths.
//!
//! Lay the segments end to end, with a gap after each to stand for its fixed cost, and cut that line into equal cells.
//! A warp takes the segments that start in one cell. It gives each as many lanes as its length deserves, so it can work
//! on several at once. A segment that is longer than a cell is cut into chunks, which the warps of later cells take,
//! and a second launch joins their totals. So the order of a segment's terms depends on its length alone.

use gridstride_macros::inline_on_a_gpu;

use super::Operands;
use super::reduce::Reducer;
use super::results::{Part, Results};
use super::tuning::{PART_BLOCKS, PARTS, loads_within, packets_loaded_together};
use crate::arch::{self, Shuffle, opaque};
use crate::warp::{self, FULL_MASK, WARP_SIZE};
use crate::{Pod, global, grid, unroll};

const DEPTH: usize = PARTS.packets_in_flight;
const LANES: usize = WARP_SIZE as usize;

/// How an array is divided.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Segments {
    /// The array's elements.
    pub len: usize,
    /// The segments.
    pub count: usize,
    /// The length of each, where there are no offsets.
    pub row_len: usize,
    /// The length of a cell and of a chunk.
    pub chunk: usize,
    /// 1 in the launch that joins the chunks.
    pub is_joining: usize,
}

impl Segments {
    /// The cells, and so the warps.
    #[inline(always)]
    pub fn cells(&self) -> usize {
        (self.len + PARTS.gap * self.count).div_ceil(self.chunk)
    }

    /// The first segment that starts in `cell` or after it. Whatever the offsets are, it never falls as `cell` rises,
    /// so every segment has exactly one warp.
    ///
    /// # Safety
    /// `offsets` must hold `count` elements.
    #[inline(always)]
    pub unsafe fn search(&self, offsets: *const u64, cell: usize) -> usize {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low + (high - low) / 2;
            // SAFETY: the caller's condition.
            let start = (unsafe { global::read(offsets, middle) } as usize).min(self.len);
            (low, high) =
                if start + PARTS.gap * middle < cell * self.chunk { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    /// What `search` gives, from the plan if there is one.
    #[inline(always)]
    pub(super) unsafe fn first_in(&self, plan: *const u64, cell: usize) -> usize {
        if plan.is_null() {
            return (cell * self.chunk).div_ceil(self.row_len + PARTS.gap).min(self.count);
        }
        // SAFETY: the caller's condition is that the plan has this cell.
        unsafe { global::read(plan, cell) as usize }
    }

    /// The cell in which a segment starts.
    #[inline(always)]
    pub(super) fn home_of(&self, segment: usize, part: Part) -> usize {
        (part.first + PARTS.gap * segment) / self.chunk
    }

    /// A segment's elements, which are inside the array whatever the offsets say.
    #[inline(always)]
    pub(super) unsafe fn part(&self, offsets: *const u64, segment: usize) -> Part {
        if offsets.is_null() {
            return Part { first: segment * self.row_len, step: 1, len: self.row_len };
        }
        // SAFETY: the caller's condition is that the segment exists.
        let (first, end) = unsafe { (global::read(offsets, segment), global::read(offsets, segment + 1)) };
        let (first, end) = ((first as usize).min(self.len), (end as usize).min(self.len));
        Part { first, step: 1, len: end.saturating_sub(first) }
    }
}

/// Reduces each segment into `results`. `job.chunk` is `PARTS.packets_per_chunk` packets.
///
/// # Safety
/// There must be a warp for each cell, or to join, a thread. The arrays must hold `job.len` elements, and may be
/// updated only if there are no offsets. Otherwise `offsets` must hold `job.count + 1`, and `plan` what `search` gives
/// for each cell and one more. If a segment can be longer than a chunk, `partials` must hold two for each cell.
#[inline(always)]
pub unsafe fn reduce_segments<const W: usize, O: Operands, R: Reducer<O::Item>>(
    operands: O,
    job: Segments,
    (offsets, plan, partials): (*const u64, *const u64, *mut R::Accumulator),
    reducer: &R,
    results: impl Results<R::Accumulator>,
) {
    let job = Segments { chunk: PARTS.packets_per_chunk * W, ..job };
    if job.is_joining == 1 {
        // SAFETY: the caller's condition.
        return unsafe { join_chunks(job, (offsets, plan, partials), reducer, results) };
    }
    let (cell, lane, chunk) = (grid::thread_rank() / LANES, warp::lane_id() as usize, job.chunk);
    if cell >= job.cells() {
        return;
    }
    // SAFETY: segments are below `job.count`, parts are inside the array, and so their chunks start inside the cells.
    // A cell's first partial is for a segment that comes from an earlier cell, and its second for one that goes on.
    unsafe {
        let (first, end) = (job.first_in(plan, cell), job.first_in(plan, cell + 1));
        let mut next = if offsets.is_null() && job.row_len <= chunk { first } else { first.saturating_sub(1) };
        while next < end {
            let segment = next + lane;
            let part = job.part(offsets, segment.min(end - 1));
            let skipped = if segment < first { cell.saturating_sub(job.home_of(segment, part)) * chunk } else { 0 };
            let is_wanted = if segment < first { 0 < skipped && skipped < part.len } else { segment < end };
            let len = if is_wanted { (part.len - skipped).min(chunk) } else { 0 };
            let total = reduce_pieces::<W, O, R>(operands, part.first + skipped, len as u32, reducer);
            if is_wanted {
                match (segment < first, segment == end - 1 && part.len > chunk) {
                    (false, false) => results.write(segment, [total], part),
                    (is_later_chunk, _) => global::write(partials, 2 * cell + usize::from(!is_later_chunk), total),
                }
            }
            next += LANES;
        }
    }
}

/// Each lane names a piece of the arrays, and gets its total.
#[inline(always)]
unsafe fn reduce_pieces<const W: usize, O: Operands, R: Reducer<O::Item>>(
    operands: O,
    start: usize,
    len: u32,
    reducer: &R,
) -> R::Accumulator {
    let lane = warp::lane_id();
    // A piece gets `1 << own_level` lanes.
    let own_level = len.div_ceil((W * DEPTH) as u32).next_power_of_two().min(WARP_SIZE).trailing_zeros();
    let (mut own_total, mut waiting) = (reducer.identity(), arch::ballot(FULL_MASK, len > 0));
    while waiting != 0 {
        // SAFETY: the whole warp is here, and a piece's elements are shared out among the lanes of its group.
        unsafe {
            let level = from_lane(own_level, waiting.trailing_zeros());
            let alike = arch::ballot(FULL_MASK, own_level == level) & waiting;
            let (lanes, group) = (1 << level, lane >> level);
            let owner = nth_set_bit(alike, group);
            let (start, len) = (from_lane(start as u64, owner) as usize, from_lane(len, owner));
            let len = if group < alike.count_ones() { len } else { 0 };
            let mut total = fold_share::<W, O, R>(operands, start, len, lane & (lanes - 1), lanes, reducer);
            let mut distance = lanes / 2;
            while distance > 0 {
                let other = arch::shuffle(Shuffle::Down, FULL_MASK, total, distance, WARP_SIZE, false);
                if lane & (lanes - 1) < distance {
                    total = reducer.combine(total, other);
                }
                distance /= 2;
            }
            let leader = (alike & ((1 << lane) - 1)).count_ones() << level;
            let (total, is_done) = (from_lane(total, leader), alike >> lane & 1 == 1 && leader < WARP_SIZE);
            if is_done {
                own_total = total;
            }
            waiting &= !arch::ballot(FULL_MASK, is_done);
        }
    }
    own_total
}

#[inline(always)]
unsafe fn from_lane<T: Pod>(value: T, lane: u32) -> T {
    // SAFETY: the caller's condition is that the whole warp is here.
    unsafe { arch::shuffle(Shuffle::Index, FULL_MASK, value, lane % WARP_SIZE, WARP_SIZE, false) }
}

/// Counts from 0, and from the lowest bit.
#[inline(always)]
fn nth_set_bit(bits: u32, mut n: u32) -> u32 {
    let mut place = 0;
    unroll!(5, |level| {
        let width = 16 >> level;
        let below = (bits >> place & ((1 << width) - 1)).count_ones();
        if n >= below {
            (n, place) = (n - below, place + width);
        }
    });
    place
}

/// Folds every `lanes`th packet of a piece, from packet `member` on.
#[inline(always)]
unsafe fn fold_share<const W: usize, O: Operands, R: Reducer<O::Item>>(
    operands: O,
    start: usize,
    len: u32,
    member: u32,
    lanes: u32,
    reducer: &R,
) -> R::Accumulator {
    let (mut total, row, mut at) = (reducer.identity(), lanes * W as u32, member * W as u32);
    let together = const { packets_loaded_together(size_of::<[O::Item; W]>()) };
    // SAFETY: every place is checked against `len`, and whole packets are aligned.
    unsafe {
        if const { arch::SPECIALISES } && operands.are_aligned::<W>() && start.is_multiple_of(W) {
            while at + (DEPTH as u32 - 1) * row + W as u32 <= len {
                let index = |packet: usize| start + (at + packet as u32 * row) as usize;
                let mut packets = [operands.load::<W>(index(0), true); DEPTH];
                unroll!(DEPTH - 1, |i| if i + 1 < together {
                    packets[i + 1] = operands.load(index(i + 1), true)
                });
                unroll!(DEPTH, |i| {
                    total = reducer.fold_packet(total, index(i), &mut packets[i]);
                    operands.store(index(i), true, packets[i]);
                    if i + together < DEPTH {
                        packets[i + together] = operands.load(index(i + together), true);
                    }
                });
                at += DEPTH as u32 * row;
            }
        }
        while at < len {
            let place = |packet: usize, i: usize| at + packet as u32 * row + i as u32;
            let index = |packet: usize, i: usize| start + (at + packet as u32 * row) as usize + i;
            let mut items = [[operands.load::<1>(index(0, 0), false); W]; DEPTH];
            unroll!(DEPTH, |packet| unroll!(W, |i| if packet < together && packet + i > 0 && place(packet, i) < len {
                items[packet][i] = operands.load(index(packet, i), false);
            }));
            unroll!(DEPTH, |packet| unroll!(W, |i| if packet < together && place(packet, i) < len {
                total = reducer.fold(total, index(packet, i), &mut items[packet][i][0]);
                operands.store(index(packet, i), false, items[packet][i]);
            }));
            at += together as u32 * row;
        }
    }
    total
}

/// A thread looks at one cell, whose last segment may be a long one.
#[inline(always)]
unsafe fn join_chunks<Item, R: Reducer<Item>>(
    job: Segments,
    (offsets, plan, partials): (*const u64, *const u64, *mut R::Accumulator),
    reducer: &R,
    results: impl Results<R::Accumulator>,
) {
    let (cell, lane) = (grid::thread_rank(), warp::lane_id());
    let (mut segment, mut part) = (0, Part { first: 0, step: 1, len: 0 });
    // SAFETY: as in `reduce_segments`, and the whole warp is here.
    unsafe {
        if cell < job.cells() && job.first_in(plan, cell) < job.first_in(plan, cell + 1) {
            segment = job.first_in(plan, cell + 1) - 1;
            part = job.part(offsets, segment);
        }
        let (chunks, home) = (part.len.div_ceil(job.chunk), job.home_of(segment, part));
        let is_long = chunks > PARTS.chunks_for_a_lane;
        let mut later = fold_chunks::<1, _, _>(partials, home + 1, home + if is_long { 0 } else { chunks }, reducer);
        let mut waiting = arch::ballot(FULL_MASK, is_long);
        while waiting != 0 {
            let owner = waiting.trailing_zeros();
            let (start, end) = (from_lane(home as u64, owner), from_lane((home + chunks) as u64, owner));
            let share = fold_chunks::<LANES, _, _>(partials, start as usize + 1 + lane as usize, end as usize, reducer);
            let total = warp::reduce(
                share,
                #[inline(always)]
                |a, b| reducer.combine(a, b),
            );
            let total = from_lane(total.unwrap_or(share), 0);
            if owner == lane {
                later = total;
            }
            waiting &= waiting - 1;
        }
        if chunks > 1 {
            results.write(segment, [reducer.combine(global::read(partials, 2 * cell + 1), later)], part);
        }
    }
}

/// Combines the first partial of every `STEP`th cell below `end`, from `cell` on.
#[inline_on_a_gpu]
unsafe fn fold_chunks<const STEP: usize, Item, R: Reducer<Item>>(
    partials: *const R::Accumulator,
    mut cell: usize,
    end: usize,
    reducer: &R,
) -> R::Accumulator {
    let mut total = reducer.identity();
    let together = const { loads_within(PART_BLOCKS.chunk_bytes_in_flight, size_of::<R::Accumulator>()) };
    // SAFETY: the caller's condition is that the cells exist.
    unsafe {
        while const { arch::SPECIALISES } && cell + (together - 1) * STEP < end {
            let mut loaded = [total; 16];
            unroll!(16, |i| if i < together {
                loaded[i] = global::read(partials, 2 * (cell + i * STEP));
            });
            unroll!(16, |i| if i < together {
                total = reducer.combine(total, loaded[i]);
            });
            cell = opaque(cell + together * STEP);
        }
        while cell < end {
            total = reducer.combine(total, global::read(partials, 2 * cell));
            cell += STEP;
        }
    }
    total
}
