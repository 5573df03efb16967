//! All of an array's diagnostics at once.

use gridstride_kernels::reducers::Stats;

use super::kernels::PTX;
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{AnyFloat, Result, Total};

impl Device {
    /// The sum, the sum of squares, the norm, and both extremes with their positions, in one pass.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) for another device's array.
    pub fn stats<'a, T: AnyFloat>(&self, x: impl Into<View<'a, T>>) -> Result<Stats<Total<T>>> {
        self.load(PTX, T::VECTOR_KERNELS.stats)?.run((x.into(),))
    }

    /// [`Device::stats`], left in the one element of `result` with no wait.
    ///
    /// # Errors
    /// As for that, and if `result` has another length.
    pub fn stats_into<'a, T: AnyFloat>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Into<ViewMut<'a, Stats<Total<T>>>>,
    ) -> Result<()> {
        self.load(PTX, T::VECTOR_KERNELS.stats)?.run_into((x.into(),), result)
    }
}
