//! Copies from global to shared memory that a thread need not wait for. Before Ampere and on the CPU, it does wait.
//!
//! A thread closes its copies into groups, and waits for the older groups. Others may read them after a barrier.

use crate::Pod;
use crate::arch::copy_if;
pub use crate::arch::{close_group, wait_for_all_but};
use crate::shared::Shared;

/// Starts to copy a packet of 4, 8 or 16 bytes to `shared[index]`, if it is `wanted`.
///
/// # Safety
/// If so, both must be aligned packets, and nothing may use the second until the copy has been waited for.
#[inline(always)]
#[track_caller]
pub unsafe fn start_copy_if<T: Pod, const W: usize>(wanted: bool, from: *const T, shared: Shared<T>, index: usize) {
    // SAFETY: the caller's condition.
    unsafe { copy_if::<T, W>(wanted, from, shared.0, index) }
}
