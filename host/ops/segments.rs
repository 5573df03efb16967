//! Sums and extremes over segments.

use bytemuck::Pod;
use gridstride_std::launch::InParts;

use super::kernels::PTX;
use crate::device::Device;
use crate::launch::{Packed, PartsReduction};
use crate::memory::{View, ViewMut};
use crate::types::{Number, Result};

impl Device {
    /// Sets `y[i]` to the sum of `x[offsets[i]..offsets[i + 1]]`.
    ///
    /// Each is added in 64 bits, in an order that depends on its length alone. An empty sum is 0. Offsets
    /// that fall or pass the end of `x` give unspecified results, and never an access out of bounds.
    ///
    /// ```
    /// # let device = gridstride::Device::auto()?;
    /// let (x, offsets) = (device.upload(&[1i32, 2, 3, 4])?, device.upload(&[0u64, 1, 1, 4])?);
    /// let mut y = device.zeros(3)?;
    /// device.sum_segments(&x, &offsets, &mut y)?;
    /// assert_eq!(device.download(&y)?, [1, 0, 9]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) unless `offsets` is one longer than `y`.
    pub fn sum_segments<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        offsets: impl Into<View<'a, u64>>,
        y: impl Into<ViewMut<'a, T::Sum>>,
    ) -> Result<()> {
        self.by_segment(T::NUMBER_KERNELS.sums, x.into(), offsets.into(), y.into(), false)
    }

    /// [`Device::min`] of each segment, as for [`Device::sum_segments`].
    /// An empty one gives infinity, or the highest integer.
    ///
    /// # Errors
    /// As for the second.
    pub fn min_segments<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        offsets: impl Into<View<'a, u64>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        self.by_segment(T::NUMBER_KERNELS.minima, x.into(), offsets.into(), y.into(), false)
    }

    /// [`Device::max`] of each segment, as for [`Device::sum_segments`].
    /// An empty one gives minus infinity, or the lowest integer.
    ///
    /// # Errors
    /// As for the second.
    pub fn max_segments<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        offsets: impl Into<View<'a, u64>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        self.by_segment(T::NUMBER_KERNELS.maxima, x.into(), offsets.into(), y.into(), false)
    }

    /// [`Device::argmin`] of each segment, as for [`Device::sum_segments`]. The indices count from the segment's
    /// start, and an empty one gives `u64::MAX`.
    ///
    /// # Errors
    /// As for the second.
    pub fn argmin_segments<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        offsets: impl Into<View<'a, u64>>,
        y: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        self.by_segment(T::NUMBER_KERNELS.minima, x.into(), offsets.into(), y.into(), true)
    }

    /// [`Device::argmax`] of each segment, as for [`Device::sum_segments`]. The indices count from the segment's
    /// start, and an empty one gives `u64::MAX`.
    ///
    /// # Errors
    /// As for the second.
    pub fn argmax_segments<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        offsets: impl Into<View<'a, u64>>,
        y: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        self.by_segment(T::NUMBER_KERNELS.maxima, x.into(), offsets.into(), y.into(), true)
    }

    fn by_segment<T: Number, R: Pod>(
        &self,
        kernels: &'static InParts,
        x: View<'_, T>,
        offsets: View<'_, u64>,
        y: ViewMut<'_, R>,
        wants_places: bool,
    ) -> Result<()> {
        self.in_parts(kernels, x, wants_places)?.over_segments(x.len(), offsets, y.0)
    }

    /// With `wants_places`, the results are `u64`s.
    pub(super) fn in_parts<'a, T: Number>(
        &'a self,
        kernels: &'static InParts,
        x: View<'a, T>,
        wants_places: bool,
    ) -> Result<PartsReduction<'a>> {
        self.check_owns(x.allocation)?;
        let mut arguments = Packed::default();
        arguments.pointer(x, false);
        arguments.value(u32::from(wants_places));
        Ok(PartsReduction { device: self, ptx: PTX, kernels, arguments })
    }
}
