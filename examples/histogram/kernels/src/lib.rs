//! A histogram of bytes, counted in shared memory.

#![no_std]

use gridstride_std::{atomic, block, grid, kernel, shared, thread};

pub const BINS: usize = 256;

/// Each block counts its share in bins of its own, where atomics are cheap, and adds them to `bins`.
///
/// # Safety
/// `bins` must hold `BINS` elements.
#[kernel]
pub unsafe fn histogram(bytes: &[u8], bins: *mut u32) {
    let own = shared![u32; BINS];
    // SAFETY: barriers part the clearing, the counting and the reading.
    unsafe {
        for bin in block::stride(BINS) {
            own.write(bin, 0);
        }
        thread::sync_threads();
        for i in grid::stride(bytes.len()) {
            own.atomic_add(usize::from(bytes[i]), 1);
        }
        thread::sync_threads();
        for bin in block::stride(BINS) {
            atomic::add(bins.add(bin), own.read(bin));
        }
    }
}
