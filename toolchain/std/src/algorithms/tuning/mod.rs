//! Every tuned number, of the kernels and of their launches, each with its reason.
//!
//! Those in `bits.rs` fix the bits of results, and must never change. Those in the other files
//! change no result. Apart from `cpu.rs` they suit an H100: most were measured, and some count registers.

mod arrays;
mod bits;
mod cpu;
mod speed;
mod stencil;

pub use self::arrays::*;
pub use self::bits::*;
pub use self::cpu::*;
pub use self::speed::*;
pub use self::stencil::*;
