//! The built-in update rules. docs/numerics.md promises the order of their operations.
//!
//! None needs a kernel to fall back on, since `cargo xtask check-ptx` finds that none spills. The plain 2D rules have
//! the smaller tile for small plates.

mod change;
mod conduction;
mod uniform;
mod wave;

pub use self::change::*;
pub use self::conduction::*;
pub use self::uniform::*;
pub use self::wave::*;
use super::Real;
