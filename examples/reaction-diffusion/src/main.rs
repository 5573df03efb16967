//! Grows a Gray-Scott pattern with the three safe patterns, and prints it.

use gridstride::{Boundary, Device, Ptx, Result, Solver, Stencil};
use reaction_diffusion_kernels::{Cell, Rates, react, seed, total_and_peak};

static PTX: Ptx = gridstride::include_ptx!("reaction_diffusion_kernels");
const SHAPE: [usize; 2] = [48, 96];

fn start(device: &Device) -> Result<Solver<Cell>> {
    let mut field = device.zeros(SHAPE[0] * SHAPE[1])?;
    device.load(PTX, seed())?.run_over(SHAPE, (&mut field,))?;
    let rates = Rates { diffusion: [0.16, 0.08], feed: 0.055, kill: 0.062 };
    let mut solver = Solver::new(device, &Stencil::custom(PTX, react(), (rates,)), &SHAPE, Boundary::Periodic)?;
    solver.copy_from(&field)?;
    Ok(solver)
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    // The CPU device goes first, and takes single steps. Fused steps must give the same bits.
    let mut fused_steps = [1, 4].into_iter();
    device.compare_with_cpu(0.0, |device| {
        let mut solver = start(device)?;
        solver.set_fused_steps(fused_steps.next().unwrap_or(1));
        solver.step(50)?;
        Ok(solver.read_all()?.concat())
    })?;

    let mut solver = start(&device)?;
    solver.step(5000)?;
    let [total, peak] = device.load(PTX, total_and_peak())?.run((solver.view()?,))?;
    for row in solver.read_all()?.chunks(SHAPE[1]).step_by(2) {
        let shade = |cell: &Cell| [' ', '.', 'o', '#'][(f64::from(cell[1]) / peak * 3.99) as usize];
        println!("{}", row.iter().map(shade).collect::<String>());
    }
    println!("total {total:.1}, peak {peak:.3}, on {device}");
    assert!(total > 100.0 && peak < 1.0, "the pattern should have spread");
    Ok(())
}
