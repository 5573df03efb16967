//! Barriers, shuffles and votes between two tests of one condition, where a compiler is tempted to copy them.
//!
//! They have a crate of their own, since the driver would compile all of `core`'s formatting into each
//! kernel that calls through a pointer.

#![no_std]
#![allow(clippy::missing_safety_doc)]

extern crate alloc;

use gridstride_std::launch::{Kernel, PtrMut, Slice, Value};
use gridstride_std::warp::{FULL_MASK, sync_warp, warp_shuffle_xor, warp_vote_ballot};
use gridstride_std::{block, grid, kernel, shared, thread};

/// Each kernel of the family takes `(x, y, one)` in blocks of this many threads.
pub const THREADS: usize = 64;

macro_rules! meeting {
    (barrier, $value:ident) => {{
        let (tile, me) = (shared![u32; THREADS], thread::thread_idx_x() as usize);
        unsafe { tile.write(me, $value) };
        thread::sync_threads();
        unsafe { tile.read(me ^ 33) }
    }};
    (count, $value:ident) => {
        $value + thread::sync_threads_count($value % 2)
    };
    (lanes, $value:ident) => {{
        unsafe { sync_warp(FULL_MASK) };
        $value + 1
    }};
    (shuffle, $value:ident) => {
        unsafe { warp_shuffle_xor(FULL_MASK, $value, 1, 32).0 }
    };
    (vote, $value:ident) => {
        $value + unsafe { warp_vote_ballot(FULL_MASK, $value % 2 == 1) }.count_ones()
    };
}

fn apply(function: impl Fn(u32) -> u32, value: u32) -> u32 {
    function(value)
}

/// Gives a closure that holds the meeting in this way.
macro_rules! wrapped {
    (closure, $meeting:ident, $one:ident) => {
        |value: u32| meeting!($meeting, value)
    };
    (function, $meeting:ident, $one:ident) => {{
        fn meet(value: u32) -> u32 {
            meeting!($meeting, value)
        }
        meet
    }};
    (generic, $meeting:ident, $one:ident) => {
        |value| apply(wrapped!(function, $meeting, $one), value)
    };
    (outlined, $meeting:ident, $one:ident) => {{
        #[inline(never)]
        fn meet(value: u32) -> u32 {
            meeting!($meeting, value)
        }
        meet
    }};
    (pointer, $meeting:ident, $one:ident) => {
        [u32::reverse_bits as fn(u32) -> u32, wrapped!(function, $meeting, $one)][$one as usize % 2]
    };
    (looped, $meeting:ident, $one:ident) => {
        |value| (0..$one).fold(value, |value, _| wrapped!(function, $meeting, $one)(value))
    };
}

macro_rules! guarded {
    (twice, $x:ident, $y:ident, $i:ident, $one:ident, $meet:ident) => {{
        let value = if $i < $x.len() { $x[$i] } else { 0 };
        let value = $meet(value);
        if $i < $x.len() {
            unsafe { *$y.add($i) = value };
        }
    }};
    (matched, $x:ident, $y:ident, $i:ident, $one:ident, $meet:ident) => {{
        let found = $x.get($i);
        let value = $meet(found.copied().unwrap_or(0));
        if found.is_some() {
            unsafe { *$y.add($i) = value };
        }
    }};
    (repeated, $x:ident, $y:ident, $i:ident, $one:ident, $meet:ident) => {{
        let (is_inside, mut turn) = ($i < $x.len() && $one > 0, 0);
        while turn < $one {
            let value = $meet(if is_inside { $x[$i] } else { 0 });
            if is_inside {
                unsafe { *$y.add($i) = value };
            }
            // LLVM unrolls a loop that it can count, which copies the meeting and does no harm.
            turn = core::hint::black_box(turn + 1);
        }
    }};
}

pub type Member = Kernel<(Slice<u32>, PtrMut<u32>, Value<u32>)>;

macro_rules! family {
    ($guards:tt $wrappers:tt [$($meeting:ident)*]) => {
        family!(@wrap $guards $([$meeting $wrappers])*);
    };
    (@wrap $guards:tt $([$meeting:ident [$($wrapper:ident)*]])*) => {
        family!(@guard $($([$meeting $wrapper $guards])*)*);
    };
    (@guard $([$meeting:ident $wrapper:ident [$($guard:ident)*]])*) => { pastey::paste! {
        $($(
            #[kernel]
            pub unsafe fn [<$meeting _ $wrapper _ $guard>](x: &[u32], y: *mut u32, one: u32) {
                let (i, meet) = (grid::thread_rank(), wrapped!($wrapper, $meeting, one));
                guarded!($guard, x, y, i, one, meet);
                _ = one;
            }
        )*)*

        #[cfg(not(target_os = "cuda"))]
        pub fn family() -> alloc::vec::Vec<Member> {
            alloc::vec![$($([<$meeting _ $wrapper _ $guard>](),)*)*]
        }
    }};
}

family!([twice matched repeated] [closure function generic outlined pointer looped] [barrier count lanes shuffle vote]);

fn all_total(value: u32) -> u32 {
    let total = shared![u32; 1];
    unsafe {
        if let Some(sum) = block::reduce(value, |a, b| a + b) {
            total.write(0, sum);
        }
        thread::sync_threads();
        total.read(0)
    }
}

#[kernel]
pub unsafe fn block_totals(x: &[u32], y: *mut u32) {
    let i = grid::thread_rank();
    let total = all_total(if i < x.len() { x[i] } else { 0 });
    if i < x.len() {
        unsafe { *y.add(i) = total };
    }
}

/// One barrier in the source, which the lanes of a warp reach by two calls.
#[kernel]
pub unsafe fn from_both_arms(y: *mut u32) {
    let (me, exchange) = (thread::thread_idx_x(), wrapped!(function, barrier, me));
    unsafe {
        if me.is_multiple_of(3) {
            y.add(me as usize).write_volatile(7);
            *y.add(me as usize) += exchange(me);
        } else {
            *y.add(me as usize) = 2 * exchange(100 + me);
        }
    }
}
