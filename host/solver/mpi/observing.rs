//! Watching a field that is split across ranks while it is stepped.

use ::mpi::collective::SystemOperation;
use ::mpi::traits::CommunicatorCollectives;
use bytemuck::Pod;

use super::SlabSolver;
use super::collectives::{MAX_MESSAGE_BYTES, agree_on, all_gather};
use crate::solver::Convergence;
use crate::solver::floats::Floats;
use crate::solver::probes::count_of_samples;
use crate::types::{Error, Result, cells, host_zeros};

impl<T: Pod> SlabSolver<T> {
    /// Collective: as [`Solver::step_until`](crate::Solver::step_until), which stops at the same step.
    ///
    /// # Errors
    /// [`Error::Rank`] for the errors of that.
    pub fn step_until(&mut self, tolerance: f64, most_steps: usize) -> Result<Convergence> {
        let floats = agree_on(&self.world, Floats::of::<T>("a test for convergence"))?;
        let outcome = Convergence::reach(tolerance, most_steps, |steps| {
            self.step(steps - 1)?;
            self.step(1)?;
            let own = agree_on(&self.world, self.local.largest_change(floats, self.own.clone()))?;
            Ok(all_gather(&self.world, own).into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(own))
        });
        if let Err(Error::Rank { .. }) = outcome { outcome } else { agree_on(&self.world, outcome) }
    }

    /// Collective: as [`Solver::step_sampling`](crate::Solver::step_sampling), for cells anywhere in the whole field.
    /// The samples stay on each rank's device until the last step, and then every rank gets them all.
    ///
    /// # Errors
    /// [`Error::Rank`] for the errors of that.
    pub fn step_sampling<const N: usize>(
        &mut self,
        steps: usize,
        every: usize,
        probes: &[[usize; N]],
    ) -> Result<Vec<T>> {
        let prepare = || -> Result<_> {
            let rows = count_of_samples(steps, every)?;
            probes.iter().try_for_each(|cell| self.layout.index_of(cell).map(drop))?;
            let columns: Vec<usize> = (0..probes.len()).filter(|&nth| self.slab.contains(&probes[nth][0])).collect();
            let mut own: Vec<[usize; N]> = columns.iter().map(|&nth| probes[nth]).collect();
            own.iter_mut().for_each(|cell| cell[0] = cell[0] - self.slab.start + self.own.start);
            let indices = self.local.locate(own.iter().map(|cell| &cell[..]))?;
            let all = host_zeros::<T>(cells(&[rows, probes.len()])?)?;
            Ok((rows, self.device.zeros(rows * columns.len())?, columns, indices, all))
        };
        let (rows, mut samples, columns, indices, mut all) = agree_on(&self.world, prepare())?;
        let (width, mut outcome) = (columns.len(), Ok(()));
        for row in 0..rows {
            self.step(every)?;
            outcome =
                outcome.and_then(|()| self.local.sample(&indices, samples.slice_mut(row * width..(row + 1) * width)?));
        }
        self.step(steps % every)?;
        let own = agree_on(&self.world, outcome.and_then(|()| self.device.download(&samples)))?;
        own.into_iter()
            .enumerate()
            .for_each(|(nth, value)| all[nth / width * probes.len() + columns[nth % width]] = value);
        // Each sample is zero on all ranks but one.
        for part in bytemuck::cast_slice_mut::<T, u8>(&mut all).chunks_mut(MAX_MESSAGE_BYTES) {
            self.world.all_reduce_into(&part.to_vec()[..], part, SystemOperation::bitwise_or());
        }
        Ok(all)
    }
}
