//! Operations on each element alone.

use crate::kernels::PTX;
use crate::{Device, Float, Result, View, ViewMut};

impl Device {
    /// `y = a * x + y`, with one fused multiply-add for each element.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
    pub fn axpy<'a, T: Float>(&self, a: T, x: impl Into<View<'a, T>>, y: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.load(PTX, T::KERNELS.axpy)?.run((a, x.into(), y.into()))
    }

    /// Sets every element of `x` to `value`.
    ///
    /// # Errors
    /// As for [`Device::clear`].
    pub fn fill<'a, T: Float>(&self, value: T, x: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.load(PTX, T::KERNELS.fill)?.run((value, x.into()))
    }

    /// Fills `x` with numbers spread evenly over [0, 1). Element `i` is
    /// [`reference::random(seed, i)`](crate::reference::random) on every device.
    ///
    /// # Errors
    /// As for [`Device::clear`].
    pub fn fill_random<'a, T: Float>(&self, seed: u64, x: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.load(PTX, T::KERNELS.fill_random)?.run((seed, x.into()))
    }
}
