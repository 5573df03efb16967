//! What the feature `rust-cuda` adds. Without it, these names take no time to compile, and meet no glob import.

pub mod atomic;
mod float_ext;
pub mod intrinsics;
mod machine;
mod special;
pub mod vectors;
pub mod warp;

/// The assertions are `core`'s own, since any other would clash with those in a glob import.
pub mod root {
    pub use core::{assert_eq, assert_ne};

    /// rust-cuda's mark for a `#[no_mangle]` function that the PTX must keep. Here every such function is kept.
    pub use gridstride_macros::traced as externally_visible;
    pub use half::{bf16, f16};
    pub use {glam, vek};

    pub use super::float_ext::FloatExt;
    pub use super::intrinsics;
    pub use super::machine::{io, mem, misc, ptr};
}

pub mod prelude {
    pub use alloc::rc::Rc;
    pub use core::{assert_eq, assert_ne};

    pub use half::f16;
}
