//! `gridstride bench`. Each operation's result is checked before it is timed.

mod materials;
mod primitives;

use std::ops::Range;

use anyhow::{Result, ensure};
use gridstride::MatrixLayout::{ColumnMajor, RowMajor};
use gridstride::{Boundary, Device, Float, Sides, Solver, Stencil, SumMethod, View, reference};
use serde_json::{Value, json};

use crate::args::BenchArgs;
use crate::measure::{self, Matrices, check_close, check_samples, microseconds, random, sized};
use crate::output::{Report, object_tables};

struct Bench<'a> {
    device: &'a Device,
    only: &'a [String],
    rows: Vec<Value>,
}

pub fn run(args: &BenchArgs, device: &Device) -> Result<Report> {
    measure::start(device, args.quick);
    let mut bench = Bench { device, only: &args.only, rows: Vec::new() };
    bench.all::<f32>()?;
    bench.all::<f64>()?;
    bench.primitives()?;
    ensure!(!bench.rows.is_empty(), "no operation's name starts with any of {:?}", args.only);
    Ok(Report { text: object_tables(&bench.rows), json: bench.rows.into() })
}

impl Bench<'_> {
    fn wants(&self, op: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|start| op.starts_with(start))
    }

    /// If `op` is wanted, runs `measure`, which gives the microseconds for `work` bytes, cells or flops.
    fn row<T>(
        &mut self,
        op: &str,
        shape: &[usize],
        (work, unit): (usize, &str),
        measure: impl FnOnce() -> Result<f64>,
    ) -> Result<()> {
        if self.wants(op) {
            let (time, dtype) = (measure()?, std::any::type_name::<T>());
            let rate = work as f64 / time / 1e3;
            self.rows.push(
                json!({ "op": op, "dtype": dtype, "shape": shape, "microseconds": time, "rate": rate, "unit": unit }),
            );
        }
        Ok(())
    }

    fn all<T: Float>(&mut self) -> Result<()> {
        let device = self.device;
        self.arrays::<T>(sized(1 << 28, 1 << 16))?;
        self.exact_on_hard_data::<T>(sized(1 << 28, 1 << 14))?;
        let (side, cube) = (sized(8192, 256), sized(512, 16));
        self.single_step::<T>("heat_step", &Stencil::heat(2, T::from_f64(0.2))?, &[side; 2])?;
        self.single_step::<T>("filter_radius_32", &Stencil::filter(&[T::from_f64(1.0 / 65.0); 65])?, &[side * side])?;
        for small in sized([256, 512, 1024], [16, 24, 32]) {
            self.heat::<T>("heat", &[small; 2], Boundary::Fixed.into())?;
        }
        for shape in [&[side / 4; 2][..], &[side; 2], &[side - 1; 2], &[2 * side; 2], &[cube; 3], &[side * side]] {
            self.heat::<T>("heat", shape, Boundary::Fixed.into())?;
        }
        self.heat::<T>("heat_insulated", &[side; 2], Boundary::Insulated.into())?;
        self.heat::<T>("heat_periodic", &[side; 2], Boundary::Periodic.into())?;
        self.heat::<T>("heat_mixed", &[side; 2], materials::mixed_sides())?;
        self.materials::<T>(side, cube)?;
        let sizes = sized([4096, 4095, 16_384], [64, 63, 128]);
        sizes[..if size_of::<T>() == 4 { 3 } else { 1 }].iter().try_for_each(|&n| {
            self.row::<T>("matmul", &[n; 3], (2 * n * n * n, "GFLOP/s"), || {
                Matrices::<T>::new(device, n)?.measure("matmul", device, |matrices| matrices.tuned(device))
            })
        })?;
        self.transposed::<T>("matmul_tn", sizes[0], [true, false])?;
        self.transposed::<T>("matmul_nt", sizes[0], [false, true])
    }

    /// A or B is stored by columns, with a gap after each.
    fn transposed<T: Float>(&mut self, op: &str, n: usize, by_columns: [bool; 2]) -> Result<()> {
        let (device, pitch) = (self.device, n + 32);
        self.row::<T>(op, &[n; 3], (2 * n * n * n, "GFLOP/s"), || {
            let store = |seed: u64, by_columns: bool| -> Result<_> {
                let index =
                    |at: usize| if by_columns { at % pitch * n + at / pitch } else { at / pitch * n + at % pitch };
                let values: Vec<T> = (0..n * pitch).map(|at| reference::random(seed, index(at))).collect();
                Ok((device.upload(&values)?, if by_columns { ColumnMajor(pitch) } else { RowMajor(pitch) }))
            };
            let (a, b) = (store(1, by_columns[0])?, store(2, by_columns[1])?);
            Matrices::<T>::new(device, n)?.measure(op, device, |matrices| {
                let c = (&mut matrices.c, RowMajor(n));
                device.matmul_with([n; 3], T::from_f64(1.0), (&a.0, a.1), (&b.0, b.1), T::zeroed(), c)
            })
        })
    }

    fn arrays<T: Float>(&mut self, len: usize) -> Result<()> {
        if !["copy", "axpy", "sum", "sum_atomic", "sum_exact", "dot", "norm", "argmax", "stats"]
            .iter()
            .any(|op| self.wants(op))
        {
            return Ok(());
        }
        let device = self.device;
        let (x, mut y) = (random::<T>(device, 1, len)?, random::<T>(device, 2, len)?);
        let (xs, ys) = (device.download(&x)?, device.download(&y)?);
        let (mut out, mut index, mut stats) = (device.zeros(1)?, device.zeros(1)?, device.zeros(1)?);
        let tolerance = if size_of::<T>() == 4 { 1e-7 } else { 1e-13 };
        let (sum, norm, argmax) = (reference::sum(&xs), reference::sum_squares(&xs).sqrt(), reference::argmax(&xs));
        let bytes = |arrays: usize, len: usize| (arrays * len * size_of::<T>(), "GB/s");

        for len in [1 << 10, 1 << 16, 1 << 20, 1 << 24].into_iter().filter(|&short| short < len) {
            self.row::<T>("sum", &[len], bytes(1, len), || {
                check_close("sum", device.sum(x.slice(..len)?)?.into(), reference::sum(&xs[..len]), tolerance)?;
                microseconds(device, || device.sum_into(x.slice(..len)?, &mut out))
            })?;
        }
        for (op, method) in
            [("sum", SumMethod::Tree), ("sum_atomic", SumMethod::Atomic), ("sum_exact", SumMethod::Exact)]
        {
            self.row::<T>(op, &[len], bytes(1, len), || {
                check_close(op, device.sum_with(method, &x)?.into(), sum, tolerance)?;
                microseconds(device, || device.sum_with_into(method, &x, &mut out))
            })?;
        }
        self.row::<T>("dot", &[len], bytes(2, len), || {
            check_close("dot", device.dot(&x, &y)?.into(), reference::dot(&xs, &ys)?, tolerance)?;
            microseconds(device, || device.dot_into(&x, &y, &mut out))
        })?;
        self.row::<T>("norm", &[len], bytes(1, len), || {
            check_close("norm", device.norm(&x)?.into(), norm, tolerance)?;
            microseconds(device, || device.norm_into(&x, &mut out))
        })?;
        self.row::<T>("argmax", &[len], bytes(1, len), || {
            ensure!(device.argmax(&x)? == argmax, "argmax gave a wrong result");
            microseconds(device, || device.argmax_into(&x, &mut index))
        })?;
        self.row::<T>("stats", &[len], bytes(1, len), || {
            let found = device.stats(&x)?;
            ensure!(
                (found.argmin(), found.argmax()) == (reference::argmin(&xs), argmax),
                "stats gave a wrong position"
            );
            check_close("stats", found.sum().into(), sum, tolerance).and(check_close(
                "stats",
                found.norm().into(),
                norm,
                tolerance,
            ))?;
            microseconds(device, || device.stats_into(&x, &mut stats))
        })?;
        self.row::<T>("axpy", &[len], bytes(3, len), || {
            let a = T::from_f64(0.5);
            device.axpy(a, &x, &mut y)?;
            check_samples("axpy", device, &y, |i| a * xs[i] + ys[i])?;
            microseconds(device, || device.axpy(a, &x, &mut y))
        })?;
        self.row::<T>("copy", &[len], bytes(2, len), || {
            device.copy(&x, &mut y)?;
            check_samples("copy", device, &y, |i| xs[i])?;
            microseconds(device, || device.copy(&x, &mut y))
        })
    }

    /// A period of values that is prime to every stride of the kernel, repeated to the full length.
    fn exact_on_hard_data<T: Float>(&mut self, len: usize) -> Result<()> {
        let (device, period) = (self.device, len.min(1_000_003));
        let uniform = reference::random::<f64>;
        let normal =
            |i: usize| (-2.0 * (1.0 - uniform(3, i)).ln()).sqrt() * (std::f64::consts::TAU * uniform(4, i)).cos();
        // The top is left low enough for the sum to be finite, so that the check means something.
        let (least, most) = if size_of::<T>() == 4 { (-149.0, 110.0) } else { (-1074.0, 1005.0) };
        let wide = |i: usize| (2.0 * uniform(3, i) - 1.0) * f64::exp2(least + (most - least) * uniform(4, i));
        for (op, value) in [("sum_exact_normal", &normal as &dyn Fn(usize) -> f64), ("sum_exact_wide", &wide)] {
            self.row::<T>(op, &[len], (len * size_of::<T>(), "GB/s"), || {
                let values: Vec<T> = (0..period).map(|i| T::from_f64(value(i))).collect();
                let (mut x, mut out) = (device.zeros(len)?, device.zeros(1)?);
                for start in (0..len).step_by(period) {
                    device.upload_into(
                        &values[..period.min(len - start)],
                        x.slice_mut(start..len.min(start + period))?,
                    )?;
                }
                let expected =
                    (len / period) as f64 * reference::sum(&values) + reference::sum(&values[..len % period]);
                check_close(
                    op,
                    device.sum_with(SumMethod::Exact, &x)?.into(),
                    expected,
                    if size_of::<T>() == 4 { 1e-7 } else { 1e-14 },
                )?;
                microseconds(device, || device.sum_with_into(SumMethod::Exact, &x, &mut out))
            })?;
        }
        Ok(())
    }

    fn single_step<T: Float>(&mut self, op: &str, stencil: &Stencil<T>, shape: &[usize]) -> Result<()> {
        let (device, cells) = (self.device, shape.iter().product());
        self.row::<T>(op, shape, (cells, "Gcell/s"), || {
            let (field, mut next) = (random::<T>(device, 1, cells)?, device.zeros(cells)?);
            device.apply_stencil(stencil, shape, Boundary::Fixed, &field, &mut next)?;
            // The start of the field, cut short along its first axis, is right but for its last slices.
            let (kept, spoilt) = (shape[0].min(100), if shape.len() == 1 { 32 } else { 1 });
            let (part, slice) = ([&[kept], &shape[1..]].concat(), cells / shape[0]);
            let start = device.download(field.slice(..kept * slice)?)?;
            let expected = match shape.len() {
                1 => {
                    let terms: Vec<_> = (-32..=32).map(|col| ([0, 0, col], T::from_f64(1.0 / 65.0))).collect();
                    reference::weighted(&start, &part, Boundary::Fixed, &terms, 1)?
                }
                _ => reference::heat(&start, &part, Boundary::Fixed, T::from_f64(0.2), 1)?,
            };
            check_samples(op, device, next.slice(..(kept - spoilt) * slice)?, |i| expected[i])?;
            microseconds(device, || device.apply_stencil(stencil, shape, Boundary::Fixed, &field, &mut next))
        })
    }

    fn heat<T: Float>(&mut self, op: &str, shape: &[usize], sides: Sides<T>) -> Result<()> {
        let (device, cells) = (self.device, shape.iter().product());
        self.row::<T>(op, shape, (cells, "Gcell/s"), || {
            let (r, steps) = (T::from_f64(if shape.len() == 3 { 0.1 } else { 0.2 }), sized(480, 4));
            let mut solver = Solver::with_sides(device, &Stencil::heat(shape.len(), r)?, shape, sides)?;
            // A solver settles on its depth in its first passes.
            solver.step(steps)?;
            let start = random::<T>(device, 1, cells)?;
            check_heat(device, &mut solver, View::from(&start), r)?;
            Ok(microseconds(device, || solver.step(steps))? / steps as f64)
        })
    }
}

/// Compares a window in the middle with the reference, and the whole field with single steps.
fn check_heat<T: Float>(device: &Device, solver: &mut Solver<T>, start: View<'_, T>, r: T) -> Result<()> {
    let (fused, shape) = (solver.fused_steps(), solver.shape().to_vec());
    let steps = steps_to_check(fused).min((shape[0] - 1) / 2);
    let mut sums = Vec::new();
    for fused in [1, fused] {
        solver.set_fused_steps(fused);
        solver.copy_from(start)?;
        let window = solver.read(&around(&shape, steps))?;
        let expected = reference::heat(&window, &vec![2 * steps + 1; shape.len()], Boundary::Fixed, r, steps)?;
        solver.step(steps)?;
        check_close("heat", solver.read(&around(&shape, 0))?[0].into(), expected[window.len() / 2].into(), 0.0)?;
        sums.push(device.exact_sum(solver.view()?)?.to_f64());
    }
    check_close("fused heat", sums[1], sums[0], 0.0)
}

/// Two passes and a step. A pass of many rounds can be far longer than a reference can follow.
fn steps_to_check(fused: usize) -> usize {
    2 * fused.min(sized(64, 8)) + 1
}

/// The cells within `reach` of the middle one.
fn around(shape: &[usize], reach: usize) -> Vec<Range<usize>> {
    shape.iter().map(|&len| (len / 2).saturating_sub(reach)..len.min(len / 2 + reach + 1)).collect()
}
