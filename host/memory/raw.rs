//! Borrowing and lending memory and streams by raw pointer, for any other library.

use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;
use cust::stream::Stream;

use super::{Buffer, View, ViewMut};
use crate::backend::{Allocation, Gpu, Memory, Queue};
use crate::device::Device;
use crate::types::{Error, Result, require};

/// The handle that means another stream on each thread.
const PER_THREAD_STREAM: usize = 2;

impl Device {
    fn gpu_and_stream(&self) -> Result<(&Gpu, &Stream)> {
        self.check_live("share a stream")?;
        self.queue.gpu().ok_or_else(|| Error::InvalidInput(format!("a CUDA stream needs a GPU, and this is {self}")))
    }

    /// This handle's `CUstream`, which is also a `cudaStream_t`. It lives as long as the handle.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] on the CPU device, and in a recording.
    pub fn raw_stream(&self) -> Result<*mut c_void> {
        Ok(self.gpu_and_stream()?.1.as_inner().cast())
    }

    /// The same device, working on a `CUstream` or `cudaStream_t` that stays its owner's. Null is the default stream.
    ///
    /// # Errors
    /// As for [`Device::raw_stream`], for a stream of another GPU or context, and for `CU_STREAM_PER_THREAD`.
    ///
    /// # Safety
    /// The stream must outlive the new handle and its clones, launchers, solvers and graphs. Buffers may outlive it.
    pub unsafe fn with_raw_stream(&self, stream: *mut c_void) -> Result<Self> {
        require!(
            stream.addr() != PER_THREAD_STREAM,
            "a device is for any thread, so it cannot take a per-thread stream"
        );
        // SAFETY: the caller's condition.
        let stream = unsafe { self.gpu_and_stream()?.0.borrow_stream(stream)? };
        Ok(Self::on_queue(Queue::on(Arc::clone(self.context()), Some(stream))))
    }

    /// The address of an array on the device, for work on [`Device::raw_stream`] to read. On the CPU device it is an
    /// ordinary pointer. Its uses must be queued before the borrow of `x` would end.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for another device's array, and in a recording.
    pub fn raw_pointer<'a, T: Pod>(&self, x: impl Into<View<'a, T>>) -> Result<*const T> {
        Ok(self.lend_address(x.into(), false)? as *const T)
    }

    /// As [`Device::raw_pointer`], to write.
    ///
    /// # Errors
    /// As for that.
    pub fn raw_pointer_mut<'a, T: Pod>(&self, x: impl Into<ViewMut<'a, T>>) -> Result<*mut T> {
        Ok(self.lend_address(x.into().0, true)? as *mut T)
    }

    pub(super) fn lend_address<T: Pod>(&self, x: View<'_, T>, writes: bool) -> Result<usize> {
        self.check_owns(x.allocation)?;
        self.check_independent("lend an array", &[x.access(writes)])?;
        self.queue.lend(x.access(writes)).map(|()| x.address())
    }

    /// A buffer of `len` elements that stay their owner's. Dropping it neither frees nor waits.
    ///
    /// ```
    /// let (device, mut values) = (gridstride::Device::cpu(), vec![1.0f32, 2.0]);
    /// // SAFETY: the CPU device's memory is the host's, and `values` is left alone until the buffer is dropped.
    /// let mut borrowed = unsafe { device.borrow_raw(values.as_mut_ptr(), values.len())? };
    /// device.fill(7.0, &mut borrowed)?;
    /// drop(borrowed);
    /// assert_eq!(values, [7.0, 7.0]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for a pointer that is null or not aligned for `T`, and for memory that a GPU's driver
    /// says is not that GPU's.
    ///
    /// # Safety
    /// The elements must be initialised, and stay valid until the work that is queued on the buffer is done. That
    /// includes every replay of a graph. Where one of two uses writes, they must be in order: the owner's are if they
    /// are queued on the same stream. Two buffers that overlap may both be read, and neither be written.
    pub unsafe fn borrow_raw<T: Pod>(&self, pointer: *mut T, len: usize) -> Result<Buffer<T>> {
        let Some(bytes) = len.checked_mul(size_of::<T>()).filter(|&bytes| isize::try_from(bytes).is_ok()) else {
            return Err(Error::InvalidInput(format!("no memory holds {len} elements of {} bytes", size_of::<T>())));
        };
        let mut memory = Memory::Empty;
        if len > 0 {
            require!(!pointer.is_null(), "a null pointer cannot hold {len} elements");
            require!(pointer.is_aligned(), "the address {pointer:p} is not aligned to {} bytes", align_of::<T>());
            self.context().gpu().map_or(Ok(()), |gpu| gpu.check_holds(pointer as usize, bytes))?;
            memory = Memory::Borrowed(pointer as usize);
        }
        Allocation::adopt(self.context(), memory, bytes).made_on(&self.queue).map(Buffer::new)
    }
}
