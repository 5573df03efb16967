//! Checks a user's stencils against the built-in ones, and times both.

use gridstride::{Boundary, Device, Field, Result, Solver, Stencil};
use patterns_kernels::{self as kernels, materials};

use crate::{PTX, report, time};

fn compare(device: &Device, what: &str, side: usize, stencils: [Stencil<f32>; 2]) -> Result<()> {
    let (steps, mut start) = (if device.is_gpu() { 240 } else { 3 }, device.zeros(side * side)?);
    device.fill_random(1, &mut start)?;
    let [own, built_in] = stencils.map(|stencil| -> Result<_> {
        let mut solver = Solver::new(device, &stencil, &[side; 2], Boundary::Fixed)?;
        solver.copy_from(&start)?;
        Ok((time(device, 1, || solver.step(steps))? / steps as f64, solver.stats()?))
    });
    let (own, built_in) = (own?, built_in?);
    assert_eq!(own.1, built_in.1);
    report(&format!("`#[stencil]` {what}, a step"), own.0, "built in", built_in.0);
    Ok(())
}

pub fn heat(device: &Device) -> Result<()> {
    let side = if device.is_gpu() { 16_384 } else { 64 };
    compare(device, "heat", side, [Stencil::custom(PTX, kernels::heat(), (0.2,)), Stencil::heat(2, 0.2)?])
}

pub fn materials(device: &Device) -> Result<()> {
    const DT: f64 = 0.1;
    let side = if device.is_gpu() { 8192 } else { 64 };
    let field =
        |of: fn(f64) -> f64| Field::from_fn([side; 2], move |[row, col]| of((1 + row * col % 8) as f64 / 8.0) as f32);
    let (material, source) = (field(|value| value)?, Field::uniform(0.0));

    let own = Stencil::custom(PTX, materials::conduction(), (&field(|k| 1.0 / k)?, &source, DT as f32));
    compare(device, "conduction", side, [own, Stencil::conduction(&material, &source, DT, &[1.0; 2])?])?;
    let own = Stencil::custom(PTX, materials::acoustic(), (&field(|speed| (speed * DT).powi(2) / 5040.0)?,));
    compare(device, "wave", side, [own, Stencil::wave(8, &material, DT, &[1.0; 2])?])
}
