//! Times the CPU device from an outside crate, and prints a JSON object for each row. Each result is checked first.
//! Arguments choose the rows whose names start with them.

mod kernels;
mod solvers;

use std::time::{Duration, Instant};

use gridstride::{Buffer, Device, Float, Launch, Number, Ptx, Result, reference};

/// As the peers do, it takes the best of at least so many calls, which together last at least so long.
const CALLS: usize = 5;
const PATIENCE: Duration = Duration::from_millis(300);

struct Bench {
    device: Device,
    only: Vec<String>,
    rows: Vec<String>,
}

/// Microseconds for `call`, of which only what it times counts.
fn least(mut call: impl FnMut() -> Result<Duration>) -> Result<f64> {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < CALLS || start.elapsed() < PATIENCE {
        times.push(call()?.as_secs_f64() * 1e6);
    }
    Ok(times.into_iter().fold(f64::INFINITY, f64::min))
}

fn best(device: &Device, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    least(|| device.time(&mut call))
}

fn values<T: Float>(seed: u64, len: usize) -> Vec<T> {
    (0..len).map(|i| reference::random(seed, i)).collect()
}

fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found} should be {expected}");
}

impl Bench {
    /// `work` is in elements, cells or flops.
    fn row<T>(
        &mut self,
        op: &str,
        shape: &[usize],
        work: usize,
        time: impl FnOnce(&Device) -> Result<f64>,
    ) -> Result<()> {
        if self.only.is_empty() || self.only.iter().any(|start| op.starts_with(start)) {
            let (time, dtype) = (time(&self.device)?, std::any::type_name::<T>());
            let rate = work as f64 / time;
            self.rows.push(format!(
                r#"{{"op":"{op}","dtype":"{dtype}","shape":{shape:?},"microseconds":{time},"rate":{rate},"unit":"M/s"}}"#
            ));
        }
        Ok(())
    }

    /// `call` updates `y` as `change` does each element.
    fn update(
        &mut self,
        (op, len): (&str, usize),
        change: impl Fn(f32, f32) -> f32,
        call: impl Fn(&Device, &Buffer<f32>, &mut Buffer<f32>) -> Result<()>,
    ) -> Result<()> {
        self.row::<f32>(op, &[len], len, |device| {
            let (xs, ys) = (values(1, len), values(2, len));
            let (x, mut y) = (device.upload(&xs)?, device.upload(&ys)?);
            call(device, &x, &mut y)?;
            assert!(device.download(&y)?.into_iter().eq(xs.into_iter().zip(ys).map(|(x, y)| change(x, y))));
            best(device, || call(device, &x, &mut y))
        })
    }

    fn elementwise(&mut self) -> Result<()> {
        let len = 1 << 26;
        self.update(("axpy", len), |x, y| 0.5f32.mul_add(x, y), |device, x, y| device.axpy(0.5, x, y))?;
        let blended = |x: f32, y: f32| (0.25 * x * x + 0.75 * y * y).sqrt();
        self.update(("map", len), blended, |device, x, y| {
            device.load(Ptx::CPU_ONLY, kernels::blend())?.run((0.25f32, x, y))
        })?;
        for (op, launch) in [("kernel", Launch::covering(len / 4, 256)), ("striding_kernel", Launch::new(528, 256))] {
            self.update(
                (op, len / 4),
                |x, y| y + 0.5 * x,
                |device, x, y| device.load(Ptx::CPU_ONLY, kernels::saxpy())?.launch(launch, (0.5f32, x, y)),
            )?;
        }
        for (len, calls) in [(len, 1), (8, 1000)] {
            self.row::<f32>("sum", &[len], len, |device| {
                let xs = values::<f32>(1, len);
                let x = device.upload(&xs)?;
                assert_close(device.sum(&x)?.into(), reference::sum(&xs), 1e-7);
                Ok(best(device, || (0..calls).try_for_each(|_| device.sum(&x).map(drop)))? / f64::from(calls))
            })?;
        }
        self.row::<f32>("reduce", &[len], len, |device| {
            let (xs, ys) = (values::<f32>(1, len), values(2, len));
            let (x, y, distance) =
                (device.upload(&xs)?, device.upload(&ys)?, device.load(Ptx::CPU_ONLY, kernels::distance())?);
            let differences: Vec<f32> = xs.iter().zip(ys).map(|(x, y)| x - y).collect();
            assert_close(distance.run((&x, &y))?, reference::sum_squares(&differences), 1e-12);
            best(device, || distance.run((&x, &y)).map(drop))
        })
    }

    fn sort<T: Number>(&mut self, len: usize, from_uniform: impl Fn(f64) -> T) -> Result<()> {
        self.row::<T>("sort", &[len], len, |device| {
            let mut keys: Vec<T> = values(1, len).into_iter().map(from_uniform).collect();
            let (unsorted, mut x) = (device.upload(&keys)?, device.zeros(len)?);
            let time = least(|| device.copy(&unsorted, &mut x).and_then(|()| device.time(|| device.sort(&mut x))))?;
            keys.sort_unstable_by(|a, b| a.partial_cmp(b).expect("there is no NaN"));
            assert!(device.download(&x)? == keys);
            Ok(time)
        })
    }

    fn arrays<T: Float>(&mut self, len: usize) -> Result<()> {
        self.row::<T>("cumsum", &[len], len, |device| {
            let xs = values::<T>(1, len);
            let (x, mut y) = (device.upload(&xs)?, device.zeros(len)?);
            device.cumsum(&x, &mut y)?;
            let pairs = device.download(&y)?.into_iter().zip(reference::cumsum(&xs));
            pairs.for_each(|(found, expected)| assert_close(found.into(), expected, 1e-7));
            best(device, || device.cumsum(&x, &mut y))
        })?;
        self.sort(len, T::from_f64)?;
        self.row::<T>("histogram", &[len, 256], len, |device| {
            let xs = values::<T>(1, len);
            let (x, mut counts) = (device.upload(&xs)?, device.zeros(256)?);
            let time = best(device, || device.histogram(&x, 0.0..=1.0, &mut counts))?;
            assert_eq!(device.download(&counts)?, reference::histogram(&xs, 0.0..=1.0, 256));
            Ok(time)
        })
    }

    fn matmul<T: Float>(&mut self, n: usize) -> Result<()> {
        self.row::<T>("matmul", &[n; 3], 2 * n * n * n, |device| {
            let (left, right, [one, zero]) = (values::<T>(1, n * n), values(2, n * n), [1.0, 0.0].map(T::from_f64));
            let (a, b, mut c) = (device.upload(&left)?, device.upload(&right)?, device.zeros(n * n)?);
            let time = best(device, || device.matmul([n; 3], one, &a, &b, zero, &mut c))?;
            let mut last_rows = vec![zero; 20 * n];
            reference::matmul([20, n, n], one, &left[(n - 20) * n..], &right, zero, &mut last_rows)?;
            assert!(device.download(c.slice((n - 20) * n..)?)? == last_rows);
            Ok(time)
        })
    }
}

fn main() -> Result<()> {
    let only = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let mut bench = Bench { device: Device::cpu(), only, rows: Vec::new() };
    bench.solvers()?;
    bench.elementwise()?;
    bench.arrays::<f32>(1 << 24)?;
    bench.arrays::<f64>(1 << 24)?;
    bench.sort(1 << 24, |uniform| (uniform * 2f64.powi(32)) as u32)?;
    bench.matmul::<f32>(1024)?;
    bench.matmul::<f64>(1024)?;
    bench.rows.iter().for_each(|row| println!("{row}"));
    Ok(())
}
