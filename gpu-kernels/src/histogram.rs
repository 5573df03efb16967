//! Counting values in evenly spaced bins, whose edges are NumPy's to the last bit.

use cuda_std::__private::tuning::{HISTOGRAM, REDUCTION};
use cuda_std::__private::{Operands, Share, Visitor, walk_share};
use cuda_std::shared::Shared;
use cuda_std::{atomic, block, grid, thread, unroll};

use crate::number::Number;

/// Bins from `low` to `high`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bins {
    low: f64,
    high: f64,
    width: f64,
    /// `1 / width`, or 0 where the edges are too uneven for that to find a bin.
    scale: f64,
    pub(crate) count: usize,
}

impl Bins {
    /// There must be a bin, and `high - low` must be finite and above 0.
    pub fn new(low: f64, high: f64, count: usize) -> Self {
        let width = (high - low) / count as f64;
        // Then rounding moves an edge by under a quarter of a bin.
        let is_even = width > 16.0 * f64::EPSILON * low.abs().max(high.abs()) && width.is_normal() && count < 1 << 31;
        Self { low, high, width, scale: if is_even { 1.0 / width } else { 0.0 }, count }
    }

    /// Whether a value's bin can be worked out, with no search.
    #[inline(always)]
    pub fn are_even(&self) -> bool {
        self.scale > 0.0
    }

    #[inline(always)]
    pub(crate) fn holds(&self, x: f64) -> bool {
        (self.low <= x) & (x <= self.high)
    }

    #[inline(always)]
    fn edge(&self, index: f64) -> f64 {
        index * self.width + self.low
    }

    /// Finds the nearest edge, and then which side of it `x` is on.
    #[inline(always)]
    pub(crate) fn work_out(&self, x: f64) -> u32 {
        // Adding this rounds to an integer, and leaves that in the low bits. Conversions are four times as slow.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        let shifted = (x - self.low) * self.scale + ROUNDER;
        let bin = (shifted.to_bits() as u32).wrapping_sub(u32::from(x < self.edge(shifted - ROUNDER)));
        bin.min(self.count as u32 - 1)
    }

    #[inline(always)]
    pub(crate) fn search(&self, x: f64) -> usize {
        // A subnormal width can round up so far that the last edges pass the range's end.
        let (mut bin, mut end) = (if x == self.high { self.count - 1 } else { 0 }, self.count);
        while end - bin > 1 {
            let middle = bin + (end - bin) / 2;
            (bin, end) = if self.edge(middle as f64) <= x { (middle, end) } else { (bin, middle) };
        }
        bin
    }
}

/// The bins that one block counts.
struct Window {
    bins: Bins,
    first: u32,
    len: u32,
    counts: Shared<u32>,
}

impl<T: Number> Visitor<T> for Window {
    #[inline(always)]
    fn visit<const N: usize>(&mut self, _: usize, items: &mut [T; N]) {
        unroll!(N, |i| {
            let x = items[i].to_f64();
            let slot = self.bins.work_out(x).wrapping_sub(self.first);
            if self.bins.holds(x) & (slot < self.len) {
                // SAFETY: the slot is in the window, which is only used atomically meanwhile.
                unsafe { self.counts.atomic_add(slot as usize, 1) };
            }
        });
    }
}

/// Adds to `counts`. The blocks of a row of the grid share out the values, and count those in one `window` of bins.
///
/// # Safety
/// The bins must be even, and the rows must cover them. A block must have shared memory for a window of `u32`s, and
/// fewer than 2^32 values must fall to it.
#[inline(always)]
pub unsafe fn count_in_shared<const W: usize, T: Number, O: Operands<Item = T>>(
    x: O,
    len: usize,
    bins: Bins,
    window: u32,
    counts: *mut u64,
) {
    const DEPTH: usize = REDUCTION.packets_in_flight;
    let (first, row) = (thread::block_idx_y() * window, HISTOGRAM.threads as usize * W);
    let mut window = Window { bins, first, len: window.min(bins.count as u32 - first), counts: Shared::dynamic() };
    let share = Share {
        first: thread::block_idx_x() as usize * row * DEPTH + thread::thread_idx_x() as usize * W,
        row,
        teams: thread::grid_dim_x() as usize,
        end: len,
    };
    // SAFETY: the caller's condition, and barriers keep the three uses of the window apart.
    unsafe {
        block::stride(window.len as usize).for_each(|slot| window.counts.write(slot, 0));
        thread::sync_threads();
        walk_share::<W, DEPTH, O>(share, x, DEPTH, &mut window);
        thread::sync_threads();
        for slot in block::stride(window.len as usize) {
            let count = window.counts.read(slot);
            if count > 0 {
                atomic::add(counts.add(first as usize + slot), count.into());
            }
        }
    }
}

/// Adds to `counts` directly. A thread saves up values that fall in one bin, since adds to one address take turns.
///
/// # Safety
/// `x` must hold `len` elements, and `counts` one for each bin.
#[inline(always)]
pub unsafe fn count_in_global<T: Number>(x: impl Operands<Item = T>, len: usize, bins: Bins, counts: *mut u64) {
    let (mut last, mut saved) = (0, 0);
    // SAFETY: the caller's condition.
    unsafe {
        for index in grid::stride(len) {
            let x = x.load::<1>(index, false)[0].to_f64();
            if bins.holds(x) {
                let bin = if bins.are_even() { bins.work_out(x) as usize } else { bins.search(x) };
                if bin != last && saved > 0 {
                    atomic::add(counts.add(last), core::mem::take(&mut saved));
                }
                (last, saved) = (bin, saved + 1);
            }
        }
        if saved > 0 {
            atomic::add(counts.add(last), saved);
        }
    }
}
