use custom_kernels::stencils::*;
use gridstride::reference::{self, Cell, Domain};
use gridstride::{Boundary, Device, Error, Field, Float, Pod, Result, Side, Sides, Solver, Stencil};

use super::{PTX, assert_refused, device, on_both};

fn random<T: Float>(seed: u64, shape: &[usize]) -> Vec<T> {
    (0..shape.iter().product()).map(|index| reference::random(seed, index)).collect()
}

/// Between them, each side has each condition.
fn mixtures<T: Copy>(value: T) -> impl Iterator<Item = Sides<T>> {
    let cooled = Side::Convective { coefficient: value, ambient: value };
    let kinds = [Side::Fixed, Side::Mirrored, Side::Flux(value), Side::Insulated, Side::FixedAt(value), cooled];
    (0..7).map(move |turn| {
        let side = |nth: usize| if (turn + nth / 2) % 4 == 3 { Side::Periodic } else { kinds[(turn + nth) % 6] };
        Sides { west: side(0), east: side(1), north: side(2), south: side(3), front: side(4), back: side(5) }
    })
}

fn domain<T>(shape: &[usize], sides: Sides<T>) -> Domain<'_, T> {
    Domain { shape, sides, dt: 1.0, dx: &[1.0; 3][..shape.len()] }
}

/// The field after `steps`, which must be the same however they are fused.
fn stepped<T: Pod>(on: &Device, stencil: &Stencil<T>, domain: &Domain<T>, field: &[T], steps: usize) -> Result<Vec<T>> {
    let [single, fused] = [1, usize::MAX].map(|fused| {
        let mut solver = Solver::with_sides(on, stencil, domain.shape, domain.sides)?;
        solver.set_fused_steps(fused);
        solver.write_all(field).and_then(|()| solver.step(steps)).and_then(|()| solver.read_all())
    });
    assert!(single.as_deref().map(bytemuck::cast_slice::<T, u8>).ok() == Some(bytemuck::cast_slice(&fused?)));
    single
}

const TABLE: [f32; 7] = [0.5, -1.0, 2.0, 0.25, -3.0, 1.5, 0.125];

fn everything_on(shape: [usize; 2]) -> Result<Stencil<f32>> {
    let (density, kinds) =
        (Field::new(&shape, random(2, &shape))?, Field::from_fn(shape, |[row, col]| (row * col % 3) as u8)?);
    Ok(Stencil::custom(PTX, everything(), (&density, &kinds, &Field::new(&[7], TABLE.to_vec())?, 0.3)))
}

fn everything_after(domain: &Domain<f32>, numbers: std::ops::Range<usize>) -> Result<Vec<f32>> {
    let density = random::<f32>(2, domain.shape);
    let (mut before, mut field) = (vec![0.0; density.len()], random(1, domain.shape));
    for step in numbers {
        let later = domain.step(&field, 3, |cell| {
            let (row, col) = (cell.position[0], cell.position[1]);
            let drive = TABLE.get((row + 3 * col + step) % 9).unwrap_or(&0.0);
            let far = cell.at(&[-3, 0]) - cell.at(&[2, 0]) + cell.at(&[0, 3]) - cell.at(&[0, -1]);
            let contrast = cell.of(&density, &[-1, -1]) - cell.of(&density, &[1, 0]);
            0.3 * far * contrast + (row * col % 3) as f32 * drive - before[cell.index]
        })?;
        before = std::mem::replace(&mut field, later);
    }
    Ok(field)
}

#[test]
fn a_rule_reads_fields_a_table_its_past_its_position_and_the_step() -> Result<()> {
    // The first shape takes the smaller of the rule's two tiles.
    for (shape, on) in [([26, 29], Device::cpu_checked()), ([2, 5], device()?), ([90, 150], device()?)] {
        for sides in mixtures(0.5) {
            let domain = domain(&shape, sides);
            let found = stepped(&on, &everything_on(shape)?, &domain, &random(1, &shape), 4)?;
            assert!(found == everything_after(&domain, 0..4)?, "{domain:?}");
        }
    }
    Ok(())
}

#[test]
fn the_steps_number_can_be_set_and_moves_on_in_a_graph() -> Result<()> {
    let (device, shape) = (device()?, [30, 40]);
    let mut solver = Solver::new(&device, &everything_on(shape)?, &shape, Boundary::Periodic)?;
    solver.set_fused_steps(2);
    solver.write_all(&random(1, &shape)).and_then(|()| solver.set_step_number(100))?;
    let graph = device.record(|_| solver.step(3))?;
    graph.replay().and_then(|()| solver.step(2)).and_then(|()| graph.replay())?;
    assert!(solver.read_all()? == everything_after(&domain(&shape, Boundary::Periodic.into()), 100..108)?);
    Ok(())
}

fn assert_follows<T: Float>(
    stencil: &Stencil<T>,
    shape: &[usize],
    radius: usize,
    rule: fn(&Cell<T>) -> T,
) -> Result<()> {
    mixtures(T::from_f64(0.5)).try_for_each(|sides| {
        let (domain, field) = (domain(shape, sides), random::<T>(1, shape));
        let expected = (0..4).try_fold(field.clone(), |field, _| domain.step(&field, radius, rule))?;
        assert!(stepped(&device()?, stencil, &domain, &field, 4)? == expected, "{domain:?}");
        Ok(())
    })
}

#[test]
fn a_window_has_its_corners() -> Result<()> {
    for shape in [[1, 3], [100, 141]] {
        assert_follows(&Stencil::custom(PTX, knight(), ()), &shape, 2, |u| {
            0.5 * (u.at(&[-2, 1]) - u.at(&[1, -2])) + 0.25 * (u.at(&[2, 2]) + u.at(&[-1, -1]))
        })?;
    }
    assert_follows(&Stencil::custom(PTX, corners(), ()), &[19, 18, 21], 1, |u| {
        let place = u.position[0] + 2 * u.position[1] + 3 * u.position[2];
        u.at(&[-1, -1, 1]) - u.at(&[1, 1, -1]) + 0.5 * u.at(&[0, 1, 1]) + place as f64
    })
}

#[test]
fn a_cell_has_32_bytes_and_each_number_gains_its_own_flux() -> Result<()> {
    let (shape, values) = ([50, 70], [0.1, 0.2, 0.3, 0.4]);
    let lanes = [0, 1, 2, 3].map(|lane| random::<f64>(lane, &shape));
    let field: Vec<[f64; 4]> = (0..50 * 70).map(|index| lanes.each_ref().map(|lane| lane[index])).collect();
    for (turn, sides) in mixtures(values).enumerate() {
        let found = stepped(&device()?, &Stencil::custom(PTX, four_drifts(), ()), &domain(&shape, sides), &field, 3)?;
        for (lane, offset) in [[0, -1], [0, 1], [-1, 0], [1, 0]].iter().enumerate() {
            let domain = domain(&shape, mixtures(values[lane]).nth(turn).unwrap());
            let expected = (0..3).try_fold(lanes[lane].clone(), |field, _| domain.step(&field, 1, |u| u.at(offset)))?;
            assert!(found.iter().map(|cell| cell[lane]).eq(expected), "{domain:?}");
        }
    }
    Ok(())
}

#[test]
fn a_rule_that_makes_a_nan_does_not_converge() -> Result<()> {
    on_both(|device| {
        let mut solver = Solver::new(device, &Stencil::custom(PTX, root::<f64>(), ()), &[50], Boundary::Periodic)?;
        // 81, 9, the root of 8, that less 2, and then the root of a negative number.
        solver.write_all(&[81.0; 50])?;
        assert!(matches!(solver.step_until(1e-3, 100), Err(Error::Diverged { steps: 4, .. })));
        Ok(())
    })
}

/// A dividend and a divisor. Neighbours have the same kind of exponents, so whole groups take the short way or the long.
fn operands<T: Float>(index: usize, digits: i32, most_exponent: f64) -> [T; 2] {
    let unit = |seed: u64, index: usize| reference::random::<f64>(seed, index);
    let number = |seed: u64| {
        let (spread, last_bits) = ([0.1, 0.45, 0.55, 1.2][index / 64 % 4], (4.0 * unit(seed, index)).floor());
        let ulps = last_bits * 2f64.powi(1 - digits);
        let digits = [1.0 + unit(seed + 1, index), 1.0 + ulps, 2.0 - ulps][(3.0 * unit(seed + 2, index)) as usize];
        let exponent = (2.0 * unit(seed + 3, index / 8) - 1.0) * spread * most_exponent;
        T::from_f64(
            digits.copysign(unit(seed + 4, index) - 0.5)
                * (exponent / 2.0).floor().exp2()
                * (exponent / 2.0).ceil().exp2(),
        )
    };
    [number(10), number(20)]
}

fn assert_divides<T: Float + std::ops::Div<Output = T>>(
    stencil: fn(&Field<T>) -> Stencil<T>,
    digits: i32,
    most_exponent: f64,
) -> Result<()> {
    let device = device()?;
    let len = if device.is_gpu() { 1 << 24 } else { 1 << 12 };
    let (dividends, divisors): (Vec<T>, Vec<T>) =
        (0..len).map(|at| operands::<T>(at, digits, most_exponent).into()).unzip();
    let stencil = stencil(&Field::new(&[len], divisors.clone())?);
    for steps in [1, 2] {
        let mut solver = Solver::new(&device, &stencil, &[len], Boundary::Periodic)?;
        solver.set_fused_steps(steps);
        solver.write_all(&dividends).and_then(|()| solver.step(steps))?;
        for ((found, &dividend), &divisor) in solver.read_all()?.into_iter().zip(&dividends).zip(&divisors) {
            let [found, expected]: [f64; 2] = [found, (0..steps).fold(dividend, |u, _| u / divisor)].map(Into::into);
            let agrees = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
            assert!(agrees, "{dividend:?} / {divisor:?}, {steps} times, gave {found:e}");
        }
    }
    Ok(())
}

#[test]
fn a_rules_divisions_round_correctly_over_the_whole_range() -> Result<()> {
    assert_divides(|divisors| Stencil::custom(PTX, quotient::<f32>(), (divisors,)), 24, 127.0)?;
    assert_divides(|divisors| Stencil::custom(PTX, quotient::<f64>(), (divisors,)), 53, 1023.0)
}

#[test]
fn what_needs_floats_or_a_length_says_so() -> Result<()> {
    let (device, automaton) = (device()?, Stencil::custom(PTX, custom_kernels::basics::automaton(), (90,)));
    assert_refused(
        Solver::with_sides(&device, &automaton, &[9], Sides::all(Side::Flux(1))),
        &["west side's flux", "f32"],
    );
    assert_refused(
        Solver::new(&device, &automaton, &[9], Boundary::Fixed)?.step_until(0.0, 9),
        &["convergence", "f32"],
    );
    let uniform =
        Stencil::custom(PTX, everything(), (&Field::uniform(1.0), &Field::uniform(1), &Field::uniform(1.0), 0.3));
    assert_refused(Solver::new(&device, &uniform, &[9, 9], Boundary::Fixed), &["a table needs a length"]);
    Ok(())
}

#[test]
fn a_plain_rule_of_narrow_cells_takes_rounds() -> Result<()> {
    // The CPU device takes tiles only when their block is forced.
    let (on, [rows, cols], steps) = (device()?.with_launch(gridstride::Launch::new(1, 256)), [45, 301], 50);
    let mut field: Vec<u16> = (0..rows * cols).map(|i| (i * i % 65_521) as u16).collect();
    let mut solver = Solver::new(&on, &Stencil::custom(PTX, scramble(), ()), &[rows, cols], Boundary::Periodic)?;
    solver.set_fused_steps(steps);
    assert_eq!(solver.fused_steps() == steps, on.info().id != "cpu:checked");
    solver.write_all(&field).and_then(|()| solver.step(steps))?;
    for _ in 0..steps {
        let next = |i: usize| {
            let at = |down: usize, right: usize| field[(i / cols + down) % rows * cols + (i + right) % cols];
            (at(rows - 1, cols - 1) ^ at(0, 1)).wrapping_add(at(1, 0)).rotate_left(3) ^ at(1, 1).wrapping_sub(at(0, 0))
        };
        field = (0..rows * cols).map(next).collect();
    }
    assert!(solver.read_all()? == field);
    Ok(())
}
