//! A thread's place in its block and grid, and the block's barrier.

use crate::arch;
pub use crate::compat::thread::*;

/// An x, a y and a z.
#[cfg(not(feature = "rust-cuda"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Vec3<T> {
    pub x: T,
    pub y: T,
    pub z: T,
}

macro_rules! positions {
    ($($name:ident: $doc:literal;)*) => {$(
        #[doc = concat!($doc, ".")]
        #[inline(always)]
        pub fn $name() -> Vec3<u32> {
            let [x, y, z] = arch::$name();
            Vec3 { x, y, z }
        }
        positions!($name $doc x y z);
    )*};
    ($name:ident $doc:literal $($axis:ident)*) => { pastey::paste! {$(
        #[doc = concat!($doc, ", along ", stringify!($axis), ".")]
        #[inline(always)]
        pub fn [<$name _ $axis>]() -> u32 {
            $name().$axis
        }
    )*}};
}

positions! {
    thread_idx: "This thread's index in its block";
    block_idx: "This block's index in the grid";
    block_dim: "The number of threads in a block";
    grid_dim: "The number of blocks in the grid";
}

/// Waits until every thread of the block has reached this call. Their earlier writes can then be read.
#[inline(always)]
#[track_caller]
pub fn sync_threads() {
    arch::barrier();
}

/// [`sync_threads`], and returns how many threads passed a `predicate` that is not zero.
#[inline(always)]
#[track_caller]
pub fn sync_threads_count(predicate: u32) -> u32 {
    arch::barrier_count(predicate != 0)
}

/// [`sync_threads`], and returns 1 if no thread passed zero, or else 0.
#[inline(always)]
#[track_caller]
pub fn sync_threads_and(predicate: u32) -> u32 {
    u32::from(arch::barrier_count(predicate == 0) == 0)
}

/// [`sync_threads`], and returns 0 if every thread passed zero, or else 1.
#[inline(always)]
#[track_caller]
pub fn sync_threads_or(predicate: u32) -> u32 {
    u32::from(arch::barrier_count(predicate != 0) != 0)
}

/// Makes the block see this thread's earlier writes before its later ones.
#[inline(always)]
pub fn block_fence() {
    arch::block_fence();
}

/// Makes the whole device see this thread's earlier writes before its later ones.
#[inline(always)]
pub fn device_fence() {
    arch::device_fence();
}

/// Makes the host and other devices see this thread's earlier writes before its later ones.
#[inline(always)]
pub fn system_fence() {
    arch::system_fence();
}

/// Lets other threads run for about this long.
#[inline(always)]
pub fn nanosleep(nanoseconds: u32) {
    arch::sleep(nanoseconds);
}
