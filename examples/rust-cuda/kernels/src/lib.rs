//! Kernels in rust-cuda's style. There is no `#![no_std]`, and nothing here names gridstride.

#![allow(clippy::missing_safety_doc, improper_ctypes_definitions, static_mut_refs)]

mod rest;

use core::mem::MaybeUninit;
use core::ptr::addr_of_mut;
use core::sync::atomic::Ordering;

use cuda_std::atomic::{AtomicF32, mid};
use cuda_std::prelude::*;
use cuda_std::{GpuFloat, address_space, shared_array, warp};
pub use rest::*;

#[kernel]
pub unsafe fn hypotenuse(a: &[f32], b: &[f32], c: *mut f32) {
    let i = thread::index_1d() as usize;
    if i < a.len() {
        let element = &mut *c.add(i);
        *element = GpuFloat::sqrt(a[i] * a[i] + b[i] * b[i]);
    }
}

/// Reverses each block's 64 elements twice and then once more, through each kind of shared array.
#[kernel]
pub unsafe fn reverse(data: *mut f32) {
    #[address_space(shared)]
    static mut INSIDE: [MaybeUninit<f32>; 64] = [MaybeUninit::uninit(); 64];
    let by_macro = shared_array![f32; 64];
    let (t, i) = (thread::thread_idx_x() as usize, thread::index() as usize);

    *by_macro.add(t) = *data.add(i);
    thread::sync_threads();
    INSIDE[t].write(*by_macro.add(63 - t));
    thread::sync_threads();
    OUTSIDE[t] = MaybeUninit::new(INSIDE[63 - t].assume_init());
    thread::sync_threads();
    let inside = addr_of_mut!(INSIDE) as *mut f32;
    *inside.add(t) = OUTSIDE[63 - t].assume_init();
    *data.add(i) = INSIDE[t].assume_init();
}

#[address_space(shared)]
static mut OUTSIDE: [MaybeUninit<f32>; 64] = [MaybeUninit::uninit(); 64];

/// Sums `x`, and counts the warps.
#[kernel]
pub unsafe fn total(x: &[f32], sum: *mut f32, warps: *mut u32) {
    let mut value = x.get(thread::index_1d() as usize).copied().unwrap_or(0.0);
    for delta in [16, 8, 4, 2, 1] {
        value += warp::warp_shuffle_down(u32::MAX, value, delta, 32).0;
    }
    warp::sync_warp(u32::MAX);
    if warp::lane_id() == 0 {
        (*(sum as *const AtomicF32)).fetch_add(value, Ordering::Relaxed);
        mid::atomic_fetch_add_u32_device(warps, Ordering::SeqCst, 1);
    }
}
