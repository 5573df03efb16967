//! SAXPY and DAXPY.

use super::kernels::PTX;
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{AnyFloat, Result};

impl Device {
    /// `y = a * x + y`, with one fused multiply-add for each element. For 16-bit floats that is in `f32`.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
    pub fn axpy<'a, T: AnyFloat>(&self, a: T, x: impl Into<View<'a, T>>, y: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.load(PTX, T::VECTOR_KERNELS.axpy)?.run((a, x.into(), y.into()))
    }
}
