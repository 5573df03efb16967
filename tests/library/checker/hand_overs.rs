//! Data that passes from thread to thread through fences and atomics.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use gridstride_std::thread::{block_fence, device_fence};

use super::*;

fn no_fence() {}

/// Thread `from` writes element 0 and raises the flag in element 2. Thread `to` waits and adds 1.
#[traced]
unsafe fn hand_over(out: *mut u32, [from, to]: [usize; 2], release: fn(), acquire: fn()) {
    unsafe {
        if grid::thread_rank() == from {
            *out = 10;
            release();
            atomic::store(out.add(2), 1);
        } else if grid::thread_rank() == to {
            while atomic::load(out.add(2)) == 0 {}
            acquire();
            *out += 1;
        }
    }
}

fn lock_unseen(lock: &AtomicU32) {
    while lock.swap(1, Acquire) != 0 {}
}

planted! {
    no_release: Race, threads [0, 0], "the other thread needs a `device_fence`", |out, me| { hand_over(out, [0, 64], no_fence, device_fence) }
    no_acquire: Race, threads [0, 0], "atomic, this thread needs a `device_fence`", |out, me| { hand_over(out, [0, 64], device_fence, no_fence) }
    neither_in_a_block: Race, threads [0, 40], "(release); and this thread needs a `block_fence`", |out, me| { hand_over(out, [40, 0], no_fence, no_fence) }
    a_block_fence_to_release: Race, threads [0, 0], "(release), where a `block_fence` does not reach", |out, me| { hand_over(out, [0, 64], block_fence, device_fence) }
    a_block_fence_to_acquire: Race, threads [0, 0], "(acquire), where a `block_fence` does not reach", |out, me| { hand_over(out, [0, 64], device_fence, block_fence) }
    a_write_after_the_fence: Race, threads [0, 0], "the other thread needs", |out, me| {
        if me == 0 {
            atomic::load(out.add(2));
            device_fence();
            *out += 1;
            atomic::add(out.add(2), 1);
        }
    }
    the_wrong_flag: Race, threads [0, 0], "read no atomic that the other wrote", |out, me| {
        if me == 0 {
            atomic::load(out.add(4));
            device_fence();
            *out += 1;
            device_fence();
            atomic::add(out.add(2), 1);
        }
    }
    a_relaxed_lock: Race, threads [1, 0], "this thread needs", |out, me| {
        let lock = AtomicU32::from_ptr(out.add(2));
        while lock.swap(1, Relaxed) != 0 {}
        *out += 1;
        lock.store(0, Release);
    }
    a_lock_that_is_not_seen: Race, threads [1, 0], "cannot see `core`'s atomics", |out, me| {
        let lock = AtomicU32::from_ptr(out.add(2));
        lock_unseen(lock);
        *out += 1;
        lock.store(0, Release);
    }
    a_plain_read_of_an_atomic: Race, threads [1, 0], "atomically", |out, me| {
        if me == 0 { AtomicU32::from_ptr(out).fetch_add(1, Relaxed); } else { *out.add(me) = *out }
    }
}

sound! {
    across_blocks: sum 12, |out, me| { hand_over(out, [0, 64], device_fence, device_fence) }
    within_a_block: sum 12, |out, me| { hand_over(out, [40, 0], block_fence, block_fence) }
    an_atomic_load_beside_a_plain_read: sum 0, |out, me| { _ = atomic::load(out) + *out }
    a_lock_that_one_lane_takes_for_its_warp: sum 128, |out, me| {
        if me.is_multiple_of(32) {
            while atomic::compare_exchange(out.add(100), 0, 1) != 0 {}
            device_fence();
        }
        sync_warp(FULL_MASK);
        *out.add(me % 32) += 1;
        sync_warp(FULL_MASK);
        if me.is_multiple_of(32) {
            device_fence();
            atomic::store(out.add(100), 0);
        }
    }
    a_lock_that_one_thread_takes_for_its_block: sum 128, |out, me| {
        while me == 0 && atomic::exchange(out.add(100), 1) != 0 {}
        thread::sync_threads();
        device_fence();
        *out.add(me) += 1;
        device_fence();
        thread::sync_threads();
        if me == 0 { atomic::store(out.add(100), 0) }
    }
    through_two_warp_barriers: sum 4, |out, me| {
        let cell = out.add(grid::block_rank());
        if me == 0 { *cell = 1 }
        if me < 2 { sync_warp(0b011) }
        if me == 1 || me == 2 { sync_warp(0b110) }
        if me == 2 { *cell += 1 }
    }
    within_a_block_and_then_across: sum 114, |out, me| {
        hand_over(out, [40, 0], block_fence, block_fence);
        if grid::thread_rank() == 0 {
            device_fence();
            atomic::store(out.add(4), 1);
        } else if grid::thread_rank() == 64 {
            while atomic::load(out.add(4)) == 0 {}
            device_fence();
            *out += 101;
        }
    }
}
