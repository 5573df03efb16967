//! The solver against what the heat equation is known to do.

use std::f64::consts::PI;

use gridstride::{Boundary, Solver, Stencil};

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
