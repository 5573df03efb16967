//! The operators that the reduction skeleton is run with.

mod extreme;
mod squares;
mod stats;
mod sum;

pub use self::extreme::Extreme;
pub use self::squares::Squares;
pub use self::stats::{AllStats, Stats};
pub use self::sum::{Dot, Sum};
