//! Running sums. docs/arrays.md states their results.

use super::kernels::PTX;
use crate::device::Device;
use crate::launch::Packed;
use crate::memory::{View, ViewMut};
use crate::types::{Number, Result, require};

impl Device {
    /// `y[i] = x[0] + … + x[i]`. Floats add up in f64, and each result is rounded once. Integers wrap.
    ///
    /// The bits are the same on every device and run. Over non-negative numbers the results never fall, and a zero
    /// changes nothing, so they can be searched.
    ///
    /// ```
    /// # let device = gridstride::Device::auto()?;
    /// let (x, mut y) = (device.upload(&[1.0f32, 2.0, 3.0])?, device.zeros(3)?);
    /// device.cumsum(&x, &mut y)?;
    /// assert_eq!(device.download(&y)?, [1.0, 3.0, 6.0]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
    pub fn cumsum<'a, T: Number>(&self, x: impl Into<View<'a, T>>, y: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.running_sum(Some(x.into()), y.into(), false)
    }

    /// [`Device::cumsum`] without each element itself: 0, and then the same bits one place later.
    ///
    /// # Errors
    /// As for that.
    pub fn cumsum_exclusive<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        self.running_sum(Some(x.into()), y.into(), true)
    }

    /// [`Device::cumsum`], written over `x`.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) for another device's array.
    pub fn cumsum_in_place<'a, T: Number>(&self, x: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.running_sum(None, x.into(), false)
    }

    /// [`Device::cumsum_exclusive`], written over `x`.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) for another device's array.
    pub fn cumsum_exclusive_in_place<'a, T: Number>(&self, x: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.running_sum(None, x.into(), true)
    }

    fn running_sum<T: Number>(&self, x: Option<View<'_, T>>, y: ViewMut<'_, T>, is_exclusive: bool) -> Result<()> {
        let (input, mut packed) = (x.unwrap_or(y.0), Packed::default());
        require!(input.len() == y.len(), "a cumsum of {} elements cannot go in an array of {}", input.len(), y.len());
        packed.pointer(input, x.is_none());
        self.load(PTX, T::NUMBER_KERNELS.cumsum)?.scan(packed, y.0, is_exclusive)
    }
}
