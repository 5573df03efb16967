//! The patterns as plain loops, for the CPU device. Each is another schedule for the arithmetic of the skeleton of the
//! same name, and gives the same bits.
//!
//! A loop that should be vectorised is in a closure that owns its pointers and values, which no store can then change.

mod map;
mod parts;
mod reduce;
mod scan;
mod select;
mod stencil;

pub use self::map::map;
pub use self::parts::{reduce_columns, reduce_segments};
pub use self::reduce::reduce;
pub use self::scan::scan;
pub use self::select::select;
pub use self::stencil::{Outline, step, step_prepared};
pub use crate::arch::whole::{cores, each, even_part, share, vectorised, vectorised_into};
