//! This only has to compile, since running it takes an MPI launcher.

use std::ops::Range;

use gridstride::mpi::rsmpi::traits::Communicator;
use gridstride::mpi::{SlabSolver, agree, open_device, rsmpi};
use gridstride::{Boundary, Device, Float, Pod, Result, Stats, Stencil};

fn step_any_cell<T: Pod>(world: &impl Communicator, stencil: &Stencil<T>) -> Result<SlabSolver<T>> {
    let device: Device = open_device(world, Some("cpu")).or_else(|_| open_device(world, None))?;
    let mut solver = SlabSolver::new(world, &device, stencil, &[8, 8], Boundary::Periodic)?;
    let (shape, slab): (&[usize], Range<usize>) = (solver.shape(), solver.slab());
    let (region, fused_steps): (_, usize) = ([slab, 0..shape[1]], solver.fused_steps());
    let values: Vec<T> = solver.read(&region)?;
    agree(world, solver.write(&region, &values))?;
    solver.set_fused_steps(fused_steps)?;
    solver.step(10)?;
    println!("{solver:?}");
    Ok(solver)
}

fn diagnose<T: Float>(stencil: &Stencil<T>) -> Result<Stats<T>> {
    let universe = rsmpi::initialize().unwrap();
    let _: u32 = agree(&universe.world(), "7".parse::<u32>())?;
    step_any_cell(&universe.world(), stencil)?.stats()
}
