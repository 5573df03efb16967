//! Page-locked host memory, and the copies that do not make the host wait.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::buffer::check_element;
use super::{Rows, View, ViewMut};
use crate::backend::Allocation;
use crate::device::{Device, Event};
use crate::types::Result;

/// An array on the host that a GPU can copy to and from while kernels run.
///
/// It remembers its last copy, and gives out its elements only once that is done. Dropping it waits for the GPU.
///
/// ```
/// # let device = gridstride::Device::auto()?;
/// let mut staging = device.pinned::<f32>(4)?;
/// let mut x = device.zeros(4)?;
/// staging.as_mut_slice()?.fill(1.5);
/// device.upload_async(&mut staging, &mut x)?; // returns at once
/// assert_eq!(device.sum(&x)?, 6.0);
/// # Ok::<(), gridstride::Error>(())
/// ```
pub struct Pinned<T> {
    allocation: Allocation,
    last_copy: Option<Event>,
    element: PhantomData<T>,
}

impl<T: Pod> Pinned<T> {
    /// Waits for the last copy, and gives the elements.
    ///
    /// # Errors
    /// As for [`Device::synchronize`].
    pub fn as_slice(&self) -> Result<&[T]> {
        self.wait()?;
        // SAFETY: no copy is in flight, and none can start while `self` is borrowed.
        Ok(unsafe { &*self.elements() })
    }

    /// Waits for the last copy, and gives the elements to change.
    ///
    /// # Errors
    /// As for [`Device::synchronize`].
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.wait()?;
        // SAFETY: as in `as_slice`.
        Ok(unsafe { &mut *self.elements() })
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.last_copy.iter().try_for_each(Event::wait)
    }

    pub(crate) fn elements(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.allocation.address() as *mut T, self.allocation.bytes / size_of::<T>())
    }

    /// Queues `copy` behind the last one, and remembers it.
    fn copy_on(&mut self, device: &Device, copy: impl FnOnce(*mut [T]) -> Result<()>) -> Result<()> {
        device.check_owns(&self.allocation)?;
        self.last_copy.iter().try_for_each(|event| device.wait_for(event))?;
        copy(self.elements())?;
        // Without an event to wait for later, the copy must be over now.
        self.last_copy = Some(device.event().inspect_err(|_| _ = device.synchronize())?);
        Ok(())
    }
}

impl Device {
    /// `len` zeros in page-locked host memory.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        const { check_element::<T>() };
        let allocation = Allocation::pinned(self.context(), len as u128 * size_of::<T>() as u128)?;
        Ok(Pinned { allocation, last_copy: None, element: PhantomData })
    }

    /// The same in a file, whose elements only copies may use, since other processes write them.
    #[cfg(feature = "mpi")]
    pub(crate) fn pinned_file<T: Pod>(&self, file: &std::fs::File, len: usize) -> Option<Pinned<T>> {
        let allocation = Allocation::mapped(self.context(), file, len * size_of::<T>())?;
        Some(Pinned { allocation, last_copy: None, element: PhantomData })
    }

    /// Queues a copy to the device, and does not wait.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
    pub fn upload_async<'a, T: Pod>(&self, from: &mut Pinned<T>, to: impl Into<ViewMut<'a, T>>) -> Result<()> {
        let to = to.into();
        // SAFETY: `from` hides its elements until the copy is done, and its drop waits too.
        from.copy_on(self, |values| unsafe { self.start_upload(values, Rows::one(to.len()), to) })
    }

    /// Queues a copy to the host, and does not wait.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
    pub fn download_async<'a, T: Pod>(&self, from: impl Into<View<'a, T>>, to: &mut Pinned<T>) -> Result<()> {
        let from = from.into();
        // SAFETY: `to` hides its elements until the copy is done, and its drop waits too.
        to.copy_on(self, |values| unsafe { self.start_download(from, Rows::one(from.len()), values) })
    }
}

impl<T: Pod> std::fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{}; {}] pinned", std::any::type_name::<T>(), self.elements().len())
    }
}
