//! The dot product.

use super::kernels::PTX;
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{AnyFloat, Result, Total};

impl Device {
    /// The dot product.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) for another device's array, or for arrays of unequal length.
    pub fn dot<'a, T: AnyFloat>(&self, x: impl Into<View<'a, T>>, y: impl Into<View<'a, T>>) -> Result<Total<T>> {
        self.load(PTX, T::VECTOR_KERNELS.dot)?.run((x.into(), y.into()))
    }

    /// [`Device::dot`], left in the one element of `result` with no wait.
    ///
    /// # Errors
    /// As for that, and if `result` has another length.
    pub fn dot_into<'a, T: AnyFloat>(
        &self,
        x: impl Into<View<'a, T>>,
        y: impl Into<View<'a, T>>,
        result: impl Into<ViewMut<'a, Total<T>>>,
    ) -> Result<()> {
        self.load(PTX, T::VECTOR_KERNELS.dot)?.run_into((x.into(), y.into()), result)
    }
}
