//! What `#[kernel]` and `#[traced]` expand to calls these.
//!
//! A macro sees no types. So it puts hooks around whatever might be a pointer, an atomic or a float,
//! and the types decide here: an inherent method where one fits, and through `Deref` one that does nothing.

#![allow(missing_docs, reason = "only generated code calls these")]

mod call;
pub mod functions;
mod place;
mod receiver;

pub use gridstride_cpu::AccessKind;
pub use gridstride_cpu::thread::run_threads;

pub use self::call::{Call, Method};
pub use self::place::{Place, Through, then};
pub use self::receiver::{ByReference, ByValue};
pub use super::math;

/// `argument`, for no longer than `scope`, so that a safe kernel cannot keep it past its launch.
#[inline(always)]
pub fn lent<'a, Scope, T: ?Sized>(_scope: &'a Scope, argument: &'a T) -> &'a T {
    argument
}

/// Runs a copy of `thread` that uses the processor's fused multiply-add, where there is one.
/// Baseline x86-64 calls a library function for each. A debug build saves the time to compile the copy.
#[inline(always)]
pub fn with_fma(thread: impl FnOnce()) {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    {
        #[target_feature(enable = "fma")]
        fn accelerated(thread: impl FnOnce()) {
            thread();
        }
        if std::is_x86_feature_detected!("fma") {
            // SAFETY: the processor has the feature.
            return unsafe { accelerated(thread) };
        }
    }
    thread();
}
