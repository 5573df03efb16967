//! Checks every kernel against a reference, on the device that `GRIDSTRIDE_DEVICE` names.

mod catalogue;
mod checker;
mod cpu;
mod elementwise;
mod exact;
mod graphs;
mod histogram;
mod kit;
mod launches;
mod materials;
mod matmul;
mod memory;
mod ordering;
mod pace;
mod parts;
mod physics;
mod problems;
mod reduce;
mod rims;
mod scan;
mod select;
mod sort;
mod steering;
mod stencil;
mod streams;
mod support;
