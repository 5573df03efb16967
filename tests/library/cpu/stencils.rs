//! Fields that are cut into tiles along every axis.

use gridstride::{Boundary, Field, Ptx, Result, Solver, Stencil};
use gridstride_std::stencil;
use gridstride_std::stencil::Cross;
use proptest::prelude::*;

use super::loops;
use crate::problems::{Problem, magnitudes, problems};
use crate::support::*;

/// Wider than a tile, and in 3D with more rows than one has.
fn wide_shapes() -> impl Strategy<Value = Vec<usize>> {
    prop_oneof![vec![4090..9000usize], vec![1..40usize, 510..1100], vec![1..9usize, 20..40, 255..300]]
}

/// Or else many steps of a field that the cores keep between them.
fn wide_or_long() -> impl Strategy<Value = Problem> {
    let small = prop_oneof![vec![3..150usize, 60..200], vec![5..30usize, 8..20, 20..40]];
    prop_oneof![
        problems(wide_shapes()),
        (problems(small), 20..50usize).prop_map(|(problem, steps)| Problem { steps, ..problem })
    ]
}

#[test]
fn conduction_reads_a_uniform_source_all_along_a_tile() {
    check(16, wide_or_long(), |problem| {
        let (cells, domain) = (problem.cells(), problem.domain::<f64>(0.02));
        let (start, k) = (values(1, cells), magnitudes(2, cells));
        let stencil = Stencil::conduction(&problem.field(&k), &Field::uniform(0.3), domain.dt, domain.dx).unwrap();
        let expected = domain.conduction(&start, &k, &vec![0.3; cells], problem.steps).unwrap();
        problem.assert_steps_to(loops(), &stencil, &[&start], &[expected]);
    });
}

#[test]
fn waves_keep_their_earlier_field() {
    check(16, (wide_or_long(), prop::sample::select(&[2, 4, 8][..])), |(problem, order)| {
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

#[stencil(fallback = false)]
fn tally(u: Cross<u64>, #[position] [row, _]: [usize; 2], #[step] step: u64, fails_at: u64) -> u64 {
    assert!(step != fails_at || row != 77, "told to fail");
    u.north + step
}

#[test]
fn a_long_pass_counts_its_steps_and_a_panic_in_it_leaves_the_field_whole() -> Result<()> {
    let mut solver =
        Solver::new(loops(), &Stencil::custom(Ptx::CPU_ONLY, tally(), (450,)), &[200, 200], Boundary::Periodic)?;
    solver.step(300)?;
    assert_refused(solver.step(300), &["told to fail"]);
    assert!(solver.read_all()? == vec![299 * 150; 200 * 200]);
    Ok(())
}
