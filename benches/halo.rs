//! The cost of a halo exchange beside that of a pass. Start it with `mpirun -n 2`.
//! An argument sets the steps in a pass.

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
    if let Some(depth) = std::env::args().skip(1).find_map(|word| word.parse().ok()) {
        split.set_fused_steps(depth)?;
    }
    let (slab, depth) = (split.slab(), split.fused_steps());
    let values: Vec<f32> = (slab.start * side..slab.end * side).map(|i| reference::random(1, i)).collect();
    split.write(&[slab.clone(), 0..side], &values)?;
    let mut alone = Solver::new(&device, &stencil, &[slab.len(), side], Boundary::Periodic)?;
    alone.set_fused_steps(depth);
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
    // What an exchange through the host's memory is made of.
    let (mut halo, mut pinned) = (device.zeros::<f32>(depth * side)?, device.pinned(depth * side)?);
    let copies = microseconds(&mut || {
        (0..ROUNDS).try_for_each(|_| {
            (0..2).try_for_each(|_| device.download_async(&halo, &mut pinned)).and_then(|()| device.synchronize())?;
            (0..2).try_for_each(|_| device.upload_async(&mut pinned, &mut halo)).and_then(|()| device.synchronize())
        })
    })?;
    let [above, below] = [world.size() - 1, 1].map(|on| world.process_at_rank((world.rank() + on) % world.size()));
    let mut received = vec![0f32; depth * side];
    let messages = microseconds(&mut || {
        for (to, from) in [(&above, &below), (&below, &above)].into_iter().cycle().take(2 * ROUNDS) {
            rsmpi::point_to_point::send_receive_into(pinned.as_slice()?, to, &mut received[..], from);
        }
        Ok(())
    })?;
    assert!((split.stats()?.sum() / heat - 1.0).abs() < 1e-5, "a periodic plate keeps its heat");
    if world.rank() == 0 {
        println!(
            "{} ranks, {side}x{side} f32, {depth} steps per pass: one slab's pass {pass:.0} µs, \
             an exchange {exchange:.0} µs, all ranks' pass with its exchange {together:.0} µs; \
             the copies to and from the host alone {copies:.0} µs, the halos as messages alone {messages:.0} µs",
            world.size()
        );
    }
    Ok(())
}
