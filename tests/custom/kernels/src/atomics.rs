//! `core`'s atomics, atomics outside the buffers, and threads that wait for each other.

use alloc::boxed::Box;
use core::hint::black_box;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicI64, AtomicU8, AtomicU32, fence};

use gridstride_std::atomic::{self, AtomicF32};
use gridstride_std::{grid, kernel, map, thread};

/// Each block adds 1 to `words[1]`, `turns` times, under a lock in `words[0]` that is taken in this `way`.
#[kernel]
pub unsafe fn count_under_lock(words: *mut u32, turns: u32, way: u32) {
    let (lock, byte) = unsafe { (AtomicU32::from_ptr(words), AtomicU8::from_ptr(words.cast())) };
    for _ in 0..turns {
        match way {
            0 => while lock.swap(1, Acquire) != 0 {},
            1 => while lock.fetch_or(1, SeqCst) != 0 {},
            2 => while byte.swap(1, AcqRel) != 0 {},
            3 => while lock.compare_exchange_weak(0, 1, Acquire, Relaxed).is_err() {},
            _ => {
                while lock.fetch_max(1, Relaxed) != 0 {}
                fence(Acquire);
            }
        }
        unsafe { *words.add(1) += 1 };
        match way {
            0 => _ = lock.fetch_sub(1, Release),
            1 => _ = lock.fetch_and(0, SeqCst),
            2 => _ = byte.fetch_xor(1, Release),
            3 => lock.store(0, Release),
            _ => {
                fence(Release);
                lock.fetch_min(0, Relaxed);
            }
        }
    }
}

/// Needs no ordering, and so must pay for none.
#[kernel]
pub unsafe fn count_relaxed(total: *mut u32) {
    unsafe { AtomicU32::from_ptr(total) }.fetch_add(1, Relaxed);
}

#[inline(never)]
fn churn(word: &AtomicU32, wide: &AtomicI64, byte: &AtomicU8, float: &AtomicF32) -> [u32; 4] {
    word.store(word.load(Acquire) + 1, Release);
    word.fetch_add(10, SeqCst);
    _ = word.compare_exchange(word.load(Relaxed), word.swap(0, AcqRel) * 2, SeqCst, SeqCst);
    word.fetch_or(1, Relaxed);
    wide.fetch_min(-5, Relaxed);
    byte.fetch_sub(3, AcqRel);
    float.store(float.load(Acquire) + 0.5, Release);
    float.fetch_add(1.5, Relaxed);
    [word.load(SeqCst), wide.load(Relaxed) as u32, byte.load(Relaxed).into(), float.load(Relaxed) as u32]
}

/// Safe code may keep an atomic in a variable, or on the heap.
#[map]
pub fn atomics_of_its_own(x: &u32, found: &mut [u32; 6]) {
    let (word, wide, byte, float) =
        (AtomicU32::new(*x), AtomicI64::new(2), AtomicU8::new(1), AtomicF32::new(*x as f32));
    let [a, b, c, d] = churn(black_box(&word), black_box(&wide), black_box(&byte), black_box(&float));
    let row = [const { AtomicU32::new(4) }; 9];
    _ = row[*x as usize % 9].compare_exchange(4, 6, AcqRel, Acquire);
    let boxed = Box::new([AtomicF32::new(1.0)]);
    boxed[0].fetch_add(2.0, Relaxed);
    *found = [a, b, c, d, row[black_box(*x) as usize % 9].load(Relaxed), boxed[0].load(Relaxed) as u32];
}

static mut TICKETS: u32 = 0;
static ARRIVED: AtomicU32 = AtomicU32::new(0);

#[kernel]
pub unsafe fn take_tickets(tickets: *mut [u32; 2]) {
    unsafe { *tickets.add(grid::thread_rank()) = [atomic::add(&raw mut TICKETS, 1), ARRIVED.fetch_add(1, Relaxed)] };
}

/// Nothing here is marked, so the CPU device cannot see it wait.
fn wait_unseen(flag: &AtomicU32) {
    while flag.load(Acquire) == 0 {
        core::hint::spin_loop();
    }
}

/// In a block of 33, the first thread waits in this `way` for the last to set `words[0]`, and then sets `words[1]`.
#[kernel]
pub unsafe fn wait_for_the_last(words: *mut u32, way: u32) {
    unsafe {
        let flag = AtomicU32::from_ptr(words);
        match (thread::thread_idx_x(), way) {
            (32, _) => return flag.store(1, Release),
            (0, 0) => while flag.load(Acquire) == 0 {},
            (0, 1) => while atomic::add(words, 0) == 0 {},
            (0, 2) => while atomic::exchange(words, 0) == 0 {},
            (0, 3) => wait_unseen(flag),
            (0, _) => while words.read_volatile() == 0 {},
            _ => return,
        }
        *words.add(1) = 5;
    }
}
