//! The field, on one device or across the ranks of an MPI job.

use std::ops::Range;

use anyhow::Result;
#[cfg(feature = "mpi")]
use gridstride::mpi::SlabSolver;
use gridstride::{Boundary, Device, Float, Solver, Stats, Stencil};

use super::setup::Setup;
use crate::args::{self, HeatArgs};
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
    pub fn new(args: &HeatArgs, setup: &Setup, team: &Team, device: &Device) -> Result<Self> {
        let stencil = Stencil::heat(setup.shape.len(), T::from_f64(setup.r))?;
        let boundary = match args.boundary {
            args::Boundary::Fixed => Boundary::Fixed,
            args::Boundary::Insulated => Boundary::Insulated,
            args::Boundary::Periodic => Boundary::Periodic,
        };
        let fused_steps = args.fused_steps.map(|steps| steps as usize);
        #[cfg(feature = "mpi")]
        if let Some(world) = team.world() {
            let mut solver = SlabSolver::new(&world, device, &stencil, &setup.shape, boundary)?;
            fused_steps.map_or(Ok(()), |steps| solver.set_fused_steps(steps))?;
            return Ok(Self::Split(solver));
        }
        let mut solver = Solver::new(device, &stencil, &setup.shape, boundary)?;
        fused_steps.inspect(|&steps| solver.set_fused_steps(steps));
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

    pub fn stats(&mut self) -> Result<Stats<T>> {
        Ok(either!(self, solver => solver.stats())?)
    }
}
