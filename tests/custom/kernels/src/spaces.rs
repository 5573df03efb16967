//! Pointers whose address space the builder must find, or must leave alone. Each block has 64 threads.

use gridstride_std::{atomic, global, kernel, shared_array, thread};

/// A pointer in a value.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Target {
    pub offset: usize,
    pub start: *mut u32,
}

/// A scan with two arrays that change places, whose totals are counted by atomics.
#[kernel]
pub unsafe fn scan_and_count(x: &[u32], y: *mut u32) {
    let (mut from, mut to, counts) = (shared_array![u32; 64], shared_array![u32; 64], shared_array![u32; 64]);
    let (t, mut gap) = (thread::thread_idx_x() as usize, 1);
    unsafe {
        (*from.add(t), *counts.add(t)) = (x[t], 0);
        while gap < thread::block_dim_x() as usize {
            thread::sync_threads();
            *to.add(t) = *from.add(t) + if t >= gap { *from.add(t - gap) } else { 0 };
            (from, to, gap) = (to, from, 2 * gap);
        }
        atomic::add(counts.add(*from.add(t) as usize % 64), 1);
        thread::sync_threads();
        atomic::add(y.add(t), core::slice::from_raw_parts(counts, t + 1).iter().sum());
    }
}

#[kernel]
pub unsafe fn through_a_value(target: Target) {
    unsafe { *target.start.add(target.offset + thread::thread_idx_x() as usize) += 1 };
}

/// Thread `t` finds `1000 * ways[t] + t`. The ways are shared, global and local memory, and then shared memory by a
/// pointer that was kept in memory.
#[kernel]
pub unsafe fn either_space(ways: &[u32], y: *mut u32) {
    let (tile, kept, t) = (shared_array![u32; 64], shared_array![*mut u32; 64], thread::thread_idx_x() as usize);
    let mut own = [0u32; 64];
    unsafe {
        *kept.add(63 - t) = tile.add(63 - t);
        thread::sync_threads();
        let (way, pointers) = (ways[t], [tile.add(t), y.add(t), own.as_mut_ptr().add(t), *kept.add(t)]);
        let pointer = if way < 2 { if way == 0 { pointers[0] } else { pointers[1] } } else { pointers[way as usize] };
        pointer.write_volatile(1000 * way + t as u32);
        global::write(y, t, pointer.read_volatile());
    }
}

/// Reaches global memory by its distance from a shared array.
#[kernel]
pub unsafe fn by_distance(y: *mut u32) {
    let (distances, t) = (shared_array![usize; 64], thread::thread_idx_x() as usize);
    unsafe {
        *distances.add(63 - t) = (y.add(63 - t) as usize).wrapping_sub(distances as usize);
        thread::sync_threads();
        *((distances as usize).wrapping_add(*distances.add(t)) as *mut u32) = t as u32;
    }
}

/// One thread copies four elements.
#[kernel]
pub unsafe fn copy_four(x: &[u32], places: [usize; 4], y: *mut u32) {
    for (i, place) in places.into_iter().enumerate() {
        unsafe { *y.add(i) = x[place] };
    }
}
