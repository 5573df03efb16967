//! The words that every layer uses, and the references too.

mod error;
mod field;
mod number;

pub(crate) use self::error::require;
pub use self::error::{Error, ErrorKind, Result};
pub use self::field::Boundary;
pub(crate) use self::field::cells;
pub(crate) use self::number::Total;
pub use self::number::{AnyFloat, Float, Number};
