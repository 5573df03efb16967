//! Every tuned number, of the kernels and of their launches, each with its reason.
//!
//! Those in `bits.rs` fix the bits of results, and must never change. Those in `speed.rs` and
//! `stencil.rs` change no result. They were measured on an H100.

mod bits;
mod speed;
mod stencil;

pub use self::bits::*;
pub use self::speed::*;
pub use self::stencil::*;
