//! The library's operations, each a thin check in front of a tuned kernel.

mod axis;
mod axpy;
mod cpu_sort;
mod cumsum;
mod dot;
mod extremes;
mod fill;
mod histogram;
pub mod kernels;
mod matmul;
mod norm;
mod segments;
mod select;
mod sort;
mod sorter;
mod stats;
mod sum;

pub use self::matmul::MatrixLayout;
pub use self::sum::SumMethod;
