//! The names that exist only so that rust-cuda's kernels compile. Each is built on one of our own, and
//! is exported from the module in which `cuda_std` has it.

pub mod atomic;
#[cfg(feature = "rust-cuda")]
pub mod rest;
pub mod shared;
pub mod thread;

/// rust-cuda's mark for a helper that uses the GPU. Here the helper runs on the CPU device too.
pub use gridstride_macros::traced as gpu_only;

/// rust-cuda's way to declare shared memory: `#[address_space(shared)] static mut TILE: …`.
///
/// A static that is declared inside a kernel works like any other. One declared elsewhere can be
/// indexed and have its methods called, but its address is taken with `as_mut_ptr`. `constant` and
/// `global` leave the static in global memory.
pub use gridstride_macros::address_space;

/// The names that most kernels use.
pub mod prelude {
    pub use alloc::borrow::ToOwned;
    pub use alloc::boxed::Box;
    pub use alloc::format;
    pub use alloc::string::{String, ToString};
    pub use alloc::vec::Vec;

    #[cfg(feature = "rust-cuda")]
    pub use super::rest::prelude::*;
    pub use crate::{kernel, thread};
    #[cfg(target_os = "cuda")]
    pub use crate::{print, println};
}
