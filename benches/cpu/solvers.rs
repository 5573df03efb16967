//! The stencils' rows. A time is for one step.

use gridstride::reference::{self, Domain};
use gridstride::{Boundary, Device, Field, Float, Ptx, Result, Solver, Stencil};

use crate::{Bench, assert_close, best, kernels, values};

/// The references are slow. So a longer run is checked against single steps.
const CHECKED_STEPS: usize = 5;

fn domain<T: Float>(shape: &[usize], boundary: Boundary, dt: f64) -> Domain<'_, T> {
    Domain { shape, sides: boundary.into(), dt, dx: &[1.0; 3][..shape.len()] }
}

/// `expected` gives the field `CHECKED_STEPS` after its argument, to within `tolerance`.
fn time<T: Float>(
    device: &Device,
    (stencil, shape, boundary): (Stencil<T>, &[usize], Boundary),
    tolerance: f64,
    expected: impl FnOnce(&[T]) -> Result<Vec<T>>,
) -> Result<f64> {
    let (start, mut solver) = (values(1, shape.iter().product()), Solver::new(device, &stencil, shape, boundary)?);
    solver.write_all(&start)?;
    solver.step(CHECKED_STEPS)?;
    let pairs = solver.read_all()?.into_iter().zip(expected(&start)?);
    pairs.for_each(|(found, expected)| assert_close(found.into(), expected.into(), tolerance));
    let (steps, fused) = (if start.len() < 1 << 20 { 2000 } else { 100 }, solver.fused_steps());
    let mut singly = Solver::new(device, &stencil, shape, boundary)?;
    singly.set_fused_steps(1);
    singly.write_all(&start)?;
    singly.step(CHECKED_STEPS + fused)?;
    solver.step(fused)?;
    assert!(solver.read_all()? == singly.read_all()?);
    Ok(best(device, || solver.step(steps))? / steps as f64)
}

impl Bench {
    pub fn solvers(&mut self) -> Result<()> {
        for shape in [&[256; 2][..], &[4096; 2], &[256; 3]] {
            self.row::<f64>("heat", shape, shape.iter().product(), |device| {
                let (r, boundary) = (0.4 / shape.len() as f64, Boundary::Fixed);
                let expected = |start: &[f64]| reference::heat(start, shape, boundary, r, CHECKED_STEPS);
                time(device, (Stencil::heat(shape.len(), r)?, shape, boundary), 0.0, expected)
            })?;
        }
        self.materials::<f32>(&[2048; 2])?;
        self.materials::<f64>(&[2048; 2])?;
        self.own_rule(&[1001, 1503])
    }

    fn materials<T: Float>(&mut self, shape: &[usize]) -> Result<()> {
        let (cells, boundary) = (shape.iter().product(), Boundary::Fixed);
        self.row::<T>("conduction", shape, cells, |device| {
            let (k, zeros) = (values::<T>(2, cells), vec![T::zeroed(); cells]);
            let stencil =
                Stencil::conduction(&Field::new(shape, k.clone())?, &Field::uniform(zeros[0]), 0.1, &[1.0; 2])?;
            let expected = |start: &[T]| domain(shape, boundary, 0.1).conduction(start, &k, &zeros, CHECKED_STEPS);
            time(device, (stencil, shape, boundary), 0.0, expected)
        })?;
        self.row::<T>("wave", shape, cells, |device| {
            let (speed, zeros) = (values::<T>(2, cells), vec![T::zeroed(); cells]);
            let stencil = Stencil::wave(8, &Field::new(shape, speed.clone())?, 0.3, &[1.0; 2])?;
            let expected = |start: &[T]| domain(shape, boundary, 0.3).wave(8, [&zeros, start], &speed, CHECKED_STEPS);
            time(device, (stencil, shape, boundary), 0.0, |start| expected(start).map(|[_, last]| last))
        })
    }

    fn own_rule(&mut self, shape: &[usize]) -> Result<()> {
        let (cells, boundary) = (shape.iter().product(), Boundary::Periodic);
        self.row::<f32>("own_stencil", shape, cells, |device| {
            let growth = values::<f32>(2, cells);
            let stencil = Stencil::custom(Ptx::CPU_ONLY, kernels::fisher(), (&Field::new(shape, growth.clone())?,));
            let step = |field: Vec<f32>, _| {
                domain(shape, boundary, 1.0).step(&field, 1, |cell| {
                    let weighted =
                        |nth: isize| [1.0, 4.0, -20.0][2 - ((nth / 3 - 1).abs() + (nth % 3 - 1).abs()) as usize];
                    let laplacian: f32 = (0..9).map(|nth| weighted(nth) * cell.at(&[nth / 3 - 1, nth % 3 - 1])).sum();
                    let u = cell.at(&[0, 0]);
                    u + 0.02 * laplacian + 0.01 * cell.of(&growth, &[0, 0]) * u * (1.0 - u)
                })
            };
            time(device, (stencil, shape, boundary), 1e-5, |start| (0..CHECKED_STEPS).try_fold(start.to_vec(), step))
        })
    }
}
