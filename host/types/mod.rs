//! The words that every layer uses, and the references too.

mod error;
mod field;
mod number;
mod shape;
mod sides;

pub(crate) use self::error::require;
pub use self::error::{Error, ErrorKind, Result};
pub use self::field::Field;
pub(crate) use self::field::{AnyField, host_zeros};
pub(crate) use self::number::Total;
pub use self::number::{AnyFloat, Float, Number};
pub use self::shape::Boundary;
pub(crate) use self::shape::cells;
pub use self::sides::{Side, Sides};
