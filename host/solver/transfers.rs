//! Reading and writing a solver's fields between steps.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::{Solver, sides};
use crate::memory::{Buffer, View, ViewMut};
use crate::types::{Error, Field, Result, host_zeros, require};

impl<T: Pod> Solver<T> {
    /// Sets the cells in `region`, a range for each dimension, to `values` in row-major order.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if the region is not within the field, or
    /// has another number of cells.
    pub fn write(&mut self, region: &[Range<usize>], values: &[T]) -> Result<()> {
        self.write_to(&self.copies.field, region, values)?;
        self.impose_sides()
    }

    /// As [`Solver::write`], for the field one step earlier, which starts as zeros. For a field that starts at rest,
    /// write the same values to both.
    ///
    /// # Errors
    /// As for that, and if the rule does not read a cell's previous value.
    pub fn write_previous(&mut self, region: &[Range<usize>], values: &[T]) -> Result<()> {
        self.write_to(self.earlier()?, region, values)
    }

    /// As [`Solver::read`], for the field one step earlier. To resume a run takes both.
    ///
    /// # Errors
    /// As for that, and if the rule does not read a cell's previous value.
    pub fn read_previous(&self, region: &[Range<usize>]) -> Result<Vec<T>> {
        self.read_from(self.earlier()?, region)
    }

    fn earlier(&self) -> Result<&Buffer<T>> {
        let message = "the solver keeps no earlier field, since its rule has no `#[previous]` parameter";
        self.copies.earlier.as_ref().ok_or_else(|| Error::InvalidInput(message.to_owned()))
    }

    /// Overwrites the solver's copy of one of its rule's read-only fields or tables, from a row-major array on the
    /// device. That can be recorded, and it lasts while the solver's stencil has this `field`.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if the array has another number of cells, or the rule has no copy of `field`. A uniform
    /// field has none, and neither has a built-in stencil's conductivity or speed.
    pub fn update_field<'a, F: Pod>(&mut self, field: &Field<F>, values: impl Into<View<'a, F>>) -> Result<()> {
        let stepper = &mut self.stepper;
        stepper.inputs.update(&stepper.device, &field.0, values.into().as_bytes(), &stepper.layout)
    }

    pub(super) fn impose_sides(&mut self) -> Result<()> {
        let stepper = &self.stepper;
        sides::impose(
            &stepper.device,
            &stepper.sides,
            &stepper.layout,
            stepper.stencil.radius(),
            &mut self.copies.field,
        )
    }

    /// Its callers hold the solver exclusively.
    fn write_to(&self, field: &Buffer<T>, region: &[Range<usize>], values: &[T]) -> Result<()> {
        let (device, runs) = (&self.stepper.device, self.stepper.layout.runs(region)?);
        require!(
            values.len() == runs.cells(),
            "the region {region:?} has {} cells, and {} values were given",
            runs.cells(),
            values.len()
        );
        let copied = runs.iter().try_for_each(|(stored, rows, packed)| {
            // SAFETY: the wait below keeps `values` borrowed.
            unsafe { device.start_upload(&values[packed], rows, ViewMut(field.slice(stored)?)) }
        });
        device.queue.synchronize().and(copied)
    }

    /// The cells in `region`, a range for each dimension, in row-major order.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if the region is not within the field.
    pub fn read(&self, region: &[Range<usize>]) -> Result<Vec<T>> {
        self.read_from(&self.copies.field, region)
    }

    fn read_from(&self, field: &Buffer<T>, region: &[Range<usize>]) -> Result<Vec<T>> {
        let (device, runs) = (&self.stepper.device, self.stepper.layout.runs(region)?);
        let mut values = host_zeros(runs.cells())?;
        let start: *mut T = values.as_mut_ptr();
        let copied = runs.iter().try_for_each(|(stored, rows, packed)| {
            let part = std::ptr::slice_from_raw_parts_mut(start.wrapping_add(packed.start), packed.len());
            // SAFETY: the part is inside `values`, which is not touched until the wait below.
            unsafe { device.start_download(field.slice(stored)?, rows, part) }
        });
        device.queue.synchronize().and(copied).map(|()| values)
    }

    /// Sets the whole field.
    ///
    /// # Errors
    /// As for [`Solver::write`].
    pub fn write_all(&mut self, values: &[T]) -> Result<()> {
        self.write(&self.stepper.layout.whole(), values)
    }

    /// Sets the whole field from a row-major array that is already on the device.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if it has another number of cells.
    pub fn copy_from<'a>(&mut self, values: impl Into<View<'a, T>>) -> Result<()> {
        let (values, rows) = (values.into(), self.stepper.layout.all_rows());
        self.stepper.device.copy_rows(values, rows.packed(), self.copies.field.slice_mut(..rows.span())?, rows)?;
        self.impose_sides()
    }

    /// The whole field.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`] if the host has no room.
    pub fn read_all(&self) -> Result<Vec<T>> {
        self.read(&self.stepper.layout.whole())
    }

    /// The field as a row-major array on the device, for any operation to read.
    ///
    /// # Errors
    /// Only those of any operation. Rows that are padded for speed are first copied together.
    pub fn view(&mut self) -> Result<View<'_, T>> {
        self.view_of(0..self.shape()[0])
    }

    /// Gives `change` the field as a row-major array on the device, for any operation or kernel to write.
    ///
    /// ```
    /// # use gridstride::{Boundary, Device, Solver, Stencil};
    /// # let device = Device::auto()?;
    /// let mut rod = Solver::new(&device, &Stencil::heat(1, 0.25)?, &[3], Boundary::Insulated)?;
    /// let source = device.upload(&[0.0, 8.0, 0.0])?;
    /// rod.with_view_mut(|field| device.axpy(0.5, &source, field))?;
    /// rod.step(1)?;
    /// assert_eq!(rod.read_all()?, [1.0, 2.0, 1.0]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// Rows that are padded for speed are copied together before, and back after.
    ///
    /// # Errors
    /// Those of `change`, and what it has written by then is kept.
    /// [`Error::InvalidInput`] if it makes a graph that keeps the view: record this whole call.
    pub fn with_view_mut<R>(&mut self, change: impl FnOnce(ViewMut<'_, T>) -> Result<R>) -> Result<R> {
        let rows = self.stepper.layout.all_rows();
        let len = self.view()?.len();
        let is_padded = rows.span() != len;
        let (device, copies) = (&self.stepper.device, &mut self.copies);
        let lent = if is_padded { copies.with_scratch(device)?.1 } else { &mut copies.field };
        let holders = Arc::strong_count(&lent.allocation);
        let outcome = change(lent.slice_mut(..len)?);
        let is_kept = Arc::strong_count(&lent.allocation) > holders && device.recorder().is_none();
        if is_padded {
            let (field, scratch) = copies.with_scratch(device)?;
            device.copy_rows(scratch.slice(..len)?, rows.packed(), field.slice_mut(..rows.span())?, rows)?;
        }
        self.impose_sides()?;
        require!(!is_kept, "a graph cannot keep a solver's view: record the whole call to `with_view_mut`");
        outcome
    }

    /// Of a range of the first axis.
    pub(super) fn view_of(&mut self, range: Range<usize>) -> Result<View<'_, T>> {
        let (device, (start, rows)) = (&self.stepper.device, self.stepper.layout.rows_of(range));
        let (stored, len) = (start..start + rows.span(), rows.count * rows.len);
        if stored.len() == len {
            return self.copies.field.slice(stored);
        }
        let (field, scratch) = self.copies.with_scratch(device)?;
        device.copy_rows(field.slice(stored)?, rows, scratch.slice_mut(..len)?, rows.packed())?;
        scratch.slice(..len)
    }
}
