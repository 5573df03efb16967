//! Passing buffers and streams to and from cust, for cuBLAS and other CUDA libraries.

use std::mem::{self, ManuallyDrop};
use std::sync::Arc;

use bytemuck::Pod;
use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer, DeviceSlice};
use cust::stream::Stream;

use super::{Buffer, View, ViewMut};
use crate::backend::{Allocation, Gpu, Memory, Queue};
use crate::device::Device;
use crate::driver::AnyStream;
use crate::types::{Error, Result};

impl Device {
    /// Also leaves the context current, since the caller is about to use it.
    fn bound_gpu(&self) -> Result<(&Gpu, &Stream)> {
        self.check_live("call cust")?;
        let gpu = self.queue.gpu();
        gpu.inspect(|(gpu, _)| mem::forget(gpu.visit()))
            .ok_or_else(|| Error::InvalidInput(format!("cust needs a GPU, and this is {self}")))
    }

    /// This handle's stream. The GPU's primary context is made current on this thread.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] on the CPU device, as for all of this group.
    pub fn cust_stream(&self) -> Result<&Stream> {
        Ok(self.bound_gpu()?.1)
    }

    /// The same device, working on a stream of yours.
    ///
    /// # Errors
    /// As for [`Device::cust_stream`].
    ///
    /// # Safety
    /// The stream must belong to this GPU's primary context, which is the one that cust makes.
    pub unsafe fn with_cust_stream(&self, stream: Stream) -> Result<Self> {
        self.bound_gpu()?;
        Ok(Self::on_queue(Queue::on(Arc::clone(self.context()), Some(AnyStream::Owned(stream)))))
    }

    /// An array as cust sees it, for work on [`Device::cust_stream`] to read.
    ///
    /// # Errors
    /// As for [`Device::cust_stream`].
    ///
    /// # Safety
    /// The slice has no lifetime. Queue its uses on that stream before the borrow of `x` would end.
    pub unsafe fn cust_slice<'a, T: Pod + DeviceCopy>(&self, x: impl Into<View<'a, T>>) -> Result<DeviceSlice<T>> {
        self.lend(x.into(), false)
    }

    /// An array as cust sees it, for work on [`Device::cust_stream`] to write.
    ///
    /// # Errors
    /// As for [`Device::cust_stream`].
    ///
    /// # Safety
    /// As for [`Device::cust_slice`].
    pub unsafe fn cust_slice_mut<'a, T: Pod + DeviceCopy>(
        &self,
        x: impl Into<ViewMut<'a, T>>,
    ) -> Result<DeviceSlice<T>> {
        self.lend(x.into().0, true)
    }

    fn lend<T: Pod + DeviceCopy>(&self, x: View<'_, T>, writes: bool) -> Result<DeviceSlice<T>> {
        self.bound_gpu()?;
        let address = self.lend_address(x, writes)?;
        // SAFETY: the view is device memory of this length.
        Ok(unsafe { DeviceSlice::from_raw_parts(DevicePointer::from_raw(address as u64), x.len()) })
    }

    /// Takes over the memory of a cust buffer, which is left empty. Dropping the new buffer waits for the GPU.
    ///
    /// # Errors
    /// As for [`Device::cust_stream`]. The buffer is then as it was.
    ///
    /// # Safety
    /// The buffer must belong to this GPU's primary context, and work that uses it must be done or
    /// queued on this handle's stream.
    pub unsafe fn buffer_from_cust<T: Pod + DeviceCopy>(&self, buffer: &mut DeviceBuffer<T>) -> Result<Buffer<T>> {
        self.bound_gpu()?;
        // SAFETY: an empty buffer holds a null pointer. The memory has one owner throughout.
        let (memory, bytes) = unsafe {
            let taken = ManuallyDrop::new(mem::replace(buffer, DeviceBuffer::from_raw_parts(DevicePointer::null(), 0)));
            match taken.len() * size_of::<T>() {
                0 => (Memory::Empty, 0),
                bytes => (Memory::Unpooled(DeviceBuffer::from_raw_parts(taken.as_device_ptr().cast(), bytes)), bytes),
            }
        };
        Allocation::adopt(self.context(), memory, bytes).made_on(&self.queue).map(Buffer::new)
    }
}
