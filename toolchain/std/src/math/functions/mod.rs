//! The functions, for the type `Real`. This folder is compiled once for `f32` and once for `f64`.
//!
//! Each reduces its argument to a short interval, evaluates a polynomial there, and undoes the reduction.
//! They use only operations that IEEE 754 rounds exactly, so every device gives the same bits. Rare
//! arguments take a branch. Where one float is too coarse, a value is carried as a sum, `high + low`.

mod erf;
mod exp;
mod gamma;
mod hyperbolic;
mod inverse_trig;
mod log;
mod power;
mod roots;
mod rounding;
pub mod tools;
mod trig;

pub use self::erf::*;
pub use self::exp::{exp, exp_m1, exp2};
pub use self::gamma::*;
pub use self::hyperbolic::*;
pub use self::inverse_trig::*;
pub use self::log::{ln, ln_1p, log, log2, log10};
pub use self::power::*;
pub use self::roots::*;
pub use self::rounding::*;
pub use self::trig::*;
pub use super::native::{ceil, floor, fma as mul_add, sqrt, trunc};
use super::{Bits, Real, consts, native, table};
