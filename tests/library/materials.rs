//! Conduction, waves and a condition for each side, against the references.

use gridstride::reference::Domain;
use gridstride::{Boundary, Device, Error, Field, Float, Launch, Result, Side, Sides, Solver, Stencil};
use proptest::prelude::*;

use crate::problems::*;
use crate::support::*;

for_floats!(conduction, waves, heat_with_mixed_sides, fields_smaller_than_the_radius);
for_floats!(framed_plates, tiles_that_touch_no_side);

fn conduction_on<T: Float>(on: &Device, problem: &Problem) {
    let (domain, cells) = (problem.domain::<T>(0.02), problem.cells());
    let (field, source, mut conductivity) = (values::<T>(1, cells), values::<T>(2, cells), magnitudes::<T>(3, cells));
    conductivity.iter_mut().step_by(7).for_each(|k| *k = T::zeroed());
    let stencil = Stencil::conduction(&problem.field(&conductivity), &problem.field(&source), domain.dt, domain.dx);
    let expected = domain.conduction(&field, &conductivity, &source, problem.steps).unwrap();
    problem.assert_steps_to(on, &stencil.unwrap(), &[&field], &[expected]);
}

fn wave_on<T: Float>(on: &Device, problem: &Problem, order: usize) {
    let (domain, cells) = (problem.domain::<T>(0.2), problem.cells());
    let (earlier, field, speed) = (values::<T>(1, cells), values::<T>(2, cells), magnitudes::<T>(3, cells));
    let stencil = Stencil::wave(order, &problem.field(&speed), domain.dt, domain.dx).unwrap();
    let expected = domain.wave(order, [&earlier, &field], &speed, problem.steps).unwrap();
    problem.assert_steps_to(on, &stencil, &[&earlier, &field], &expected);
}

fn conduction<T: Float>() {
    for (rank, cases) in [(1, 20), (2, 24), (3, 10)] {
        check(cases, problems(shapes(rank)), |problem| conduction_on::<T>(device(), &problem));
    }
}

fn waves<T: Float>() {
    for (rank, cases) in [(1, 10), (2, 10), (3, 5)] {
        for order in [2, 4, 8] {
            check(cases, problems(shapes(rank)), |problem| wave_on::<T>(device(), &problem, order));
        }
    }
}

fn heat_with_mixed_sides<T: Float>() {
    check(24, problems((1..=3usize).prop_flat_map(shapes)), |problem| heat_on::<T>(&problem));
}

/// Only a large plate takes the pipeline when its sides differ.
fn framed_plates<T: Float>() {
    let least: usize = if device().is_gpu() { 4096 } else { 300 };
    check(2, problems(vec![least..least + 9, least + 100..least + 109]), |problem| {
        heat_on::<T>(&Problem { steps: 13, ..problem });
    });
}

fn tiles_that_touch_no_side<T: Float>() {
    check(1, problems(Just(vec![260, 400])), |problem| {
        let problem = Problem { steps: 3, ..problem };
        conduction_on::<T>(device(), &problem);
        wave_on::<T>(device(), &problem, 4);
    });
}

fn heat_on<T: Float>(problem: &Problem) {
    let (domain, rank, r) = (problem.domain::<T>(0.05), problem.shape.len(), T::from_f64(0.1));
    let stencil = Stencil::heat(rank, r).unwrap().with_spacing(domain.dt, domain.dx).unwrap();
    let rule = |cell: &gridstride::reference::Cell<T>| {
        let at =
            |axis: usize, offset| cell.at(&[0, 1, 2].map(|other| if other == rank - 1 - axis { offset } else { 0 }));
        let in_plane = || (at(1, -1) + at(0, -1)) + (at(0, 1) + at(1, 1));
        let around = match rank {
            1 => at(0, -1) + at(0, 1),
            2 => in_plane(),
            _ => in_plane() + (at(2, -1) + at(2, 1)),
        };
        r.fused_multiply_add(T::from_f64(-2.0 * rank as f64).fused_multiply_add(at(0, 0), around), at(0, 0))
    };
    let field = values::<T>(1, problem.cells());
    let expected = (0..problem.steps).fold(field.clone(), |field, _| domain.step(&field, 1, rule).unwrap());
    problem.assert_steps_to(device(), &stencil, &[&field], &[expected]);
}

fn fields_smaller_than_the_radius<T: Float>() {
    let ring = Problem { shape: vec![3], sides: [Side::Periodic; 6], steps: 5, fused: 2 };
    wave_on::<T>(device(), &ring, 8);
    check(150, (problems(prop::collection::vec(1..7usize, 1..=3)), 1..=3u32), |(problem, power)| {
        wave_on::<T>(device(), &problem, 1 << power);
    });
}

#[test]
fn the_checked_device_finds_no_fault() {
    let shapes = prop_oneof![Just(vec![70]), Just(vec![19, 22]), Just(vec![5, 6, 7])];
    check(6, problems(shapes), |problem| {
        let (checked, problem) = (Device::cpu_checked(), Problem { steps: 3, ..problem });
        conduction_on::<f32>(&checked, &problem);
        wave_on::<f64>(&checked, &problem, 4);
    });
}

#[test]
fn any_launch_gives_the_same_bits() {
    check(
        10,
        (problems(shapes(2)), prop_oneof![devices(), Just(device().with_launch(Launch::new(3, 256)))]),
        |(problem, on)| {
            conduction_on::<f32>(&on, &problem);
        },
    );
}

#[test]
fn small_cases_by_hand() -> Result<()> {
    let one_step = |shape: &[usize], conductivity: &Field<f64>, dx: &[f64], field: &[f64]| -> Result<Vec<f64>> {
        let stencil = Stencil::conduction(conductivity, &Field::uniform(0.0), 0.1, dx)?;
        let mut solver = Solver::new(device(), &stencil, shape, Boundary::Insulated)?;
        solver.write_all(field).and_then(|()| solver.step(1)).and_then(|()| solver.read_all())
    };
    let plate = one_step(&[3, 3], &Field::uniform(1.0), &[1.0, 2.0], &[0., 0., 0., 0., 1., 0., 0., 0., 0.])?;
    approx::assert_abs_diff_eq!(plate[..], [0., 0.1, 0., 0.025, 0.75, 0.025, 0., 0.1, 0.], epsilon = 1e-15);
    let pair = |k: f64| one_step(&[2], &Field::new(&[2], vec![1.0, k])?, &[1.0], &[1.0, 0.0]);
    approx::assert_abs_diff_eq!(pair(3.0)?[..], [0.85, 0.15], epsilon = 1e-15);
    assert_eq!([pair(0.0)?, pair(-0.0)?], [[1.0, 0.0]; 2]);
    Ok(())
}

#[test]
fn a_step_is_judged_at_the_worst_cell() -> Result<()> {
    let largest = |conductivity: &[f64], sides: Sides<f64>| {
        let field = Field::new(&[conductivity.len()], conductivity.to_vec()).unwrap();
        let solver = |dt| {
            Solver::with_sides(
                device(),
                &Stencil::conduction(&field, &Field::uniform(0.0), dt, &[0.5])?,
                &[conductivity.len()],
                sides,
            )
        };
        let Err(Error::UnstableStep { largest, .. }) = solver(100.0) else { panic!("100 should be unstable") };
        assert!(solver(largest).is_ok() && solver(largest * 1.000_001).is_err());
        largest
    };
    let (insulated, cooled) = (Sides::all(Side::Insulated), Side::Convective { coefficient: 20.0, ambient: 0.0 });
    // The faces conduct 1, 1.5 and 3.
    approx::assert_relative_eq!(largest(&[1., 1., 3., 3.], insulated), 0.25 / 4.5);
    approx::assert_relative_eq!(largest(&[1., 1., 3., 3.], Sides { west: cooled, ..insulated }), 1.0 / 44.0);
    approx::assert_relative_eq!(largest(&[3., 1., 1., 3.], Sides::all(Side::Periodic)), 0.25 / 4.5);
    approx::assert_relative_eq!(largest(&[3., 1., 1., 3.], Sides::all(Side::Fixed)), 0.25 / 2.5);

    let wave =
        |dt| Solver::new(device(), &Stencil::wave(2, &Field::uniform(2.0f32), dt, &[1.0])?, &[9], Boundary::Fixed);
    assert!(wave(0.5).is_ok() && matches!(wave(0.51), Err(Error::UnstableStep { largest: 0.5, .. })));
    let heat = Stencil::heat(1, 0.5)?.with_spacing(0.01, &[1.0])?;
    assert_refused(
        Solver::with_sides(device(), &heat, &[9], Sides::all(Side::Convective { coefficient: 75.0, ambient: 0.0 })),
        &["0.25"],
    );
    Ok(())
}

#[test]
fn bad_materials_and_sides_are_refused() -> Result<()> {
    let (one, shape) = (Field::uniform(1.0f32), [2, 3]);
    let with = |value: f32| Field::new(&shape, vec![1.0, 1.0, 1.0, 1.0, value, 1.0]).unwrap();
    let solver = |conductivity: &Field<f32>, source: &Field<f32>, sides| {
        Solver::with_sides(device(), &Stencil::conduction(conductivity, source, 0.1, &[1.0; 2])?, &shape, sides)
    };
    let fixed = Sides::all(Side::Fixed);
    for value in [-1.0, f32::NAN, f32::INFINITY] {
        assert_refused(solver(&with(value), &one, fixed), &["conductivity at [1, 1]", &value.to_string()]);
    }
    assert_refused(solver(&one, &with(f32::NAN), fixed), &["source at [1, 1]"]);
    assert_refused(solver(&Field::new(&[3, 2], vec![1.0; 6])?, &one, fixed), &["[2, 3]", "[3, 2]"]);
    assert_refused(solver(&one, &one, Sides { south: Side::Periodic, ..fixed }), &["south side is periodic", "north"]);
    assert_refused(solver(&one, &one, Sides { west: Side::Flux(f32::NAN), ..fixed }), &["west", "finite"]);
    let warmed = Side::Convective { coefficient: -1.0, ambient: 0.0 };
    assert_refused(solver(&one, &one, Sides { east: warmed, ..fixed }), &["east", "not negative"]);
    assert_refused(solver(&Field::from_parts(&shape, |_| Ok(vec![1.0]))?, &one, fixed), &["6 cells", "1 were read"]);
    let wave = Stencil::wave(2, &one, 0.1, &[1.0; 3])?;
    assert_refused(Solver::with_sides(device(), &wave, &[2, 50_000, 50_000], fixed), &["planes", "2^31"]);
    assert_refused(Field::new(&shape, vec![1.0f32; 5]), &["6 cells", "5"]);
    assert_refused(Stencil::conduction(&one, &one, 0.1, &[1.0, 0.0]), &["`dx`"]);
    assert_refused(Stencil::conduction(&one, &one, -0.1, &[1.0]), &["`dt`"]);
    assert_refused(Stencil::wave(6, &one, 0.1, &[1.0]), &["not 6"]);
    assert_refused(
        Solver::with_sides(device(), &Stencil::filter(&[1.0f32])?, &[9], Sides { west: Side::Insulated, ..fixed }),
        &["two ends"],
    );
    assert_refused(Domain { shape: &shape, sides: fixed, dt: 0.1, dx: &[1.0] }.step(&[0.0; 6], 1, |_| 0.0), &["`dx`"]);
    Ok(())
}

#[test]
fn a_solver_holds_the_fields_that_its_scheme_needs() -> Result<()> {
    let (shape, material) = ([200, 1021], Field::from_fn([200, 1021], |_| 1.0f32)?);
    let conduction = Stencil::conduction(&material, &Field::uniform(0.0), 0.1, &[1.0; 2])?;
    let wave = Stencil::wave(8, &material, 0.1, &[1.0; 2])?;
    // A fused pass of a wave writes two fields, and cannot write over those that it reads.
    for (stencil, fused, fields) in [(&conduction, 2, 3), (&wave, 1, 3), (&wave, 2, 5)] {
        let device = Device::auto()?;
        let mut solver = Solver::new(&device, stencil, &shape, Boundary::Fixed)?;
        solver.set_fused_steps(fused);
        solver.step(3)?;
        assert_eq!(device.usage().allocated_bytes * 50 / (4 * shape[0] * shape[1] * fields), 50);
    }
    Ok(())
}
