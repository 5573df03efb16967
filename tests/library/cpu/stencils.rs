//! Fields that are cut into tiles along every axis.

use gridstride::{Boundary, Field, Solver, Stencil};
use proptest::prelude::*;

use super::loops;
use crate::problems::{magnitudes, problems};
use crate::support::*;

/// Wider than a tile, and in 3D with more rows than one has.
fn wide_shapes() -> impl Strategy<Value = Vec<usize>> {
    prop_oneof![vec![4090..9000usize], vec![1..40usize, 510..1100], vec![1..9usize, 20..40, 255..300]]
}

#[test]
fn conduction_reads_a_uniform_source_all_along_a_tile() {
    check(9, problems(wide_shapes()), |problem| {
        let (cells, domain) = (problem.cells(), problem.domain::<f64>(0.02));
        let (start, k) = (values(1, cells), magnitudes(2, cells));
        let stencil = Stencil::conduction(&problem.field(&k), &Field::uniform(0.3), domain.dt, domain.dx).unwrap();
        let expected = domain.conduction(&start, &k, &vec![0.3; cells], problem.steps).unwrap();
        problem.assert_steps_to(loops(), &stencil, &[&start], &[expected]);
    });
}

#[test]
fn waves_keep_their_earlier_field() {
    check(9, (problems(wide_shapes()), prop::sample::select(&[2, 4, 8][..])), |(problem, order)| {
        let (cells, domain) = (problem.cells(), problem.domain::<f64>(0.1));
        let (earlier, start, speed) = (values(1, cells), values(2, cells), magnitudes(3, cells));
        let stencil = Stencil::wave(order, &problem.field(&speed), domain.dt, domain.dx).unwrap();
        let expected = domain.wave(order, [&earlier, &start], &speed, problem.steps).unwrap();
        problem.assert_steps_to(loops(), &stencil, &[&earlier, &start], &expected);
    });
}

#[test]
fn a_pass_is_deep_unless_its_halo_would_dwarf_the_field() {
    let heat = Stencil::heat(2, 0.2f32).unwrap();
    let depth = |shape: [usize; 2]| Solver::new(loops(), &heat, &shape, Boundary::Periodic).unwrap().fused_steps();
    assert!(depth([2000, 2000]) >= 8 && depth([2, 2_000_000]) <= 4);
}
