//! Kernels whose stack has no known size, and kernels that use the heap.

use alloc::format;
use alloc::vec::Vec;
use core::hint::black_box;

use gridstride_std::{kernel, map};

/// One thread sorts `len` elements.
#[kernel]
pub unsafe fn sort(x: *mut u32, len: usize, is_stable: bool) {
    let x = unsafe { core::slice::from_raw_parts_mut(x, len) };
    if is_stable { x.sort() } else { x.sort_unstable() }
}

pub fn nested(depth: u64) -> u64 {
    if depth == 0 { 1 } else { nested(depth - 1).rotate_left(depth as u32).wrapping_mul(31) ^ depth }
}

#[map]
pub fn recurse(x: &mut u64) {
    *x = nested(*x);
}

/// Gives the sum of the text's bytes.
#[map]
pub fn describe(x: &f64, sum: &mut u32) {
    *sum = format!("{x:.40} {:>12?} {:e}", Some(*x as u32), *x as f32).bytes().map(u32::from).sum();
}

#[map]
pub fn allocate(bytes: &mut u64) {
    let block: Vec<u8> = black_box(Vec::with_capacity(*bytes as usize));
    *bytes = block.capacity() as u64 + 3;
}
