//! Kernels that were ported from CUDA C++ line by line. Each takes `(x, picks, y, n)`: three arrays of one length,
//! where `picks` holds indices into the others, and a size.

#![no_std]
#![allow(clippy::missing_safety_doc, reason = "each is launched as its original is")]

pub mod programs;
pub mod terms;

#[cfg(not(target_os = "cuda"))]
use gridstride_std::launch::{Kernel, PtrMut, Slice, Value};
use gridstride_std::thread;

#[cfg(not(target_os = "cuda"))]
pub type Port<T> = (&'static str, fn() -> Kernel<(Slice<T>, Slice<u32>, PtrMut<T>, Value<u32>)>);

fn index_x() -> usize {
    thread::block_idx_x() as usize * thread::block_dim_x() as usize + thread::thread_idx_x() as usize
}

fn index_y() -> usize {
    thread::block_idx_y() as usize * thread::block_dim_y() as usize + thread::thread_idx_y() as usize
}
