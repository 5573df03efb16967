//! Arrays on a device, and the ways in which data gets to and from them.

mod buffer;
#[cfg(feature = "ndarray")]
pub(crate) mod ndarray;
mod pinned;
mod raw;
mod transfer;
mod with_cust;

pub use self::buffer::{Buffer, View, ViewMut};
pub use self::pinned::Pinned;
pub(crate) use self::transfer::Rows;
