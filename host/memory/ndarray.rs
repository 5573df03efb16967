//! Copies to and from `ndarray`'s arrays. On the device they are in row-major order, whatever their strides are.

use std::borrow::Cow;

use bytemuck::Pod;
use ndarray::{Array, ArrayRef, Dimension, IntoDimension};

use super::{Buffer, View};
use crate::device::Device;
use crate::types::{Error, Result, host_zeros, require};

/// The elements in row-major order.
pub(crate) fn row_major<T: Pod, D: Dimension>(array: &ArrayRef<T, D>) -> Result<Cow<'_, [T]>> {
    if let Some(values) = array.as_slice() {
        return Ok(values.into());
    }
    // A broadcast view can stand for more than any memory holds.
    let mut copy = shaped(host_zeros(array.len())?, array.raw_dim())?;
    copy.assign(array);
    Ok(copy.into_raw_vec_and_offset().0.into())
}

pub(crate) fn shaped<T, D: Dimension>(values: Vec<T>, shape: D) -> Result<Array<T, D>> {
    Array::from_shape_vec(shape.clone(), values)
        .map_err(|error| Error::InvalidInput(format!("no array has the shape {:?}: {error}", shape.slice())))
}

fn check_fills(len: usize, shape: &impl Dimension) -> Result<()> {
    require!(
        shape.size_checked() == Some(len),
        "an array of {len} elements does not have the shape {:?}",
        shape.slice()
    );
    Ok(())
}

/// These need the feature `ndarray`.
impl Device {
    /// A new buffer with the elements of an array or a view, in row-major order.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn upload_array<T: Pod, D: Dimension>(&self, array: &ArrayRef<T, D>) -> Result<Buffer<T>> {
        self.upload(&row_major(array)?)
    }

    /// Waits for a row-major array of this shape, and copies it to the host.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if it has another number of elements, and [`Error::OutOfMemory`].
    pub fn download_array<'a, T: Pod, S: IntoDimension>(
        &self,
        from: impl Into<View<'a, T>>,
        shape: S,
    ) -> Result<Array<T, S::Dim>> {
        let (from, shape) = (from.into(), shape.into_dimension());
        check_fills(from.len(), &shape)?;
        shaped(self.download(from)?, shape)
    }

    /// Waits for a row-major array of the shape of `to`, and copies it there.
    ///
    /// # Errors
    /// As for [`Device::download_array`].
    pub fn download_into_array<'a, T: Pod, D: Dimension>(
        &self,
        from: impl Into<View<'a, T>>,
        to: &mut ArrayRef<T, D>,
    ) -> Result<()> {
        let (from, shape) = (from.into(), to.raw_dim());
        check_fills(from.len(), &shape)?;
        match to.as_slice_mut() {
            Some(values) => self.download_into(from, values),
            None => self.download_array(from, shape).map(|values| to.assign(&values)),
        }
    }
}
