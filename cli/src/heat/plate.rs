//! The field, on one device or across the ranks of an MPI job.

use std::ops::Range;

use anyhow::Result;
#[cfg(feature = "mpi")]
use gridstride::mpi::SlabSolver;
use gridstride::{Convergence, Device, Float, Solver, Stats};

use super::setup::Setup;
use super::sides;
use crate::args::HeatArgs;
use crate::npy::Element;
use crate::team::Team;

#[allow(clippy::large_enum_variant, reason = "there is only one")]
pub enum Plate<T> {
    Whole(Solver<T>),
    #[cfg(feature = "mpi")]
    Split(SlabSolver<T>),
}

macro_rules! either {
    ($plate:expr, $solver:ident => $call:expr) => {
        match $plate {
            Plate::Whole($solver) => $call,
            #[cfg(feature = "mpi")]
            Plate::Split($solver) => $call,
        }
    };
}

impl<T: Float> Plate<T> {
    #[cfg_attr(not(feature = "mpi"), expect(unused_variables))]
    pub fn new(args: &HeatArgs, setup: &Setup, team: &Team, device: &Device) -> Result<Self>
    where
        T: Element,
    {
        let (stencil, sides) = (setup.scheme.stencil()?, sides::in_type(&setup.sides)?);
        let explain = |error| setup.scheme.explain(error);
        #[cfg(feature = "mpi")]
        if let Some(world) = team.world() {
            let mut solver = SlabSolver::with_sides(&world, device, &stencil, &setup.shape, sides).map_err(explain)?;
            args.fused_steps.map_or(Ok(()), |steps| solver.set_fused_steps(steps))?;
            return Ok(Self::Split(solver));
        }
        let mut solver = Solver::with_sides(device, &stencil, &setup.shape, sides).map_err(explain)?;
        args.fused_steps.inspect(|&steps| solver.set_fused_steps(steps));
        Ok(Self::Whole(solver))
    }

    /// The part of the first axis that this process holds.
    pub fn slab(&self) -> Range<usize> {
        match self {
            Self::Whole(solver) => 0..solver.shape()[0],
            #[cfg(feature = "mpi")]
            Self::Split(solver) => solver.slab(),
        }
    }

    pub fn shape(&self) -> &[usize] {
        either!(self, solver => solver.shape())
    }

    pub fn fused_steps(&self) -> usize {
        either!(self, solver => solver.fused_steps())
    }

    pub fn write(&mut self, region: &[Range<usize>], values: &[T]) -> Result<()> {
        Ok(either!(self, solver => solver.write(region, values))?)
    }

    pub fn read(&self, region: &[Range<usize>]) -> Result<Vec<T>> {
        Ok(either!(self, solver => solver.read(region))?)
    }

    pub fn step(&mut self, steps: usize) -> Result<()> {
        Ok(either!(self, solver => solver.step(steps))?)
    }

    /// Takes one step, and compares its changes with `tolerance`.
    pub fn step_and_test(&mut self, tolerance: f64) -> gridstride::Result<Convergence> {
        either!(self, solver => solver.step_until(tolerance, 1))
    }

    pub fn stats(&mut self) -> Result<Stats<T>> {
        Ok(either!(self, solver => solver.stats())?)
    }
}
