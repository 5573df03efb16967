//! The tuned skeletons behind the patterns, the built-in ones too. They are written
//! with what any kernel calls, and take their sizes from [`tuning`].

pub mod chain;
pub mod columns;
mod index;
mod operands;
pub mod reduce;
pub mod results;
pub mod scan;
pub mod segments;
pub mod select;
pub mod stencil;
pub mod tuning;
mod walk;
#[cfg(not(target_os = "cuda"))]
pub mod whole;

pub use self::index::Extent;
pub use self::operands::Operands;
pub use self::walk::{Share, Visitor, map, map_singly, walk, walk_share};
