//! A kernel for each feature. Every pointer needs an element for each thread, unless it says otherwise.

#![no_std]
#![allow(clippy::missing_safety_doc)]

extern crate alloc;

pub mod atomics;
pub mod basics;
pub mod floats;
mod functions;
pub mod gathers;
pub mod generic;
pub mod layouts;
pub mod primitives;
pub mod printing;
pub mod probes;
pub mod random;
pub mod safe;
pub mod spaces;
pub mod stacks;
pub mod stencils;
