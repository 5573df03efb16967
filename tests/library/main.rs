//! Checks every kernel against a reference, on the device that `GRIDSTRIDE_DEVICE` names.

mod catalogue;
mod checker;
mod elementwise;
mod exact;
mod graphs;
mod kit;
mod launches;
mod materials;
mod matmul;
mod memory;
mod ordering;
mod pace;
mod physics;
mod problems;
mod reduce;
mod steering;
mod stencil;
mod streams;
mod support;
