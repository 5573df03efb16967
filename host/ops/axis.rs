//! Sums and extremes along an axis.

use bytemuck::Pod;
use gridstride_std::launch::InParts;

use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{Number, Result, cells, require};

impl Device {
    /// The sums along one axis of an array of `shape`, in row-major order. `y` has that shape without the axis.
    ///
    /// Each is added in 64 bits, in an order that depends on the shape alone. An empty sum is 0.
    ///
    /// ```
    /// # let device = gridstride::Device::auto()?;
    /// let (x, mut y) = (device.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?, device.zeros(3)?);
    /// device.sum_axis(&x, &[2, 3], 0, &mut y)?;
    /// assert_eq!(device.download(&y)?, [5.0, 7.0, 9.0]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if a length does not fit the shape, or there is no such
    /// axis.
    pub fn sum_axis<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        shape: &[usize],
        axis: usize,
        y: impl Into<ViewMut<'a, T::Sum>>,
    ) -> Result<()> {
        self.along(T::NUMBER_KERNELS.sums, x.into(), (shape, axis), false, y.into().0)
    }

    /// [`Device::min`] along an axis, laid out as by [`Device::sum_axis`].
    ///
    /// # Errors
    /// As for the second, and if the axis has no elements.
    pub fn min_axis<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        shape: &[usize],
        axis: usize,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        self.extremes_along(T::NUMBER_KERNELS.minima, x.into(), (shape, axis), false, y.into().0)
    }

    /// [`Device::max`] along an axis, laid out as by [`Device::sum_axis`].
    ///
    /// # Errors
    /// As for the second, and if the axis has no elements.
    pub fn max_axis<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        shape: &[usize],
        axis: usize,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        self.extremes_along(T::NUMBER_KERNELS.maxima, x.into(), (shape, axis), false, y.into().0)
    }

    /// [`Device::argmin`] along an axis, laid out as by [`Device::sum_axis`]. The indices count along that axis.
    ///
    /// # Errors
    /// As for the second, and if the axis has no elements.
    pub fn argmin_axis<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        shape: &[usize],
        axis: usize,
        y: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        self.extremes_along(T::NUMBER_KERNELS.minima, x.into(), (shape, axis), true, y.into().0)
    }

    /// [`Device::argmax`] along an axis, laid out as by [`Device::sum_axis`]. The indices count along that axis.
    ///
    /// # Errors
    /// As for the second, and if the axis has no elements.
    pub fn argmax_axis<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        shape: &[usize],
        axis: usize,
        y: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        self.extremes_along(T::NUMBER_KERNELS.maxima, x.into(), (shape, axis), true, y.into().0)
    }

    fn extremes_along<T: Number, R: Pod>(
        &self,
        kernels: &'static InParts,
        x: View<'_, T>,
        (shape, axis): (&[usize], usize),
        wants_places: bool,
        y: View<'_, R>,
    ) -> Result<()> {
        require!(
            shape.get(axis) != Some(&0),
            "axis {axis} of {shape:?} is empty, and has no smallest or largest element"
        );
        self.along(kernels, x, (shape, axis), wants_places, y)
    }

    fn along<T: Number, R: Pod>(
        &self,
        kernels: &'static InParts,
        x: View<'_, T>,
        (shape, axis): (&[usize], usize),
        wants_places: bool,
        y: View<'_, R>,
    ) -> Result<()> {
        require!(cells(shape)? == x.len(), "an array of {} elements does not have the shape {shape:?}", x.len());
        self.in_parts(kernels, x, wants_places)?.along_axis(shape, axis, y)
    }
}
