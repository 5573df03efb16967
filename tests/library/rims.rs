//! Long passes over plates whose tiles trade halos.

use gridstride::{Boundary, Device, Float, Launch, Result, Side, Solver, Square, Stencil, reference};
use proptest::prelude::*;

use crate::problems::{Problem, problems};
use crate::support::*;

for_floats!(small_tiles_trade_halos, large_tiles_trade_halos);

/// The CPU device takes tiles only when their block is forced.
fn tiling_device() -> Device {
    device().with_launch(Launch::new(1, 256))
}

fn small_tiles_trade_halos<T: Float>() {
    tiles_trade_halos::<T>(if device().is_gpu() { [40..600, 40..700] } else { [40..90, 40..220] });
}

fn large_tiles_trade_halos<T: Float>() {
    tiles_trade_halos::<T>(match (device().is_gpu(), size_of::<T>()) {
        (true, 4) => [1400..1900, 1400..1900],
        (true, _) => [900..1200, 900..1200],
        (false, 4) => [280..300, 460..490],
        (false, _) => [210..235, 300..340],
    });
}

fn tiles_trade_halos<T: Float>(sizes: [std::ops::Range<usize>; 2]) {
    let shapes = (sizes, prop_oneof![Just(1), Just(8)]).prop_map(|([rows, cols], unit)| vec![rows, cols / unit * unit]);
    let cases = (problems(shapes), 41..60usize, any::<[bool; 2]>());
    check(if device().is_gpu() { 24 } else { 2 }, cases, |(mut problem, steps, [has_corners, only_holds])| {
        for side in &mut problem.sides {
            match side {
                Side::Periodic => {}
                _ if only_holds => *side = Side::Fixed,
                // So that heat stays stable.
                Side::Convective { coefficient, .. } => *coefficient /= 4.0,
                _ => {}
            }
        }
        let (Problem { shape, .. }, sides) = (&problem, problem.domain::<T>(0.0).sides);
        let stencil = if has_corners { blur() } else { Stencil::heat(2, T::from_f64(0.05)).unwrap() };
        // Other tests hold the plain loops to the references, which are too slow for so many steps.
        let [found, expected] = [tiling_device(), Device::cpu()].map(|on| {
            let mut solver = Solver::with_sides(&on, &stencil, shape, sides).unwrap();
            solver.set_fused_steps(steps);
            solver.write_all(&values(1, problem.cells())).unwrap();
            solver.step(steps).unwrap();
            solver.set_fused_steps(usize::MAX);
            (solver.read_all().unwrap(), solver.fused_steps())
        });
        assert!(found.1 == 1024 || device().info().id == "cpu:checked", "the pass should have rounds");
        assert_same_bits(&found.0, &expected.0);
    });
}

fn blur<T: Float>() -> Stencil<T> {
    let [corner, side, center] = [0.07, 0.05, 0.52].map(T::from_f64);
    let ([north_west, north_east, south_west, south_east], [north, west, east, south]) = ([corner; 4], [side; 4]);
    Stencil::nine_point(Square { north_west, north, north_east, west, center, east, south_west, south, south_east })
}

#[test]
fn a_long_pass_can_be_replayed() -> Result<()> {
    let (on, shape, steps) = (tiling_device(), [70, 103], 64);
    let field = values::<f32>(1, shape[0] * shape[1]);
    let mut solver = Solver::new(&on, &Stencil::heat(2, 0.2)?, &shape, Boundary::Periodic)?;
    solver.set_fused_steps(usize::MAX);
    assert_eq!(solver.fused_steps() > steps, on.info().id != "cpu:checked");
    solver.write_all(&field)?;
    let graph = on.record(|_| solver.step(steps))?;
    // The recording made the room for the rims, which must be ready without it.
    solver.step(steps).and_then(|()| graph.replay())?;
    assert_same_bits(&solver.read_all()?, &reference::heat(&field, &shape, Boundary::Periodic, 0.2, 2 * steps)?);
    Ok(())
}
