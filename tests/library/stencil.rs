use gridstride::{Boundary, Cross, Device, Error, Float, Launch, Solver, Square, Star, Stencil, kernels, reference};
use proptest::prelude::*;

use crate::support::*;

pub const BOUNDARIES: [Boundary; 3] = [Boundary::Fixed, Boundary::Insulated, Boundary::Periodic];

for_floats!(
    the_5x5_plate,
    heat_1d,
    heat_2d,
    heat_3d,
    weighted_stencils,
    filters,
    plain_and_tiled_steps,
    single_steps_on_views,
    regions_and_resuming,
);

fn boundaries() -> impl Strategy<Value = Boundary> {
    prop::sample::select(&BOUNDARIES[..])
}

/// Smaller than a halo, than a tile, and several tiles, with rows that are and are not aligned.
fn shapes(rank: usize) -> BoxedStrategy<Vec<usize>> {
    let cols = |most: usize| prop_oneof![1..6usize, 1..most, (1..most / 4).prop_map(|packets| 4 * packets)];
    match rank {
        1 => cols(3000).prop_map(|cols| vec![cols]).boxed(),
        2 => (prop_oneof![1..6usize, 1..130usize], cols(640)).prop_map(|(rows, cols)| vec![rows, cols]).boxed(),
        _ => (1..16usize, prop_oneof![1..4usize, 1..60usize], cols(270)).prop_map(|(a, b, c)| vec![a, b, c]).boxed(),
    }
}

/// On a GPU a small plate takes tiles, unless a block asks for the pipeline. In 3D, older GPUs take smaller blocks.
fn fusing_devices(rank: usize) -> impl Strategy<Value = Device> {
    let blocks = [&[32][..], &[32, 64, 64, 256], &[160, 256]][rank - 1];
    prop::option::of((1..40u32, prop::sample::select(blocks))).prop_map(|forced| {
        forced.map_or_else(|| device().clone(), |(grid, block)| device().with_launch(Launch::new(grid, block)))
    })
}

/// The field after `steps`, which must be the same with no fusing, with `fused`, and with the most.
pub fn stepped<T: Float>(
    on: &Device,
    stencil: &Stencil<T>,
    shape: &[usize],
    boundary: Boundary,
    field: &[T],
    steps: usize,
    fused: usize,
) -> Vec<T> {
    let mut solver = Solver::new(on, stencil, shape, boundary).unwrap();
    let [single, some, most] = [1, fused, usize::MAX].map(|fused| {
        solver.set_fused_steps(fused);
        solver.write_all(field).unwrap();
        solver.step(steps).unwrap();
        solver.read_all().unwrap()
    });
    assert_same_bits(&some, &single);
    assert_same_bits(&most, &single);
    single
}

/// Each case takes every boundary, so that even a few cases reach every kernel.
fn heat<T: Float>(rank: usize, cases: u32, most_steps: usize) {
    let r = T::from_f64(0.15);
    let stencil = Stencil::heat(rank, r).unwrap();
    check(cases, (shapes(rank), 0..most_steps, 0.5..1.0, fusing_devices(rank)), |(shape, steps, share, on)| {
        let field = values::<T>(5, shape.iter().product());
        for boundary in BOUNDARIES {
            let found = stepped(&on, &stencil, &shape, boundary, &field, steps, (share * steps as f64) as usize);
            assert_same_bits(&found, &reference::heat(&field, &shape, boundary, r, steps).unwrap());
        }
    });
}

fn heat_1d<T: Float>() {
    heat::<T>(1, 25, 80);
}

fn heat_2d<T: Float>() {
    heat::<T>(2, 35, 40);
}

fn heat_3d<T: Float>() {
    heat::<T>(3, 12, 10);
}

fn weighted_stencils<T: Float>() {
    let w = values::<T>(8, 9);
    let offsets = |reach: isize, keep: fn(isize) -> bool| {
        let all = (-reach..=reach).flat_map(|a| (-1..=1).flat_map(move |b| (-1..=1).map(move |c| [a, b, c])));
        all.filter(|offset| keep(offset.iter().map(|step| step.abs()).sum())).zip(w.clone()).collect::<Vec<_>>()
    };
    let five = Cross { north: w[0], west: w[1], center: w[2], east: w[3], south: w[4] };
    let seven = Star { front: w[0], north: w[1], west: w[2], center: w[3], east: w[4], south: w[5], back: w[6] };
    let [north_west, north, north_east, west, center, east, south_west, south, south_east] = w[..] else {
        unreachable!()
    };
    let nine = Square { north_west, north, north_east, west, center, east, south_west, south, south_east };
    let cases = [
        (Stencil::five_point(five), offsets(0, |distance| distance < 2), 9),
        (Stencil::nine_point(nine), offsets(0, |_| true), 12),
        (Stencil::seven_point(seven), offsets(1, |distance| distance < 2), 5),
    ];
    for (stencil, terms, count) in cases {
        let rank = stencil.dimensions();
        check(
            count,
            (shapes(rank), 1..if rank == 2 { 20usize } else { 6 }, fusing_devices(rank)),
            |(shape, steps, on)| {
                let field = values::<T>(6, shape.iter().product());
                for boundary in BOUNDARIES {
                    let found = stepped(&on, &stencil, &shape, boundary, &field, steps, 3);
                    assert_same_bits(&found, &reference::weighted(&field, &shape, boundary, &terms, steps).unwrap());
                }
            },
        );
    }
}

/// Two filters take turns, and an infinity shows any tap that should not be there.
fn filters<T: Float>() {
    check(30, ([0..65isize, 0..6isize], shapes(1), boundaries()), |(radii, shape, boundary)| {
        let mut field = values::<T>(2, shape[0]);
        field[shape[0] / 2] = T::from_f64(if shape[0] > 500 { f64::INFINITY } else { 1.0 });
        let mut runs = radii.map(|radius| {
            let weights = values::<T>(radius as u64, 2 * radius as usize + 1);
            let mut solver = Solver::new(device(), &Stencil::filter(&weights).unwrap(), &shape, boundary).unwrap();
            solver.write_all(&field).unwrap();
            (solver, (-radius..).map(|col| [0, 0, col]).zip(weights).collect::<Vec<_>>())
        });
        (0..4).for_each(|turn| runs[turn % 2].0.step(1).unwrap());
        for (solver, terms) in runs {
            assert_same_bits_or_nan(
                &solver.read_all().unwrap(),
                &reference::weighted(&field, &shape, boundary, &terms, 2).unwrap(),
            );
        }
    });
}

fn plain_and_tiled_steps<T: Float>() {
    check(25, (1..70usize, 1..90usize, [1..5u32, 1..5], [1..40u32, 1..9]), |(rows, cols, grid, block)| {
        let (r, field) = (T::from_f64(0.2), values::<T>(1, rows * cols));
        let expected = reference::heat(&field, &[rows, cols], Boundary::Fixed, r, 1).unwrap();
        for (kernel, block) in [(kernels::heat(), block), (kernels::heat_tiled(), [16, 16])] {
            let (plate, mut next) = (upload_at(0, &field), device().zeros(field.len()).unwrap());
            let kernel = device().load(kernels::PTX, kernel).unwrap();
            // SAFETY: both plates have `rows * cols` cells.
            unsafe { kernel.launch(Launch::new(grid, block), (&plate, &mut next, rows, cols, r)).unwrap() };
            assert_same_bits(&device().download(&next).unwrap(), &expected);
        }
    });
}

fn single_steps_on_views<T: Float>() {
    check(
        40,
        (devices(), (1..=3usize).prop_flat_map(shapes), boundaries(), 0..3usize, 0..3usize),
        |(on, shape, boundary, from, to)| {
            let (r, field) = (T::from_f64(0.1), values::<T>(4, shape.iter().product()));
            let (input, mut output) = (upload_at(from, &field), on.zeros(to + field.len() + 4).unwrap());
            let (stencil, target) =
                (Stencil::heat(shape.len(), r).unwrap(), output.slice_mut(to..to + field.len()).unwrap());
            on.apply_stencil(&stencil, &shape, boundary, input.slice(from..).unwrap(), target).unwrap();
            let expected =
                [floats(&vec![0.0; to]), reference::heat(&field, &shape, boundary, r, 1).unwrap(), floats(&[0.0; 4])];
            assert_same_bits(&on.download(&output).unwrap(), &expected.concat());
        },
    );
}

fn the_5x5_plate<T: Float>() {
    let mut plate =
        Solver::new(device(), &Stencil::heat(2, T::from_f64(0.2)).unwrap(), &[5, 5], Boundary::Fixed).unwrap();
    plate.write(&[0..1, 0..5], &floats(&[100.0; 5])).unwrap();
    plate.step(2).unwrap();
    assert_same_bits(&plate.read(&[1..3, 0..5]).unwrap(), &floats(&[0., 28., 32., 28., 0., 0., 4., 4., 4., 0.]));
    let stats = plate.stats().unwrap();
    assert_eq!((stats.sum().into(), stats.sum_squares().into()), (600.0, 52_640.0));
    approx::assert_abs_diff_eq!(stats.norm().into(), 229.43, epsilon = 0.005);
}

/// The rows are padded, and the diagnostics borrow the spare field between steps.
fn regions_and_resuming<T: Float>() {
    let (shape, r) = ([4, 5, 259], T::from_f64(0.1));
    let mut field = values::<T>(3, 4 * 5 * 259);
    let mut solver = Solver::new(device(), &Stencil::heat(3, r).unwrap(), &shape, Boundary::Periodic).unwrap();
    solver.set_fused_steps(3);
    solver.write_all(&field).unwrap();
    let (region, patch) = ([1..3, 2..4, 250..253], values::<T>(4, 12));
    solver.write(&region, &patch).unwrap();
    assert_same_bits(&solver.read(&region).unwrap(), &patch);
    (0..12).for_each(|i| field[((1 + i / 6) * 5 + 2 + i / 3 % 2) * 259 + 250 + i % 3] = patch[i]);
    for steps in [1, 0, 4, 2] {
        solver.step(steps).unwrap();
        field = reference::heat(&field, &shape, Boundary::Periodic, r, steps).unwrap();
        assert_eq!(solver.stats().unwrap(), device().stats(&upload_at(0, &field)).unwrap());
    }
    assert_refused(solver.write(&[0..1, 0..6, 0..1], &patch), &["0..6", "[4, 5, 259]"]);
    assert_refused(solver.write(&region, &patch[1..]), &["12", "11"]);
    assert_same_bits(&solver.read_all().unwrap(), &field);
}

#[test]
fn a_grid_smaller_than_the_tiles() {
    let (shape, field) = ([90, 500], values::<f32>(1, 45_000));
    let found = stepped(
        &device().with_launch(Launch::new(3, 32)),
        &Stencil::heat(2, 0.2).unwrap(),
        &shape,
        Boundary::Fixed,
        &field,
        13,
        5,
    );
    assert_same_bits(&found, &reference::heat(&field, &shape, Boundary::Fixed, 0.2, 13).unwrap());
}

#[test]
fn two_million_rows() {
    let (shape, field) = ([2_000_000, 3], values::<f32>(1, 6_000_000));
    let mut solver = Solver::new(device(), &Stencil::heat(2, 0.2).unwrap(), &shape, Boundary::Fixed).unwrap();
    solver.write_all(&field).unwrap();
    solver.step(2).unwrap();
    assert_same_bits(&solver.read_all().unwrap(), &reference::heat(&field, &shape, Boundary::Fixed, 0.2, 2).unwrap());
}

#[test]
fn a_solver_holds_two_fields_and_allocates_no_more() {
    for shape in [[300, 1021], [5000, 3], [0, 7]] {
        let device = Device::auto().unwrap();
        let mut solver = Solver::new(&device, &Stencil::heat(2, 0.2f32).unwrap(), &shape, Boundary::Fixed).unwrap();
        let fields = device.usage().allocated_bytes;
        assert!(fields * 100 <= 8 * shape[0] * shape[1] * 102);
        solver.stats().unwrap();
        let before = device.usage();
        solver.step(3).and_then(|()| solver.stats()).unwrap();
        assert!(before.allocated_bytes - fields < 1 << 20);
        assert_eq!(device.usage().allocations, before.allocations);
    }
}

#[test]
fn bad_stencils_and_shapes_are_refused() {
    assert!(Stencil::heat(2, 0.25).is_ok() && Stencil::heat(3, 1f32 / 6.0).is_ok());
    for r in [0.26, f64::NAN, -0.1] {
        assert!(matches!(Stencil::heat(2, r), Err(Error::Unstable { largest: 0.25, .. })));
    }
    assert_refused(Stencil::heat(4, 0.1), &["not 4"]);
    assert_refused(Stencil::filter(&[1.0; 4]), &["odd", "4"]);
    assert_refused(Stencil::filter(&[1.0; 131]), &["129", "131"]);
    let solver = |shape: &[usize]| Solver::new(device(), &Stencil::heat(2, 0.2).unwrap(), shape, Boundary::Fixed);
    assert_refused(solver(&[9]), &["2D", "[9]"]);
    assert_refused(solver(&[usize::MAX, 2]), &["more cells"]);
    assert_refused(solver(&[1 << 22, 1 << 22]), &["out of memory"]);
}

#[test]
fn a_field_can_be_changed_in_place_between_steps() -> gridstride::Result<()> {
    // The second shape's rows are padded.
    for (shape, is_recorded) in [([5, 8], false), ([5, 203], false), ([5, 203], true)] {
        let (sources, r) = (values::<f32>(1, shape[0] * shape[1]), 0.2);
        let source = device().upload(&sources)?;
        let mut solver = Solver::new(device(), &Stencil::heat(2, r)?, &shape, Boundary::Insulated)?;
        let mut round =
            || solver.with_view_mut(|field| device().axpy(0.5, &source, field)).and_then(|()| solver.step(3));
        if is_recorded {
            let graph = device().record(|_| round())?;
            graph.replay().and(graph.replay())?;
        } else {
            round().and(round())?;
        }
        let mut expected = vec![0.0; sources.len()];
        for _ in 0..2 {
            reference::axpy(0.5, &sources, &mut expected)?;
            expected = reference::heat(&expected, &shape, Boundary::Insulated, r, 3)?;
        }
        assert_same_bits(&solver.read_all()?, &expected);

        let half_done = |mut field: gridstride::ViewMut<'_, f32>| {
            device().clear(&mut field)?;
            device().copy(source.slice(1..)?, field)
        };
        assert_refused(solver.with_view_mut(half_done), &["equal length"]);
        assert_eq!(solver.stats()?.norm(), 0.0);
        assert_refused(solver.with_view_mut(|field| device().record(|device| device.clear(field))), &["whole call"]);
    }
    Ok(())
}

#[test]
fn a_solver_tells_its_kernels_resources() -> gridstride::Result<()> {
    for shape in [&[100, 100][..], &[0, 0], &[0], &[9, 0, 9]] {
        let mut solver = Solver::new(device(), &Stencil::heat(shape.len(), 0.1f32)?, shape, Boundary::Fixed)?;
        solver.set_fused_steps(usize::MAX);
        let fused = solver.resources()?;
        solver.set_fused_steps(1);
        let both = fused.zip(solver.resources()?);
        assert_eq!(both.is_some(), device().is_gpu());
        assert!(both.is_none_or(|(fused, single)| fused != single && fused.local_bytes == 0));
    }
    Ok(())
}
