//! The operators that the reduction and scan skeletons are run with.

mod extreme;
mod running_sum;
mod squares;
mod stats;
mod sum;

pub use self::extreme::Extreme;
pub use self::running_sum::RunningSum;
pub use self::squares::Squares;
pub use self::stats::{AllStats, Stats};
pub use self::sum::{Dot, Sum};
