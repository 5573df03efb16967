//! The solver against what the heat and wave equations are known to do.

use std::f64::consts::PI;

use gridstride::{Boundary, Field, Result, Side, Sides, Solver, Stencil};

use crate::support::*;

fn solve(shape: &[usize], boundary: Boundary, r: f64, field: &[f64], steps: usize) -> Solver<f64> {
    let mut solver = Solver::new(device(), &Stencil::heat(shape.len(), r).unwrap(), shape, boundary).unwrap();
    solver.write_all(field).unwrap();
    solver.step(steps).unwrap();
    solver
}

/// `value(x, y)` on the unit square, with `intervals` along each side.
fn sampled(intervals: usize, value: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let at = |i: usize| i as f64 / intervals as f64;
    (0..(intervals + 1).pow(2)).map(|i| value(at(i % (intervals + 1)), at(i / (intervals + 1)))).collect()
}

fn largest_error(solver: &Solver<f64>, expected: &[f64]) -> f64 {
    let errors = solver.read_all().unwrap().into_iter().zip(expected).map(|(found, expected)| (found - expected).abs());
    errors.max_by(f64::total_cmp).unwrap()
}

#[test]
fn a_sine_mode_converges_at_second_order() {
    let (r, time) = (0.2, 0.05);
    let mode = |x: f64, y: f64| (PI * x).sin() * (PI * y).sin();
    let errors = [16, 32, 64].map(|n: usize| {
        let solver =
            solve(&[n + 1; 2], Boundary::Fixed, r, &sampled(n, mode), (time / r * (n * n) as f64).round() as usize);
        largest_error(&solver, &sampled(n, |x, y| mode(x, y) * (-2.0 * PI * PI * time).exp()))
    });
    for pair in errors.windows(2) {
        approx::assert_abs_diff_eq!((pair[0] / pair[1]).log2(), 2.0, epsilon = 0.02);
    }
}

#[test]
fn closed_fields_keep_their_heat() {
    for shape in [&[999][..], &[37, 150], &[9, 11, 21]] {
        for boundary in [Boundary::Insulated, Boundary::Periodic] {
            let field: Vec<f64> = values::<f64>(1, shape.iter().product()).iter().map(|x| x + 1.0).collect();
            let stats = solve(shape, boundary, 0.15, &field, 300).stats().unwrap();
            approx::assert_relative_eq!(stats.sum(), gridstride::reference::sum(&field), max_relative = 1e-13);
            assert!(stats.max().unwrap() - stats.min().unwrap() < 0.8, "the field should have evened out");
        }
    }
}

#[test]
fn a_long_run_nears_the_steady_state() {
    let start = sampled(32, |x, y| if y == 1.0 { (PI * x).sin() } else { 0.0 });
    let steady = sampled(32, |x, y| (PI * x).sin() * (PI * y).sinh() / PI.sinh());
    assert!(largest_error(&solve(&[33, 33], Boundary::Fixed, 0.25, &start, 4000), &steady) < 3e-4);
}

#[test]
fn a_layered_wall_reaches_the_profile_of_resistances_in_series() -> Result<()> {
    let conductivity = |col: usize| [0.5, 4.0, 1.0][col / 6];
    let layers = Field::from_fn([3, 18], move |[_, col]| conductivity(col))?;
    let faces = Sides { west: Side::FixedAt(20.0), east: Side::FixedAt(-5.0), ..Sides::all(Side::Periodic) };
    let stencil = Stencil::conduction(&layers, &Field::uniform(0.0), 0.1, &[3.0, 1.0])?;
    let mut wall = Solver::with_sides(device(), &stencil, &[3, 18], faces)?;
    assert!(wall.step_until(1e-13, 100_000)?.converged);
    let resistance_to =
        |end: usize| (0..end).map(|col| 0.5 / conductivity(col) + 0.5 / conductivity(col + 1)).sum::<f64>();
    let profile: Vec<f64> = (0..18).map(|col| 20.0 - 25.0 * resistance_to(col) / resistance_to(17)).collect();
    assert!(largest_error(&wall, &profile.repeat(3)) < 1e-10);
    Ok(())
}

#[test]
fn a_flux_and_a_source_add_exactly_their_heat() -> Result<()> {
    let (shape, dx, dt, steps) = ([6, 7, 9], [0.5, 1.0, 2.0], 0.03, 50);
    let conductivity = Field::new(&shape, crate::problems::magnitudes(1, 6 * 7 * 9))?;
    let sides = Sides { west: Side::Flux(2.0), back: Side::Flux(-0.5), ..Sides::all(Side::Insulated) };
    let stencil = Stencil::conduction(&conductivity, &Field::uniform(0.25), dt, &dx)?;
    let mut block = Solver::with_sides(device(), &stencil, &shape, sides)?;
    block.step(steps)?;
    let [depth, height, width] = [0, 1, 2].map(|axis| shape[axis] as f64 * dx[axis]);
    let power = 2.0 * depth * height - 0.5 * height * width + 0.25 * depth * height * width;
    let heat = block.stats()?.sum() * dx.iter().product::<f64>();
    approx::assert_relative_eq!(heat, power * dt * steps as f64, max_relative = 1e-13);
    Ok(())
}

#[test]
fn a_convective_side_settles_where_it_loses_the_flux() -> Result<()> {
    let sides = Sides { west: Side::Flux(3.0), ..Sides::all(Side::Convective { coefficient: 1.5, ambient: 10.0 }) };
    let stencil = Stencil::conduction(&Field::uniform(2.0), &Field::uniform(0.0), 0.05, &[0.5])?;
    let mut rod = Solver::with_sides(device(), &stencil, &[4], sides)?;
    assert!(rod.step_until(1e-13, 100_000)?.converged);
    assert!(largest_error(&rod, &[14.25, 13.5, 12.75, 12.0]) < 1e-10);
    Ok(())
}

/// The time step's own error is taken out, by comparing with the frequency that leapfrog gives the exact derivative.
#[test]
fn each_wave_converges_at_its_order() -> Result<()> {
    let (dt, steps) = (0.005, 40);
    let phase_per_step = 2.0 * (dt * PI * 2f64.sqrt()).asin();
    for order in [2, 4, 8] {
        let error = |n: usize| -> Result<f64> {
            let wave = |i: usize| (2.0 * PI * (i / n + i % n) as f64 / n as f64).sin();
            let at = |step: f64| (0..n * n).map(|i| wave(i) * (phase_per_step * step).cos()).collect::<Vec<_>>();
            let stencil = Stencil::wave(order, &Field::uniform(1.0), dt, &[1.0 / n as f64; 2])?;
            let mut solver = Solver::new(device(), &stencil, &[n, n], Boundary::Periodic)?;
            solver.write_previous(&[0..n, 0..n], &at(-1.0)).and_then(|()| solver.write_all(&at(0.0)))?;
            solver.step(steps).map(|()| largest_error(&solver, &at(steps as f64)))
        };
        approx::assert_abs_diff_eq!((error(16)? / error(32)?).log2(), order as f64, epsilon = 0.1);
    }
    Ok(())
}

#[test]
fn a_pulse_arrives_through_two_layers_when_it_should() -> Result<()> {
    let (len, dt, steps) = (600, 0.2, 1300);
    let speed = Field::from_fn([len], |[x]| if x < 250 { 1.0 } else { 2.0 })?;
    let mut line = Solver::new(device(), &Stencil::wave(8, &speed, dt, &[1.0])?, &[len], Boundary::Fixed)?;
    let pulse = |center: f64| (0..len).map(|x| (-((x as f64 - center) / 8.0).powi(2)).exp()).collect::<Vec<_>>();
    line.write_previous(std::slice::from_ref(&(0..len)), &pulse(100.0 - dt))
        .and_then(|()| line.write_all(&pulse(100.0)))?;
    let mut trace = device().zeros(steps)?;
    line.step_sampling(steps, 1, &[[400]], &mut trace)?;
    let arrival = (device().argmax(&trace)?.unwrap() + 1) as f64 * dt;
    approx::assert_abs_diff_eq!(arrival, 149.5 / 1.0 + 150.5 / 2.0, epsilon = dt);
    // What crosses into twice the speed is 4/3 as high.
    approx::assert_abs_diff_eq!(device().max(&trace)?.unwrap(), 4.0 / 3.0, epsilon = 0.01);
    Ok(())
}
