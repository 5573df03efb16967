//! The entry points of the tuned kernels for floats.

mod elementwise;
mod float_reduce;
mod matmul;

pub use self::elementwise::*;
pub use self::float_reduce::*;
pub use self::matmul::*;
use super::Real;
