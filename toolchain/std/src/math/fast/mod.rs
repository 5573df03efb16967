//! The functions that the builder's `fast_math` chooses, on a GPU. Each module has all of `functions`, and replaces
//! those that the hardware's approximations make faster.

pub mod double;
pub mod single;
