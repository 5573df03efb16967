//! Sampling chosen cells while a field is stepped.

use bytemuck::Pod;
use gridstride_kernels::catalogue::UntypedKernels;

use super::Solver;
use crate::memory::{Buffer, View, ViewMut};
use crate::ops::kernels::PTX;
use crate::types::{Result, require};

/// How many times the cells are sampled.
pub(super) fn count_of_samples(steps: usize, every: usize) -> Result<usize> {
    require!(every > 0, "cells are sampled every 1 or more steps, and not every 0");
    Ok(steps / every)
}

impl<T: Pod> Solver<T> {
    /// Queues `steps` steps, and after each `every` of them copies `cells` to the next row of `samples`, which stays on
    /// the device. Passes end where a sample is due, so the rarer they are, the more steps can be fused.
    ///
    /// ```
    /// use gridstride::{Boundary, Device, Solver, Stencil};
    ///
    /// let device = Device::auto()?;
    /// let mut rod = Solver::new(&device, &Stencil::heat(1, 0.5f32)?, &[3], Boundary::Insulated)?;
    /// rod.write_all(&[8.0, 0.0, 0.0])?;
    /// let mut samples = device.zeros(2 * 2)?;
    /// rod.step_sampling(2, 1, &[[0], [2]], &mut samples)?;
    /// assert_eq!(device.download(&samples)?, [4.0, 0.0, 4.0, 2.0]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if a cell is not in the field, or `samples` has not
    /// `steps / every` rows of one element for each cell. Those of [`Solver::step`].
    pub fn step_sampling<'a, const N: usize>(
        &mut self,
        steps: usize,
        every: usize,
        cells: &[[usize; N]],
        samples: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (mut samples, rows, width) = (samples.into(), count_of_samples(steps, every)?, cells.len());
        require!(
            rows.checked_mul(width) == Some(samples.len()),
            "the array for {rows} samples of {width} cells has {} elements",
            samples.len()
        );
        self.stepper.device.check_owns(samples.0.allocation)?;
        let indices = self.locate(cells.iter().map(|cell| &cell[..]))?;
        self.as_one_call(|solver| {
            for row in 0..rows {
                solver.take(every)?;
                solver.sample(&indices, samples.slice_mut(row * width..(row + 1) * width)?)?;
            }
            solver.take(steps % every)
        })
    }

    /// Where cells lie in the field's buffer.
    pub(super) fn locate<'a>(&self, cells: impl Iterator<Item = &'a [usize]>) -> Result<Buffer<u64>> {
        let indices = cells.map(|cell| self.stepper.layout.index_of(cell).map(|index| index as u64));
        self.stepper.device.unrecorded().upload(&indices.collect::<Result<Vec<_>>>()?)
    }

    pub(super) fn sample(&self, indices: &Buffer<u64>, row: ViewMut<'_, T>) -> Result<()> {
        let (field, row, bytes) =
            (View::from(&self.copies.field).as_bytes(), ViewMut(row.0.as_bytes()), size_of::<T>());
        self.stepper
            .device
            .load(PTX, UntypedKernels::ALL.pick)?
            .run_over([indices.len(), bytes], (indices, bytes, field, row))
    }
}
