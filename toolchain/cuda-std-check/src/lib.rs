//! The plain kernels' own files, with the real `cuda_std` in place of `gridstride-std`.

#![allow(improper_ctypes_definitions, reason = "rust-cuda's kernels take slices")]
#![allow(unexpected_cfgs, reason = "its macros name a target that Rust has dropped")]

#[cfg(not(feature = "f64"))]
type Real = f32;
#[cfg(feature = "f64")]
type Real = f64;

#[path = "../../../gpu-kernels/src/plain/mod.rs"]
pub mod plain;
