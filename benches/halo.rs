//! The cost of a halo exchange beside that of a pass. Start it with `mpirun -n 2`.

use std::time::Instant;

use gridstride::mpi::rsmpi::traits::{Communicator, CommunicatorCollectives};
use gridstride::mpi::{SlabSolver, open_device, rsmpi};
use gridstride::{Boundary, Result, Solver, Stencil, reference};

const ROUNDS: usize = 100;

fn main() -> Result<()> {
    let universe = rsmpi::initialize().expect("MPI is started once");
    let world = universe.world();
    let device = open_device(&world, None)?;
    let (side, stencil) = (if device.is_gpu() { 16_384 } else { 64 }, Stencil::heat(2, 0.2f32)?);
    let mut split = SlabSolver::new(&world, &device, &stencil, &[side; 2], Boundary::Periodic)?;
    let (slab, depth) = (split.slab(), split.fused_steps());
    let values: Vec<f32> = (slab.start * side..slab.end * side).map(|i| reference::random(1, i)).collect();
    split.write(&[slab.clone(), 0..side], &values)?;
    let mut alone = Solver::new(&device, &stencil, &[slab.len(), side], Boundary::Periodic)?;
    alone.write_all(&values)?;

    let microseconds = |work: &mut dyn FnMut() -> Result<()>| -> Result<f64> {
        work().and_then(|()| device.synchronize())?;
        world.barrier();
        let start = Instant::now();
        work().and_then(|()| device.synchronize())?;
        Ok(start.elapsed().as_secs_f64() * 1e6 / ROUNDS as f64)
    };
    let heat = split.stats()?.sum();
    // One rank works alone, since ranks that share a GPU take turns on it.
    let pass = microseconds(&mut || alone.step(if world.rank() == 0 { ROUNDS * depth } else { 0 }))?;
    let exchange =
        microseconds(&mut || (0..ROUNDS).try_for_each(|_| split.exchange_halos().and_then(|()| device.synchronize())))?;
    let together = microseconds(&mut || split.step(ROUNDS * depth))?;
    assert!((split.stats()?.sum() / heat - 1.0).abs() < 1e-5, "a periodic plate keeps its heat");
    if world.rank() == 0 {
        println!(
            "{} ranks, {side}x{side} f32, {depth} steps per pass: one slab's pass {pass:.0} µs, \
             an exchange {exchange:.0} µs, all ranks' pass with its exchange {together:.0} µs",
            world.size()
        );
    }
    Ok(())
}
