//! Typed launches.

mod args;
mod config;
mod launcher;
mod patterns;

pub use self::args::{Arg, Args};
pub(crate) use self::args::{Packed, Params};
pub(crate) use self::config::Limits;
pub use self::config::{Dim, Launch};
pub(crate) use self::launcher::entry_of;
pub use self::launcher::{Launcher, Loadable, Resources};
