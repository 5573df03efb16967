//! Kernels that use all that `gridstride-std` offered in release 0.1.0. Never edit them.
//!
//! A pointer needs an element for each thread, unless its kernel says otherwise.

#![no_std]
#![allow(warnings, static_mut_refs, clippy::all)]

pub mod atomics;
pub mod cooperation;
pub mod heap;
pub mod maths;
pub mod memory;
pub mod parameters;
pub mod patterns;
pub mod places;
