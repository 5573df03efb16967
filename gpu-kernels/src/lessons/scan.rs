//! A running sum of f32, one idea at a time. The last rung is the library's own kernel.
//!
//! # Safety
//! `y` must be as long as `x`, and `totals` must have an element for each block. From rung 2 on, the launch must have a
//! thread for each element.

#![allow(clippy::missing_safety_doc, reason = "the module states it")]

use cuda_std::{atomic, block, grid, kernel, select, shared, thread};

/// The threads in a block, from rung 3 on.
pub const THREADS: usize = 512;

/// Rung 1: each sum needs the one before, so one thread does them all.
#[kernel(block = 1)]
pub unsafe fn one_thread(x: &[f32], y: *mut f32) {
    let mut sum = 0.0;
    for (i, value) in x.iter().enumerate() {
        sum += value;
        // SAFETY: `y` is as long as `x`.
        unsafe { *y.add(i) = sum };
    }
}

/// Rung 2: a launch adds to each element the one `distance` before it. The host doubles that until it spans the array.
#[kernel]
pub unsafe fn doubling(x: &[f32], y: *mut f32, distance: usize) {
    for i in grid::stride(x.len()) {
        // SAFETY: `y` is as long as `x`.
        unsafe { *y.add(i) = if i < distance { x[i] } else { x[i - distance] + x[i] } };
    }
}

/// Rung 3, first half: each block scans its tile. The host then scans the tiles' totals in the same way.
#[kernel(block = THREADS as u32)]
pub unsafe fn scan_tiles(x: &[f32], y: *mut f32, totals: *mut f32) {
    let i = grid::thread_rank();
    // SAFETY: the whole block scans, and each thread writes its own element.
    unsafe {
        let prefix = block::scan(x.get(i).copied().unwrap_or(0.0), |a, b| a + b);
        if i < x.len() {
            *y.add(i) = prefix.inclusive;
        }
        if block::thread_rank() == 0 {
            *totals.add(grid::block_rank()) = prefix.total;
        }
    }
}

/// Rung 3, second half: each tile takes in the scanned total of those before it.
#[kernel(block = THREADS as u32)]
pub unsafe fn add_carries(carries: &[f32], y: *mut f32, len: usize) {
    if grid::block_rank() > 0 && grid::thread_rank() < len {
        // SAFETY: `y` has `len` elements, and this one is the thread's own.
        unsafe { *y.add(grid::thread_rank()) += carries[grid::block_rank() - 1] };
    }
}

/// Rung 4: one launch, in which each tile waits for the one before. `baton` is two zeros: a counter, and then the
/// number of finished tiles above the bits of their sum.
#[kernel(block = THREADS as u32)]
pub unsafe fn chained(x: &[f32], y: *mut f32, baton: *mut u64) {
    let (drawn, carried, is_first) = (shared![u64; 1], shared![f32; 1], block::thread_rank() == 0);
    // SAFETY: a barrier follows each shared write, and the baton is only used atomically.
    unsafe {
        if is_first {
            // A GPU may start blocks in any order. With this number, the tile before is sure to have started.
            drawn.write(0, atomic::add(baton, 1));
        }
        thread::sync_threads();
        let tile = drawn.read(0);
        let i = tile as usize * THREADS + block::thread_rank() as usize;
        let prefix = block::scan(x.get(i).copied().unwrap_or(0.0), |a, b| a + b);
        if is_first {
            let mut seen = atomic::load(baton.add(1));
            while seen >> 32 != tile {
                seen = atomic::load(baton.add(1));
            }
            let carry = f32::from_bits(seen as u32);
            atomic::store(baton.add(1), (tile + 1) << 32 | u64::from((carry + prefix.total).to_bits()));
            carried.write(0, carry);
        }
        thread::sync_threads();
        if i < x.len() {
            *y.add(i) = carried.read(0) + prefix.inclusive;
        }
    }
}

/// What a scan is often for: it tells each kept element its place. `gridstride bench` times this one.
#[select]
pub fn above(x: &f32, limit: f32) -> bool {
    *x > limit
}
