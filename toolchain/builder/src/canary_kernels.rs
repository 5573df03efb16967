//! No module of this crate: `canaries.rs` compiles it for the GPU, and says what it expects of each kernel.

use core::sync::atomic::{AtomicU32, Ordering};

use gridstride_std::{kernel, shared, thread, warp};

fn wait(value: u32) -> u32 {
    thread::sync_threads_count(0);
    value
}

fn pass_on(value: u32) -> u32 {
    unsafe { warp::warp_shuffle_down(warp::FULL_MASK, value, 1, 32).0 }
}

fn wait_plainly(value: u32) -> u32 {
    thread::sync_threads();
    value
}

#[inline(never)]
fn wait_out_of_line(value: u32) -> u32 {
    wait(value) + 1
}

macro_rules! between_guards {
    ($x:ident, $len:ident, $i:expr, $function:expr) => {{
        let (i, function) = ($i, $function);
        let value = if i < $len { unsafe { *$x.add(i) } } else { 0 };
        let value = function(value);
        if i < $len {
            unsafe { *$x.add(i) = value + 1 };
        }
    }};
}

#[kernel]
pub unsafe fn barrier_in_a_function(x: *mut u32, len: usize) {
    between_guards!(x, len, thread::index_1d() as usize, wait_plainly);
}

#[kernel]
pub unsafe fn barrier_out_of_line(x: *mut u32, len: usize) {
    between_guards!(x, len, thread::thread_idx_x() as usize, wait_out_of_line);
}

#[kernel]
pub unsafe fn barrier_behind_a_pointer(x: *mut u32, len: usize, which: usize) {
    static FUNCTIONS: [fn(u32) -> u32; 4] = [wait, wait_out_of_line, wait_plainly, pass_on];
    between_guards!(x, len, thread::thread_idx_x() as usize, FUNCTIONS[which % 4]);
}

#[kernel]
pub unsafe fn shuffle_in_a_function(x: *mut u32, len: usize) {
    between_guards!(x, len, thread::index_1d() as usize, pass_on);
}

#[kernel]
pub unsafe fn lock(x: *mut u32) {
    let lock = unsafe { AtomicU32::from_ptr(x) };
    if lock.swap(1, Ordering::Acquire) == 0 {
        unsafe { *x.add(1) += 1 };
        lock.fetch_sub(1, Ordering::Release);
    }
}

#[kernel]
pub unsafe fn wrapping_index(x: *mut u32, i: i8) {
    unsafe { *x = *x.offset(i.into()) ^ *x.offset(i.wrapping_add(1).into()) };
}

#[kernel]
pub unsafe fn arithmetic(x: *mut f32, a: f32, b: f32) {
    unsafe { *x = (*x * a + b) / a };
}

#[kernel]
pub unsafe fn remainder(x: *mut f64, y: f64) {
    unsafe { *x %= y };
}

#[kernel(max_threads = 64)]
pub unsafe fn two_shared_arrays(x: *mut u32) {
    fn slot<T>() -> gridstride_std::shared::Shared<u32> {
        shared![u32; 1]
    }
    let (a, b) = (slot::<u8>(), slot::<i8>());
    unsafe {
        a.write(0, 1);
        b.write(0, 2);
        *x = 10 * a.read(0) + b.read(0);
    }
}
