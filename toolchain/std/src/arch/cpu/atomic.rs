//! Atomics, on the CPU device.

use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use gridstride_cpu::{Access, AccessKind, thread};

use crate::Pod;

/// Replaces the 4 or 8 bytes at `pointer` by `change` of them, and returns what they were.
#[track_caller]
#[inline]
unsafe fn change<T: Pod>(kind: AccessKind, pointer: *mut T, change: impl Fn(T) -> T) -> T {
    let (address, bytes) = (pointer.addr(), size_of::<T>());
    thread::access(Access { kind, pointer: address, align: bytes, address, bytes, may_be_elsewhere: false });
    macro_rules! update {
        ($atomic:ty) => {{
            let changed = |bits| Some(bytemuck::cast(change(bytemuck::cast(bits)))).filter(|&new| new != bits);
            // SAFETY: the caller's condition.
            let cell = unsafe { <$atomic>::from_ptr(pointer.cast()) };
            let outcome = cell.fetch_update(Ordering::AcqRel, Ordering::Acquire, changed);
            thread::polled(outcome.is_ok());
            let (Ok(old) | Err(old)) = outcome;
            bytemuck::cast(old)
        }};
    }
    if bytes == 4 { update!(AtomicU32) } else { update!(AtomicU64) }
}

#[track_caller]
#[inline]
pub unsafe fn atomic_update<T: Pod>(pointer: *mut T, update: impl Fn(T) -> T) -> T {
    // SAFETY: the caller's condition.
    unsafe { change(AccessKind::AtomicUpdate, pointer, update) }
}

#[track_caller]
pub unsafe fn atomic_load<T: Pod>(pointer: *mut T) -> T {
    thread::spin();
    // SAFETY: the caller's condition.
    unsafe { change(AccessKind::AtomicLoad, pointer, |old| old) }
}

#[track_caller]
pub unsafe fn atomic_store<T: Pod>(pointer: *mut T, value: T) {
    // SAFETY: the caller's condition.
    unsafe { change(AccessKind::AtomicStore, pointer, |_| value) };
}

#[track_caller]
pub unsafe fn compare_exchange<T: Pod>(pointer: *mut T, expected: T, value: T) -> T {
    let matches = |old: &T| bytemuck::bytes_of(old) == bytemuck::bytes_of(&expected);
    // SAFETY: the caller's condition.
    let old = unsafe { atomic_update(pointer, |old| if matches(&old) { value } else { old }) };
    if !matches(&old) {
        thread::spin();
    }
    old
}

/// The sum that a GPU's atomic add leaves at `pointer`.
#[inline]
pub fn add_at(pointer: *mut f32, a: f32, b: f32) -> f32 {
    let flushed = |x: f32| if x.is_subnormal() { 0f32.copysign(x) } else { x };
    let is_small = a.is_subnormal() || b.is_subnormal() || (a + b).is_subnormal();
    if is_small && thread::is_global(pointer.addr()) { flushed(flushed(a) + flushed(b)) } else { a + b }
}

/// Atomics work on a stack as well as anywhere.
pub fn is_local(_pointer: *const u8) -> bool {
    false
}

macro_rules! atomic_op {
    ($instruction:expr, $pointer:ident, $value:ident, $change:expr) => {
        $crate::arch::atomic_update($pointer, |old| $change(old, $value))
    };
}
pub(crate) use atomic_op;

#[cfg(feature = "rust-cuda")]
pub use self::{atomic_load as system_load, compare_exchange as system_compare_exchange};
