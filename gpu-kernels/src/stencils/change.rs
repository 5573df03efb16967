//! How far a step has moved a field.

use cuda_std::{Index, reduce};

use super::Real;

/// The largest difference in the first `cols` of each row, which leaves out its padding. NaN wins.
#[reduce(identity = 0.0, combine = cuda_std::float::Real::max_or_nan)]
pub fn largest_change(Index([_, col]): Index<2>, now: &Real, before: &Real, cols: usize) -> f64 {
    if col < cols { Into::<f64>::into(*now - *before).abs() } else { 0.0 }
}
