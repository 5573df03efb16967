//! Runs a grid of kernel threads on the CPU: blocks across cores, each thread a coroutine once it waits. Or runs an
//! operation as plain loops, with no such threads.
//!
//! This crate is the inside of gridstride's CPU device. Programs use it through `gridstride` and
//! `gridstride-std`; of its own interface only [`Fault`] and [`FaultKind`] are stable.

mod block;
mod checker;
mod crew;
mod fault;
mod fiber;
mod grid;
#[cfg(all(windows, target_env = "gnu"))]
mod mingw;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod preempt;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod preempt {
    pub fn start() {}
    pub fn stop() {}
}
mod shared;
mod stacks;
mod stall;
#[doc(hidden)]
pub mod thread;
mod warp;
#[doc(hidden)]
pub mod whole;

#[doc(hidden)]
pub use checker::{Access, AccessKind, Checking, Region, Role, Scope};
#[doc(hidden)]
pub use crew::{Crew, MAX_THREADS};
pub use fault::{Fault, FaultKind};
#[doc(hidden)]
pub use grid::Grid;
#[doc(hidden)]
pub use shared::{MAX_DECLARED_BYTES, MAX_SHARED_BYTES};
#[doc(hidden)]
pub use stacks::Tenancy;

/// A place in a kernel's source.
type Site = &'static std::panic::Location<'static>;

/// The x, y and z of the `rank`th point of `extent`, with x running fastest.
fn coordinates(rank: u64, extent: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = extent.map(u64::from);
    [rank % x, rank / x % y, rank / (x * y)].map(|value| value as u32)
}

/// Every state that these locks guard is valid between any two statements, so poison means nothing.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
