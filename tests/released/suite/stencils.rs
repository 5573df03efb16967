use std::any::type_name;

use gridstride::handle::{Rule, Value};
use gridstride::{Boundary, Cross, Device, Error, Float, Ptx, Result, Solver, Square, Star, Stencil, reference};
use gridstride_std::stencil;
use gridstride_std::stencil::Line;
use released_kernels::patterns::mix;

use crate::support::{PTX, assert_golden, assert_invalid, mixed};

const BOUNDARIES: [(&str, Boundary); 3] =
    [("fixed", Boundary::Fixed), ("insulated", Boundary::Insulated), ("periodic", Boundary::Periodic)];
const SHAPES: [&[usize]; 3] = [&[1001], &[37, 141], &[9, 11, 37]];
const STEPS: usize = 35;

/// The stencil has the same golden bits as `by_reference`, with the default passes and with others.
fn check<T: Float>(
    name: &str,
    stencil: &Stencil<T>,
    by_reference: impl Fn(&[T], &[usize], Boundary) -> Result<Vec<T>>,
) -> Result<()> {
    let (device, shape) = (Device::auto()?, SHAPES[stencil.dimensions() - 1]);
    let field = mixed::<T>(1, shape.iter().product());
    for (edges, boundary) in BOUNDARIES {
        let name = format!("{name} {} {edges}", type_name::<T>());
        assert_golden(&name, &by_reference(&field, shape, boundary)?);
        let mut solver = Solver::new(&device, stencil, shape, boundary)?;
        solver.write_all(&field)?;
        solver.step(STEPS)?;
        assert_golden(&name, &solver.read_all()?);

        solver.write_all(&field)?;
        for (fused_steps, steps) in [(3, 4), (1, STEPS - 4)] {
            solver.set_fused_steps(fused_steps);
            assert!((1..=fused_steps).contains(&solver.fused_steps()));
            solver.step(steps)?;
        }
        assert_golden(&name, &solver.read_all()?);
    }
    Ok(())
}

fn heat<T: Float>() -> Result<()> {
    let r = T::from_f64(0.15);
    (1..=3).try_for_each(|dimensions| {
        check(&format!("heat {dimensions}D"), &Stencil::heat(dimensions, r)?, |field, shape, boundary| {
            reference::heat(field, shape, boundary, r, STEPS)
        })
    })
}

#[test]
fn heat_has_its_bits() -> Result<()> {
    heat::<f32>().and(heat::<f64>())
}

fn weighted<T: Float>() -> Result<()> {
    let weights = [0.31, 0.02, 0.03, 0.05, 0.07, 0.11, 0.13, 0.17, 0.09].map(T::from_f64);
    let [center, north, south, west, east, north_west, north_east, south_west, south_east] = weights;
    let (front, back) = (north_west, south_east);
    let check = |name: &str, stencil: Stencil<T>, mut terms: Vec<([isize; 3], T)>| {
        terms.sort_by_key(|term| term.0);
        check(name, &stencil, |field, shape, boundary| reference::weighted(field, shape, boundary, &terms, STEPS))
    };
    let cross = [([0, 0, 0], center), ([0, -1, 0], north), ([0, 1, 0], south), ([0, 0, -1], west), ([0, 0, 1], east)];
    let corners =
        [([0, -1, -1], north_west), ([0, -1, 1], north_east), ([0, 1, -1], south_west), ([0, 1, 1], south_east)];
    let square = Square { center, north, south, west, east, north_west, north_east, south_west, south_east };
    let star = Star { center, front, back, north, south, west, east };
    check("filter", Stencil::filter(&weights)?, (-4..=4).map(|col| [0, 0, col]).zip(weights).collect())?;
    check("five_point", Stencil::five_point(Cross { center, north, south, west, east }), cross.to_vec())?;
    check("nine_point", Stencil::nine_point(square), [&cross[..], &corners].concat())?;
    check("seven_point", Stencil::seven_point(star), [&cross[..], &[([-1, 0, 0], front), ([1, 0, 0], back)]].concat())
}

#[test]
fn filters_and_weighted_stencils_have_their_bits() -> Result<()> {
    weighted::<f32>().and(weighted::<f64>())
}

#[test]
fn a_solver_is_read_and_written_in_parts() -> Result<()> {
    let (device, heat) = (Device::auto()?, Stencil::heat(2, 0.2f64)?);
    let mut plate = Solver::new(&device, &heat, &[5, 5], Boundary::default())?;
    assert_eq!((plate.shape(), plate.read_all()?), (&[5, 5][..], vec![0.0; 25]));
    plate.write(&[0..1, 0..5], &[100.0; 5])?;
    let (start, mut next) = (device.upload(&plate.read_all()?)?, device.zeros(25)?);
    plate.step(2)?;
    assert_eq!(plate.read(&[1..3, 1..3])?, [28.0, 32.0, 4.0, 4.0]);
    assert_eq!((plate.stats()?.sum(), device.sum(plate.view()?)?), (600.0, 600.0));

    device.apply_stencil(&heat, &[5, 5], Boundary::Fixed, &start, &mut next)?;
    plate.copy_from(&next)?;
    assert_eq!(plate.read(&[1..2, 0..5])?, [0.0, 20.0, 20.0, 20.0, 0.0]);
    assert_invalid(plate.read(&[0..6, 0..5]));
    assert_invalid(plate.write(&[0..1, 0..5], &[0.0; 4]));
    assert_invalid(Solver::new(&device, &heat, &[5], Boundary::Fixed));
    Ok(())
}

#[test]
fn stencils_have_limits() {
    let Err(Error::Unstable { r, largest, .. }) = Stencil::heat(2, 0.3f64) else { panic!("0.3 is unstable") };
    assert_eq!((r, largest), (0.3f64, 0.25f64));
    assert!(Stencil::heat(1, 0.5f32).is_ok() && Stencil::filter(&[1f32; 129]).is_ok());
    assert_invalid(Stencil::heat(0, 0.1f32));
    assert_invalid(Stencil::filter(&[1f32; 2]));
}

#[test]
fn a_rule_of_ones_own_has_its_bits() -> Result<()> {
    const MIX: Rule<[f32; 2], (Value<f32>,)> = mix();
    let (device, rule) = (Device::auto()?, Stencil::custom(PTX, MIX, (0.1,)));
    for (edges, boundary) in BOUNDARIES {
        let mut solver = Solver::new(&device, &rule, &[20, 70], boundary)?;
        solver.write_all(bytemuck::cast_slice(&mixed::<f32>(1, 2 * 20 * 70)))?;
        solver.set_fused_steps(2);
        solver.step(5)?;
        assert_golden(&format!("custom {edges}"), &solver.read_all()?);
    }
    Ok(())
}

#[stencil]
fn digits(cell: Line<u8>) -> u8 {
    cell.west.wrapping_mul(100).wrapping_add(cell.center.wrapping_mul(10)).wrapping_add(cell.east)
}

#[stencil]
fn from_north_east(cell: Square<u32>) -> u32 {
    cell.north_east
}

#[stencil]
fn from_front(cell: Star<u32>, more: u32) -> u32 {
    cell.front.wrapping_add(more)
}

#[test]
fn every_neighbourhood_makes_a_rule() -> Result<()> {
    fn stepped<T: gridstride::Pod>(rule: Stencil<T>, shape: &[usize], field: &[T]) -> Result<Vec<T>> {
        let mut solver = Solver::new(&Device::cpu(), &rule, shape, Boundary::Periodic)?;
        solver.write_all(field).and_then(|()| solver.step(1)).and_then(|()| solver.read_all())
    }
    let none = Ptx::CPU_ONLY;
    assert_eq!(stepped(Stencil::custom(none, digits(), ()), &[3], &[0, 1, 2])?, [201, 12, 120]);
    assert_eq!(
        stepped(Stencil::custom(none, from_north_east(), ()), &[2, 3], &[1, 2, 3, 4, 5, 6])?,
        [5, 6, 4, 2, 3, 1]
    );
    assert_eq!(stepped(Stencil::custom(none, from_front(), (10,)), &[3, 1, 1], &[1, 2, 3])?, [13, 11, 12]);
    Ok(())
}
