//! The library's operations, each a thin check in front of a tuned kernel.

mod elementwise;
mod matmul;
mod reduce;
mod workspace;

pub use self::reduce::SumMethod;
pub(crate) use self::workspace::Workspace;
