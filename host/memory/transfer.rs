//! Allocating buffers, and moving data to, from and within a device.

use bytemuck::Pod;

use super::{Buffer, View, ViewMut};
use crate::backend::{Allocation, Work};
use crate::device::Device;
use crate::driver::{Place, Transfer};
use crate::types::{Result, host_zeros, require};

/// Rows of an array, evenly spaced. All are counts of elements.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub count: usize,
    pub len: usize,
    pub pitch: usize,
}

impl Rows {
    pub fn one(len: usize) -> Self {
        Self { count: 1, len, pitch: len }
    }

    /// From the first element to the last.
    pub fn span(self) -> usize {
        if self.count == 0 || self.len == 0 { 0 } else { (self.count - 1) * self.pitch + self.len }
    }

    /// The same rows with nothing between them.
    pub fn packed(self) -> Self {
        Self { pitch: self.len, ..self }
    }

    fn transfer<T>(self, from: Place, to: Place) -> Transfer {
        let row_bytes = self.len * size_of::<T>();
        match from.pitch == row_bytes && to.pitch == row_bytes {
            true => Transfer { from, to, row_bytes: row_bytes * self.count, rows: 1 },
            false => Transfer { from, to, row_bytes, rows: self.count },
        }
    }

    fn check_fit(self, len: usize) -> Result<()> {
        require!(
            len == self.span(),
            "a copy needs arrays of equal length, and these have {len} and {} elements",
            self.span()
        );
        Ok(())
    }
}

fn host_place<T>(values: *const T, pitch: usize) -> Place {
    Place { address: values as usize, pitch: pitch * size_of::<T>(), on_host: true }
}

impl Device {
    /// A buffer whose elements are unspecified. It is cheap enough to be an operation's scratch, in a recording too.
    pub(crate) fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Allocation::on_device(&self.queue, len as u128 * size_of::<T>() as u128)?.made_on(&self.queue).map(Buffer::new)
    }

    /// The same from outside the pool, which is slower.
    #[cfg(feature = "mpi")]
    pub(crate) fn unpooled<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Allocation::unpooled(self.context(), len as u128 * size_of::<T>() as u128)?
            .made_on(&self.queue)
            .map(Buffer::new)
    }

    /// Scratch that is zeros each time that the work which follows runs, in a graph too. Kernels trust its counters, so
    /// two graphs that hold it take turns.
    pub(crate) fn cleared<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let allocation = Allocation::on_device(&self.queue, len as u128 * size_of::<T>() as u128)?.unborrowed();
        let mut buffer = Buffer::new(allocation.made_on(&self.queue)?);
        if self.recorder().is_some() {
            // Another thread may end the recording, and the work would then run at once.
            self.unrecorded().clear(&mut buffer)?;
        }
        self.clear(&mut buffer)?;
        Ok(buffer)
    }

    /// A buffer of `len` zeros.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(len)?;
        if self.is_gpu() {
            // At once even in a recording, as on the CPU.
            self.unrecorded().clear(&mut buffer)?;
        }
        Ok(buffer)
    }

    /// Sets every byte of `x` to zero.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the array is another device's, as for every operation.
    pub fn clear<'a, T: Pod>(&self, x: impl Into<ViewMut<'a, T>>) -> Result<()> {
        let x = x.into().0;
        if x.is_empty() {
            return self.check_owns(x.allocation);
        }
        // SAFETY: it writes the view and nothing else.
        unsafe { self.submit(&Work::Zero { address: x.address(), bytes: x.bytes() }, &[x.access(true)]) }
    }

    /// A new buffer with a copy of `values`.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        self.check_live("upload")?;
        let mut buffer = self.allocate(values.len())?;
        self.unrecorded().upload_into(values, &mut buffer)?;
        Ok(buffer)
    }

    /// Copies `values` to an array on the device, and waits.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
    pub fn upload_into<'a, T: Pod>(&self, values: &[T], to: impl Into<ViewMut<'a, T>>) -> Result<()> {
        let to = to.into();
        // SAFETY: the wait keeps `values` borrowed until the copy is done.
        unsafe { self.start_upload(values, Rows::one(to.len()), to) }.and_then(|()| self.queue.synchronize())
    }

    /// Waits for an array, and copies it to the host.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the host has no room.
    pub fn download<'a, T: Pod>(&self, from: impl Into<View<'a, T>>) -> Result<Vec<T>> {
        let from = from.into();
        let mut values = host_zeros(from.len())?;
        self.download_into(from, &mut values)?;
        Ok(values)
    }

    /// Waits for an array, and copies it to `values`.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
    pub fn download_into<'a, T: Pod>(&self, from: impl Into<View<'a, T>>, values: &mut [T]) -> Result<()> {
        let from = from.into();
        // SAFETY: the wait keeps `values` borrowed until the copy is done.
        unsafe { self.start_download(from, Rows::one(from.len()), values) }.and_then(|()| self.queue.synchronize())
    }

    /// Copies one array to another, within the device.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
    pub fn copy<'a, T: Pod>(&self, from: impl Into<View<'a, T>>, to: impl Into<ViewMut<'a, T>>) -> Result<()> {
        let from = from.into();
        let to = to.into();
        let rows = Rows::one(to.len());
        self.copy_rows(from, rows, to, rows)
    }

    /// The two sets of rows differ only in their pitches.
    pub(crate) fn copy_rows<T: Pod>(
        &self,
        from: View<'_, T>,
        rows: Rows,
        to: ViewMut<'_, T>,
        to_rows: Rows,
    ) -> Result<()> {
        rows.check_fit(from.len())?;
        to_rows.check_fit(to.len())?;
        if to.is_empty() {
            return Ok(());
        }
        let work = Work::Copy(rows.transfer::<T>(from.place(rows.pitch), to.0.place(to_rows.pitch)));
        // SAFETY: the rows fit both views.
        unsafe { self.submit(&work, &[from.access(false), to.0.access(true)]) }
    }

    /// # Safety
    /// `values` must stay as it is until the stream has done the copy.
    pub(crate) unsafe fn start_upload<T: Pod>(&self, values: *const [T], rows: Rows, to: ViewMut<'_, T>) -> Result<()> {
        self.check_independent("upload", &[to.0.access(true)])?;
        rows.check_fit(to.len()).and(rows.packed().check_fit(values.len()))?;
        if !values.is_empty() {
            let work = Work::Copy(rows.transfer::<T>(host_place(values.cast::<T>(), rows.len), to.0.place(rows.pitch)));
            // SAFETY: the rows fit both arrays, and the rest is the caller's condition.
            unsafe { self.submit(&work, &[to.0.access(true)])? };
            self.context().count_upload(values.len() * size_of::<T>());
        }
        Ok(())
    }

    /// # Safety
    /// `values` must stay alive and unused until the stream has done the copy.
    pub(crate) unsafe fn start_download<T: Pod>(&self, from: View<'_, T>, rows: Rows, values: *mut [T]) -> Result<()> {
        self.check_independent("download", &[from.access(false)])?;
        rows.check_fit(from.len()).and(rows.packed().check_fit(values.len()))?;
        if !values.is_empty() {
            let work = Work::Copy(rows.transfer::<T>(from.place(rows.pitch), host_place(values.cast::<T>(), rows.len)));
            // SAFETY: the rows fit both arrays, and the rest is the caller's condition.
            unsafe { self.submit(&work, &[from.access(false)])? };
            self.context().count_download(values.len() * size_of::<T>());
        }
        Ok(())
    }
}
