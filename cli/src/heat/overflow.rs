//! A field of finite numbers can still overflow in a step's sum of neighbours.

use std::any::type_name;

use anyhow::{Result, ensure};
use gridstride::{Float, Stats};

/// Diffusion makes no cell larger, and nothing within a step is over 12 times the largest. What a source or a side
/// adds is found at the next diagnostics.
const HEADROOM: f64 = 16.0;

/// Whether a field with no magnitude above `largest` is worth watching between its diagnostics.
pub fn is_possible<T: Float>(largest: f64) -> bool {
    !f64::is_finite(T::from_f64(largest * HEADROOM).into())
}

/// A cell that has overflowed never recovers, and shows in the extremes. The sums may overflow alone.
pub fn check<T: Float>(stats: &Stats<T>, step: usize) -> Result<()> {
    let advice = if size_of::<T>() == 4 { "scale it down, or use --dtype f64" } else { "scale it down" };
    ensure!(
        [stats.min(), stats.max()].into_iter().flatten().all(|extreme| f64::is_finite(extreme.into())),
        "the field has overflowed {} by step {step}: {advice}",
        type_name::<T>()
    );
    Ok(())
}
