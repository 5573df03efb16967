//! The CPU device's plain loops for the operations that no pattern covers. Each gives the bits of its kernel.

mod exact;
mod fill;
mod filter;
mod histogram;
mod matmul;
mod sort;

pub use self::exact::sum_exactly;
pub use self::fill::repeat;
pub use self::filter::filter;
pub use self::histogram::count;
pub use self::matmul::multiply;
pub use self::sort::{Gather, Sort};
