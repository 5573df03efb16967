//! PTX, and typed launches of the kernels in it.

mod args;
mod chained;
mod constant;
mod launcher;
mod limits;
mod loader;
mod parts;
mod patterns;
mod ptx;

pub use self::args::{Arg, Args};
pub(crate) use self::args::{Input, Packed};
pub use self::launcher::{Launcher, Loadable};
pub(crate) use self::loader::ReadyKernel;
pub(crate) use self::parts::PartsReduction;
pub use self::ptx::Ptx;
