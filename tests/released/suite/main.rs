//! Uses all that release 0.1.0 documented, and pins the bits that it promised.
//!
//! Never edit this folder. A change that makes it fail also breaks programs that users have written.
//! `cli/tests/released` does the same for the program. `GRIDSTRIDE_DEVICE` names the device.

#![allow(warnings, clippy::all)]

mod arrays;
mod builder;
mod devices;
mod faults;
mod intrinsics;
mod launches;
#[cfg(feature = "mpi")]
mod mpi;
mod operations;
mod patterns;
mod stencils;
mod streams;
mod support;
mod traits;
