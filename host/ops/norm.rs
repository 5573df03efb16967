//! The L2 norm, and its square.

use super::kernels::PTX;
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{AnyFloat, Result, Total};

impl Device {
    /// The sum of the squares.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) for another device's array.
    pub fn sum_squares<'a, T: AnyFloat>(&self, x: impl Into<View<'a, T>>) -> Result<Total<T>> {
        self.load(PTX, T::VECTOR_KERNELS.sum_squares)?.run((x.into(),))
    }

    /// [`Device::sum_squares`], left in the one element of `result` with no wait.
    ///
    /// # Errors
    /// As for that, and if `result` has another length.
    pub fn sum_squares_into<'a, T: AnyFloat>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Into<ViewMut<'a, Total<T>>>,
    ) -> Result<()> {
        self.load(PTX, T::VECTOR_KERNELS.sum_squares)?.run_into((x.into(),), result)
    }

    /// The L2 norm. It overflows or underflows only if the result does.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) for another device's array.
    pub fn norm<'a, T: AnyFloat>(&self, x: impl Into<View<'a, T>>) -> Result<Total<T>> {
        self.load(PTX, T::VECTOR_KERNELS.norm)?.run((x.into(),))
    }

    /// [`Device::norm`], left in the one element of `result` with no wait.
    ///
    /// # Errors
    /// As for that, and if `result` has another length.
    pub fn norm_into<'a, T: AnyFloat>(
        &self,
        x: impl Into<View<'a, T>>,
        result: impl Into<ViewMut<'a, Total<T>>>,
    ) -> Result<()> {
        self.load(PTX, T::VECTOR_KERNELS.norm)?.run_into((x.into(),), result)
    }
}
