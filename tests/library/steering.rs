//! What a solver offers between and around its steps: new values, graphs, convergence and probes.

use gridstride::reference::{self, Domain};
use gridstride::{Boundary, Error, Field, Result, Side, Sides, Solver, Stencil};

use crate::problems::magnitudes;
use crate::support::*;

/// Its rows are padded.
const SHAPE: [usize; 2] = [40, 203];
const CELLS: usize = SHAPE[0] * SHAPE[1];

fn domain(dt: f64) -> Domain<'static, f32> {
    let sides = Sides { west: Side::FixedAt(1.0), south: Side::Flux(2.0), ..Sides::all(Side::Mirrored) };
    Domain { shape: &SHAPE, sides, dt, dx: &[1.0, 2.0] }
}

fn started(stencil: &Stencil<f32>) -> Result<Solver<f32>> {
    let mut solver = Solver::with_sides(device(), stencil, &SHAPE, domain(0.0).sides)?;
    solver.set_fused_steps(3);
    solver.write_all(&values(1, CELLS)).map(|()| solver)
}

fn wave() -> Result<Solver<f32>> {
    started(&Stencil::wave(4, &Field::new(&SHAPE, magnitudes(2, CELLS))?, 0.3, domain(0.3).dx)?)
}

fn wave_after(steps: usize) -> Result<[Vec<f32>; 2]> {
    domain(0.3).wave(4, [&[0.0; CELLS], &values(1, CELLS)], &magnitudes(2, CELLS), steps)
}

#[test]
fn a_rules_values_and_fields_change_between_steps() -> Result<()> {
    let (conductivity, sources) = (magnitudes(2, CELLS), [values::<f32>(3, CELLS), values(4, CELLS)]);
    let (material, source) = (Field::new(&SHAPE, conductivity.clone())?, Field::new(&SHAPE, sources[0].clone())?);
    let stencil = |dt| Stencil::conduction(&material, &source, dt, domain(dt).dx);
    let mut solver = started(&stencil(0.1)?)?;
    solver.step(4)?;
    assert_refused(solver.set_stencil(&stencil(9.0)?), &["not a stable step"]);
    assert_refused(solver.set_stencil(&Stencil::heat(2, 0.1)?), &["not its rule"]);
    solver.set_stencil(&stencil(0.2)?).and_then(|()| solver.step(2))?;
    let replacement = device().upload(&sources[1])?;
    assert_refused(solver.update_field(&material, &replacement), &["does not read"]);
    assert_refused(solver.update_field(&source, replacement.slice(1..)?), &["8120", "8119"]);
    solver.update_field(&source, &replacement).and_then(|()| solver.step(3))?;

    let mut expected = values(1, CELLS);
    for (dt, source, steps) in [(0.1, 0, 4), (0.2, 0, 2), (0.2, 1, 3)] {
        expected = domain(dt).conduction(&expected, &conductivity, &sources[source], steps)?;
    }
    assert_same_bits(&solver.read_all()?, &expected);
    assert_refused(solver.read_previous(&[0..1, 0..1]), &["#[previous]"]);
    Ok(())
}

/// Each count of steps leaves the two fields in other buffers.
#[test]
fn a_wave_is_recorded_and_stepped_between_replays() -> Result<()> {
    for steps in [1, 2, 3, 4, 7] {
        let mut solver = wave()?;
        let graph = device().record(|_| solver.step(steps))?;
        graph.replay().and_then(|()| solver.step(steps)).and_then(|()| graph.replay())?;
        let [earlier, field] = wave_after(3 * steps)?;
        assert_same_bits(&solver.read_all()?, &field);
        assert_same_bits(&solver.read_previous(&[0..40, 0..203])?, &earlier);
    }
    Ok(())
}

#[test]
fn probes_sample_every_so_many_steps() -> Result<()> {
    let (probes, mut solver, mut samples) = ([[0, 5], [39, 202], [20, 100], [0, 5]], wave()?, device().zeros(12)?);
    assert_refused(solver.step_sampling(14, 0, &probes, &mut samples), &["every 0"]);
    assert_refused(solver.step_sampling(14, 3, &probes, &mut samples), &["4 samples of 4 cells", "12"]);
    assert_refused(solver.step_sampling(12, 1, &[[40, 0]], &mut samples), &["[40, 0]", "[40, 203]"]);
    device().record(|_| solver.step_sampling(14, 4, &probes, &mut samples))?.replay()?;
    let sampled = |steps| wave_after(steps).map(|[_, field]| probes.map(|[row, col]| field[row * 203 + col]));
    assert_same_bits(&device().download(&samples)?, &[sampled(4)?, sampled(8)?, sampled(12)?].concat());
    assert_same_bits(&solver.read_all()?, &wave_after(14)?[1]);
    Ok(())
}

#[test]
fn a_solver_stops_at_the_first_tested_step_within_the_tolerance() -> Result<()> {
    let (shape, field) = ([5, 203], values::<f32>(1, 5 * 203));
    let after = |steps| reference::heat(&field, &shape, Boundary::Insulated, 0.2, steps).unwrap();
    let change =
        |steps| after(steps).iter().zip(after(steps - 1)).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max).into();
    for (tolerance, most, steps, converged) in
        [(change(16), 999, 16, true), (change(256) * 0.99, 999, 512, true), (0.0, 21, 21, false)]
    {
        let mut solver = Solver::new(device(), &Stencil::heat(2, 0.2)?, &shape, Boundary::Insulated)?;
        solver.write_all(&field)?;
        let outcome = solver.step_until(tolerance, most)?;
        assert_eq!((outcome.steps, outcome.converged, outcome.change), (steps, converged, change(steps)));
        assert_same_bits(&solver.read_all()?, &after(steps));
    }
    Ok(())
}

#[test]
fn a_nan_is_not_convergence() -> Result<()> {
    for poison in [f32::NAN, f32::INFINITY] {
        let mut solver = Solver::new(device(), &Stencil::heat(2, 0.2)?, &[9, 9], Boundary::Fixed)?;
        solver.write(&[0..1, 0..1], &[poison])?;
        assert!(matches!(solver.step_until(1.0, 100), Err(Error::Diverged { steps: 1, .. })));
        assert_refused(solver.step_until(f64::NAN, 100), &["tolerance"]);
        assert_refused(device().record(|_| solver.step_until(1.0, 9).map(drop)), &["convergence"]);
    }
    Ok(())
}
