//! The kernels of `gridstride study`, each written to show one effect.

pub mod coalescing;
pub mod constant;
pub mod divergence;
pub mod histogram;
pub mod ladder;
pub mod scan;
pub mod stride;
