//! gridstride's built-in kernels. Programs reach them through the `gridstride` crate, and this
//! crate's own interface may change in any release.
//!
//! Each kernel is written once, for the type `Real` or `Element`, and its file is included once for
//! each type. Each module that has a feature of its name becomes one PTX module, and [`catalogue`] tells
//! the host what is in them.

#![no_std]
#![allow(clippy::duplicate_mod, reason = "that is how a kernel gets each element type")]

#[cfg(not(target_os = "cuda"))]
extern crate alloc;
#[cfg(not(target_os = "cuda"))]
extern crate std;

#[cfg(not(target_os = "cuda"))]
pub mod catalogue;
pub mod exact;
pub mod filter;
pub mod histogram;
pub mod matmul;
pub mod number;
pub mod reducers;
pub mod sort;
pub mod stored;
#[cfg(not(target_os = "cuda"))]
pub mod whole;

#[cfg(any(not(target_os = "cuda"), feature = "lessons"))]
pub mod lessons;
#[cfg(any(not(target_os = "cuda"), feature = "sm_90"))]
pub mod sm_90;
#[cfg(any(not(target_os = "cuda"), feature = "untyped"))]
pub mod untyped;

/// The kernels for `f32`.
#[cfg(any(not(target_os = "cuda"), feature = "for_f32"))]
#[path = "."]
pub mod for_f32 {
    type Real = f32;
    type Element = Real;
    #[cfg(not(target_os = "cuda"))]
    pub use super::sm_90::OF_F32 as FOR_HOPPER;
    #[path = "tuned/arrays.rs"]
    pub mod arrays;
    #[path = "tuned/cumsum.rs"]
    pub mod cumsum;
    pub mod plain;
    #[path = "tuned/reduce.rs"]
    pub mod reduce;
    pub mod tuned;
    #[path = "tuned/vector.rs"]
    pub mod vector;
}

/// The kernels for `f64`.
#[cfg(any(not(target_os = "cuda"), feature = "for_f64"))]
#[path = "."]
pub mod for_f64 {
    type Real = f64;
    type Element = Real;
    #[cfg(not(target_os = "cuda"))]
    pub use super::sm_90::OF_F64 as FOR_HOPPER;
    #[path = "tuned/arrays.rs"]
    pub mod arrays;
    #[path = "tuned/cumsum.rs"]
    pub mod cumsum;
    pub mod plain;
    #[path = "tuned/reduce.rs"]
    pub mod reduce;
    pub mod tuned;
    #[path = "tuned/vector.rs"]
    pub mod vector;
}

/// The solver's kernels for `f32`.
#[cfg(any(not(target_os = "cuda"), feature = "stencils_f32"))]
#[path = "."]
pub mod stencils_f32 {
    type Real = f32;
    pub mod stencils;
}

/// The solver's kernels for `f64`.
#[cfg(any(not(target_os = "cuda"), feature = "stencils_f64"))]
#[path = "."]
pub mod stencils_f64 {
    type Real = f64;
    pub mod stencils;
}

/// The kernels for `f16`.
#[cfg(feature = "for_f16")]
#[path = "tuned"]
pub mod for_f16 {
    type Element = cuda_std::half::f16;
    pub mod arrays;
    pub mod cumsum;
    pub mod reduce;
    pub mod vector;
}

/// The kernels for `bf16`.
#[cfg(feature = "for_bf16")]
#[path = "tuned"]
pub mod for_bf16 {
    type Element = cuda_std::half::bf16;
    pub mod arrays;
    pub mod cumsum;
    pub mod reduce;
    pub mod vector;
}

/// The kernels for `i32`.
#[cfg(any(not(target_os = "cuda"), feature = "for_i32"))]
#[path = "tuned"]
pub mod for_i32 {
    type Element = i32;
    pub mod arrays;
    #[cfg(not(target_os = "cuda"))]
    pub use super::for_u32::cumsum;
    pub mod reduce;
}

/// The kernels for `i64`.
#[cfg(any(not(target_os = "cuda"), feature = "for_i64"))]
#[path = "tuned"]
pub mod for_i64 {
    type Element = i64;
    pub mod arrays;
    #[cfg(not(target_os = "cuda"))]
    pub use super::for_u64::cumsum;
    pub mod reduce;
}

/// The kernels for `u32`.
#[cfg(any(not(target_os = "cuda"), feature = "for_u32"))]
#[path = "tuned"]
pub mod for_u32 {
    type Element = u32;
    pub mod arrays;
    pub mod cumsum;
    pub mod reduce;
}

/// The kernels for `u64`.
#[cfg(any(not(target_os = "cuda"), feature = "for_u64"))]
#[path = "tuned"]
pub mod for_u64 {
    type Element = u64;
    pub mod arrays;
    pub mod cumsum;
    pub mod reduce;
}
