//! Arrays on a device, and the ways in which data gets to and from them.

mod buffer;
mod interop;
#[cfg(feature = "ndarray")]
pub(crate) mod ndarray;
mod pinned;
mod transfer;

pub use self::buffer::{Buffer, View, ViewMut};
pub use self::pinned::Pinned;
pub(crate) use self::transfer::Rows;
