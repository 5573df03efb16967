//! The rows of the stencils that take a material.

use std::ops::Range;

use anyhow::Result;
use gridstride::reference::Domain;
use gridstride::{Device, Field, Float, Side, Sides, Solver, Stencil};

use super::{Bench, around, steps_to_check};
use crate::measure::{check_close, microseconds, random, sized};

/// Stable for both schemes, in a material of up to 1.
const DT: f64 = 0.1;
const ORDER: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Scheme {
    Conduction,
    Wave,
}

impl Bench<'_> {
    pub(super) fn materials<T: Float>(&mut self, side: usize, cube: usize) -> Result<()> {
        let (device, fixed) = (self.device, Sides::all(Side::Fixed));
        for (op, scheme, shape, sides) in [
            ("conduction", Scheme::Conduction, &[side; 2][..], fixed),
            ("conduction", Scheme::Conduction, &[cube; 3], fixed),
            ("conduction_mixed", Scheme::Conduction, &[side; 2], mixed_sides()),
            ("wave", Scheme::Wave, &[side; 2], fixed),
            ("wave", Scheme::Wave, &[cube; 3], fixed),
        ] {
            let domain = Domain { shape, sides, dt: DT, dx: &[1.0; 3][..shape.len()] };
            self.row::<T>(op, shape, (shape.iter().product(), "Gcell/s"), || measure::<T>(op, device, scheme, domain))?;
        }
        Ok(())
    }
}

pub fn mixed_sides<T: Float>() -> Sides<T> {
    let cooled = Side::Convective { coefficient: T::from_f64(0.1), ambient: T::zeroed() };
    Sides { west: Side::Flux(T::from_f64(0.1)), east: cooled, north: Side::Fixed, ..Sides::all(Side::Insulated) }
}

/// Compares a window in the middle with the reference, and the whole field with single steps. Then times a step.
fn measure<T: Float>(op: &str, device: &Device, scheme: Scheme, domain: Domain<'_, T>) -> Result<f64> {
    let (shape, cells, timed_steps) = (domain.shape, domain.shape.iter().product(), sized(480, 4));
    let (start, material) = (random::<T>(device, 1, cells)?, random::<T>(device, 2, cells)?);
    let field = Field::new(shape, device.download(&material)?)?;
    let (stencil, radius) = match scheme {
        Scheme::Conduction => (Stencil::conduction(&field, &Field::uniform(T::zeroed()), DT, domain.dx)?, 1),
        Scheme::Wave => (Stencil::wave(ORDER, &field, DT, domain.dx)?, ORDER / 2),
    };
    let new_solver = || Solver::with_sides(device, &stencil, shape, domain.sides);

    // A solver settles on its depth in its first passes.
    let mut timed = new_solver()?;
    timed.copy_from(&start).and_then(|()| timed.step(timed_steps))?;
    let (steps, middle) = (steps_to_check(timed.fused_steps()), around(shape, 0));
    let (window, mut sums) = (around(shape, steps * radius), Vec::new());
    for fused in [1, timed.fused_steps()] {
        let mut solver = new_solver()?;
        solver.set_fused_steps(fused);
        solver.copy_from(&material)?;
        let material = solver.read(&window)?;
        solver.copy_from(&start)?;
        let (before, zeros) = (solver.read(&window)?, vec![T::zeroed(); material.len()]);
        let part = Domain { shape: &window.iter().map(Range::len).collect::<Vec<_>>(), ..domain };
        let expected = match scheme {
            Scheme::Conduction => part.conduction(&before, &material, &zeros, steps)?,
            Scheme::Wave => part.wave(ORDER, [&zeros, &before], &material, steps).map(|[_, field]| field)?,
        };
        solver.step(steps)?;
        let index =
            middle.iter().zip(&window).fold(0, |index, (at, range)| index * range.len() + at.start - range.start);
        check_close(op, solver.read(&middle)?[0].into(), expected[index].into(), 0.0)?;
        sums.push(device.exact_sum(solver.view()?)?.to_f64());
    }
    check_close(&format!("fused {op}"), sums[1], sums[0], 0.0)?;
    Ok(microseconds(device, || timed.step(timed_steps))? / timed_steps as f64)
}
