//! The files that a command writes: where they go, and that none spoils another.

#[cfg_attr(not(unix), path = "no_descriptor.rs")]
mod descriptor;
mod place;
mod plan;
mod whole_file;

pub use self::descriptor::has_lost_its_reader;
pub use self::plan::{Claim, Plan};
pub use self::whole_file::{WholeFile, cannot_write};
