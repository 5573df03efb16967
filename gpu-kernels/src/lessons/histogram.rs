//! Counting values from [0, 1) in equal bins, with atomic adds in global and in shared memory.

use core::sync::atomic::{AtomicU64, Ordering};

use cuda_std::{block, grid, kernel, shared, thread};

/// The most bins that the second kernel takes.
pub const MOST_BINS: usize = 4096;

/// Every value queues at its bin's one address.
#[kernel]
pub fn in_global_memory(x: &[f32], counts: &[AtomicU64]) {
    for i in grid::stride(x.len()) {
        counts[(x[i] * counts.len() as f32) as usize].fetch_add(1, Ordering::Relaxed);
    }
}

/// Each block counts in bins of its own, and adds those to the global ones at its end.
#[kernel]
pub fn in_shared_memory(x: &[f32], counts: &[AtomicU64]) {
    let (own, bins) = (shared![u32; MOST_BINS], counts.len().min(MOST_BINS));
    // SAFETY: every index is below `bins`, and barriers keep the three uses apart.
    unsafe {
        block::stride(bins).for_each(|bin| own.write(bin, 0));
        thread::sync_threads();
        for i in grid::stride(x.len()) {
            let bin = (x[i] * bins as f32) as usize;
            assert!(bin < bins);
            own.atomic_add(bin, 1);
        }
        thread::sync_threads();
        for bin in block::stride(bins) {
            counts[bin].fetch_add(own.read(bin).into(), Ordering::Relaxed);
        }
    }
}
