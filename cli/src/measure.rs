//! The one harness behind `bench` and every study: check a result, and then time it.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use gridstride::{Buffer, Device, Float, View, reference};

use crate::audience::{self, Gone};
use crate::output::note;

/// A batch of calls lasts about this long, which is far above the events' resolution.
const BATCH_MICROSECONDS: f64 = 5_000.0;
const MAX_CALLS: f64 = 1_000.0;
const BATCHES: usize = 9;
/// Calls that take longer than this vary little, and get a third as many batches.
const SLOW_MICROSECONDS: f64 = 50_000.0;

/// Whether this run is at full size. It is set once, before anything is measured.
static IS_FULL_SIZE: AtomicBool = AtomicBool::new(false);

/// Chooses the sizes, and says where the run is. Returns the warning that small sizes deserve.
pub fn start(device: &Device, quick: bool) -> Option<&'static str> {
    IS_FULL_SIZE.store(device.is_gpu() && !quick, Ordering::Relaxed);
    note!("on {device}");
    let warning = match device.is_gpu() {
        true => quick.then_some("These are small sizes, timed once: the timings tell nothing about a GPU."),
        false => Some("This is the CPU device, at small sizes: its timings tell nothing about a GPU."),
    };
    warning.inspect(|warning| note!("{warning}"))
}

/// Microseconds for each call: the median of several batches of back-to-back calls between two events.
pub fn microseconds(device: &Device, mut call: impl FnMut() -> gridstride::Result<()>) -> Result<f64> {
    ensure!(!audience::is_gone()?, Gone);
    let mut batch = |calls: usize| -> Result<f64> {
        Ok(device.time(|| (0..calls).try_for_each(|_| call()))?.as_secs_f64() * 1e6 / calls as f64)
    };
    let warm_up = batch(1)?;
    if !IS_FULL_SIZE.load(Ordering::Relaxed) {
        return Ok(warm_up);
    }
    let estimate = batch(1)?;
    let calls = (BATCH_MICROSECONDS / estimate).clamp(1.0, MAX_CALLS) as usize;
    let batches = if estimate > SLOW_MICROSECONDS { BATCHES / 3 } else { BATCHES };
    let mut times = (0..batches).map(|_| batch(calls)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[batches / 2])
}

pub fn sized<T>(full: T, small: T) -> T {
    if IS_FULL_SIZE.load(Ordering::Relaxed) { full } else { small }
}

pub fn gigabytes_per_second(bytes: usize, microseconds: f64) -> f64 {
    bytes as f64 / microseconds / 1e3
}

/// What a large copy within the device reaches, in GB/s read plus written.
pub fn copy_bandwidth(device: &Device) -> Result<f64> {
    let len = sized(1 << 28, 1 << 16);
    let (from, mut to) = (random::<f32>(device, 1, len)?, device.zeros(len)?);
    let time = microseconds(device, || device.copy(&from, &mut to))?;
    check_samples("copy", device, &to, |i| reference::random::<f32>(1, i))?;
    Ok(gigabytes_per_second(8 * len, time))
}

pub fn random<T: Float>(device: &Device, seed: u64, len: usize) -> Result<Buffer<T>> {
    let mut x = device.zeros(len)?;
    device.fill_random(seed, &mut x)?;
    Ok(x)
}

/// A NaN is never close.
pub fn check_close(what: &str, found: f64, expected: f64, tolerance: f64) -> Result<()> {
    ensure!(
        (found - expected).abs() <= tolerance * expected.abs(),
        "{what} gave a wrong result: {found:e}, and not {expected:e}"
    );
    Ok(())
}

/// Compares runs of elements, spread from the first to the last, with what they should be exactly.
pub fn check_samples<'a, T: Float>(
    what: &str,
    device: &Device,
    x: impl Into<View<'a, T>>,
    expected: impl Fn(usize) -> T,
) -> Result<()> {
    const RUNS: usize = 16;
    let x = x.into();
    let run = x.len().min(64);
    for start in (0..=RUNS).map(|i| (x.len() - run) * i / RUNS) {
        for (i, found) in (start..).zip(device.download(x.slice(start..start + run)?)?) {
            check_close(&format!("{what}, at element {i},"), found.into(), expected(i).into(), 0.0)?;
        }
    }
    Ok(())
}

/// Square matrices that were filled on the device.
pub struct Matrices<T> {
    pub n: usize,
    pub a: Buffer<T>,
    pub b: Buffer<T>,
    pub c: Buffer<T>,
    /// Three rows of the product, with their numbers, summed on the host with compensation.
    expected: Vec<(usize, Vec<f64>)>,
}

impl<T: Float> Matrices<T> {
    pub fn new(device: &Device, n: usize) -> Result<Self> {
        let mut rows = [0, n / 2, n - 1].map(|row| (row, vec![(0.0, 0.0); n]));
        for k in 0..n {
            let b_row: Vec<f64> = (0..n).map(|col| reference::random::<T>(2, k * n + col).into()).collect();
            for (row, sums) in &mut rows {
                let a: f64 = reference::random::<T>(1, *row * n + k).into();
                for ((sum, lost), b) in sums.iter_mut().zip(&b_row) {
                    let term: f64 = a * b - *lost;
                    (*sum, *lost) = (*sum + term, (*sum + term - *sum) - term);
                }
            }
        }
        let expected = rows.into_iter().map(|(row, sums)| (row, sums.into_iter().map(|sum| sum.0).collect())).collect();
        Ok(Self { n, a: random(device, 1, n * n)?, b: random(device, 2, n * n)?, c: device.zeros(n * n)?, expected })
    }

    /// Checks that `multiply` sets C to A times B, and then times it.
    pub fn measure(
        &mut self,
        what: &str,
        device: &Device,
        multiply: impl Fn(&mut Self) -> gridstride::Result<()>,
    ) -> Result<f64> {
        device.fill(T::from_f64(f64::NAN), &mut self.c)?;
        multiply(self)?;
        // Rounding errors add up like a random walk.
        let tolerance =
            4.0 * (self.n as f64).sqrt() * if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
        for (row, expected) in &self.expected {
            let found = device.download(self.c.slice(row * self.n..(row + 1) * self.n)?)?;
            found
                .into_iter()
                .zip(expected)
                .try_for_each(|(found, &expected)| check_close(what, found.into(), expected, tolerance))?;
        }
        microseconds(device, || multiply(self))
    }

    pub fn tuned(&mut self, device: &Device) -> gridstride::Result<()> {
        device.matmul([self.n; 3], T::from_f64(1.0), &self.a, &self.b, T::zeroed(), &mut self.c)
    }
}
