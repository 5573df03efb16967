//! The tuned skeletons behind maps, reductions and stencils, the built-in ones too. They are written
//! with what any kernel calls, and take their sizes from [`tuning`].

mod index;
mod operands;
pub mod reduce;
pub mod stencil;
pub mod tuning;
mod walk;

pub use self::index::Extent;
pub use self::operands::Operands;
pub use self::walk::{map, map_singly};
