//! The rows for scans, selection, sorting, histograms, and sums of parts.

use anyhow::{Result, ensure};
use gridstride::kernels::PTX;
use gridstride::{Buffer, Device, Float, Number, reference};
use gridstride_kernels::lessons::scan::above;

use super::Bench;
use crate::measure::{check_close, microseconds, random, sized};

/// The top bits of `reference::random`.
fn random_word(seed: u64, index: usize) -> u32 {
    (reference::random::<f64>(seed, index) * 2f64.powi(32)) as u32
}

fn random_floats(len: usize) -> Vec<f32> {
    (0..len).map(|i| reference::random(1, i)).collect()
}

impl Bench<'_> {
    pub(super) fn primitives(&mut self) -> Result<()> {
        let (len, short) = (sized(1 << 28, 1 << 14), sized(1 << 20, 1 << 10));
        self.float_cumsum::<f32>(len).and_then(|()| self.float_cumsum::<f32>(short))?;
        self.float_cumsum::<f64>(len).and_then(|()| self.integer_cumsum(len))?;
        self.select(len)?;
        self.sort("sort", len, |i| random_word(1, i))?;
        self.sort("sort", short, |i| random_word(1, i))?;
        self.sort("sort", len, |i| u64::from(random_word(1, i)) << 32 | u64::from(random_word(2, i)))?;
        self.sort("sort_equal", len, |_| 7u32)?;
        self.sort_by_key(len)?;
        self.histograms(len)?;
        self.sums_of_parts(len)
    }

    fn float_cumsum<T: Float>(&mut self, len: usize) -> Result<()> {
        let device = self.device;
        self.row::<T>("cumsum", &[len], (2 * len * size_of::<T>(), "GB/s"), || {
            let (x, mut y) = (random::<T>(device, 1, len)?, device.zeros(len)?);
            device.cumsum(&x, &mut y)?;
            let tolerance = if size_of::<T>() == 4 { 1e-7 } else { 1e-12 };
            for (found, exact) in device.download(&y)?.into_iter().zip(reference::cumsum(&device.download(&x)?)) {
                check_close("cumsum", found.into(), exact, tolerance)?;
            }
            microseconds(device, || device.cumsum(&x, &mut y))
        })
    }

    fn integer_cumsum(&mut self, len: usize) -> Result<()> {
        let device = self.device;
        self.row::<u32>("cumsum", &[len], (8 * len, "GB/s"), || {
            let values = Vec::from_iter((0..len).map(|i| random_word(1, i)));
            let (x, mut y) = (device.upload(&values)?, device.zeros(len)?);
            device.cumsum(&x, &mut y)?;
            let sums = device.download(&y)?;
            let steps = sums.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
            ensure!([sums[0]].into_iter().chain(steps).eq(values), "cumsum gave a wrong result");
            microseconds(device, || device.cumsum(&x, &mut y))
        })
    }

    fn select(&mut self, len: usize) -> Result<()> {
        let device = self.device;
        self.row::<f32>("select", &[len], (6 * len, "GB/s"), || {
            let (x, mut y, mut count) = (random::<f32>(device, 1, len)?, device.zeros(len)?, device.zeros(1)?);
            let above = device.load(PTX, above())?;
            let kept = above.run((&x, 0.5f32), &mut y)?;
            let expected = random_floats(len).into_iter().filter(|&x| x > 0.5);
            ensure!(device.download(y.slice(..kept)?)?.into_iter().eq(expected), "select gave a wrong result");
            microseconds(device, || above.run_into((&x, 0.5f32), &mut y, &mut count))
        })
    }

    fn sort<T: Number + Into<u64>>(&mut self, op: &str, len: usize, key: fn(usize) -> T) -> Result<()> {
        let device = self.device;
        self.row::<T>(op, &[len], (len, "Gkey/s"), || {
            let keys = Vec::from_iter((0..len).map(key));
            let (unsorted, mut x) = (device.upload(&keys)?, device.upload(&keys)?);
            device.sort(&mut x)?;
            let sorted = device.download(&x)?;
            // Any order of the same keys has the same sum of hashes.
            let hash = |&key: &T| key.into().wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
            let digest = |keys: &[T]| keys.iter().map(hash).fold(0, u64::wrapping_add);
            ensure!(sorted.is_sorted() && digest(&sorted) == digest(&keys), "{op} gave a wrong result");
            microseconds_from(device, &unsorted, &mut x, |x| device.sort(x))
        })
    }

    fn sort_by_key(&mut self, len: usize) -> Result<()> {
        let device = self.device;
        self.row::<u32>("sort_by_key", &[len], (len, "Gkey/s"), || {
            let unsorted = device.upload(&Vec::from_iter((0..len).map(|i| random_word(1, i))))?;
            let (mut keys, mut values) = (device.zeros(len)?, device.upload(&Vec::from_iter(0..len as u32))?);
            device.copy(&unsorted, &mut keys).and_then(|()| device.sort_by_key(&mut keys, &mut values))?;
            let pairs = Vec::from_iter(device.download(&keys)?.into_iter().zip(device.download(&values)?));
            let belongs = |&(key, index): &(u32, u32)| (index as usize) < len && key == random_word(1, index as usize);
            ensure!(pairs.is_sorted_by(|a, b| a < b) && pairs.iter().all(belongs), "sort_by_key gave a wrong result");
            microseconds_from(device, &unsorted, &mut keys, |keys| device.sort_by_key(keys, &mut values))
        })
    }

    fn histograms(&mut self, len: usize) -> Result<()> {
        let device = self.device;
        let spread = [256, 4096, sized(65_536, 8192)].map(|bins| ("histogram", bins));
        for (op, bins) in spread.into_iter().chain([spread[0].1, spread[2].1].map(|bins| ("histogram_one_bin", bins))) {
            self.row::<f32>(op, &[len, bins], (4 * len, "GB/s"), || {
                let values = if op == "histogram" { random_floats(len) } else { vec![0.3; len] };
                let (x, mut counts, mut expected) = (device.upload(&values)?, device.zeros(bins)?, vec![0; bins]);
                // With a power of two of bins, this product is exact.
                values.iter().for_each(|&value| expected[(value * bins as f32) as usize] += 1);
                device.histogram(&x, 0.0..=1.0, &mut counts)?;
                ensure!(device.download(&counts)? == expected, "{op} gave a wrong result");
                microseconds(device, || device.histogram(&x, 0.0..=1.0, &mut counts))
            })?;
        }
        Ok(())
    }

    fn sums_of_parts(&mut self, len: usize) -> Result<()> {
        if !["sum_segments_mixed", "sum_axis0", "sum_axis1"].iter().any(|op| self.wants(op)) {
            return Ok(());
        }
        let (device, values) = (self.device, random_floats(len));
        let (x, work) = (device.upload(&values)?, (4 * len, "GB/s"));
        let segments = |offsets: Vec<u64>| {
            let (ends, mut y) = (device.upload(&offsets)?, device.zeros(offsets.len() - 1)?);
            device.sum_segments(&x, &ends, &mut y)?;
            check_sums(device, &y, reference::over_segments(&values, &offsets, reference::sum)?)?;
            microseconds(device, || device.sum_segments(&x, &ends, &mut y))
        };
        for step in [32, 1024, sized(16_384, 2048), len / sized(16, 2)] {
            self.row::<f32>("sum_segments", &[len, step], work, || segments((0..=len as u64).step_by(step).collect()))?;
        }
        self.row::<f32>("sum_segments_mixed", &[len], work, || segments(mixed_offsets(len as u64)))?;
        for rows in [16, len.isqrt(), len / 32] {
            for (op, axis) in [("sum_axis0", 0), ("sum_axis1", 1)] {
                let shape = [rows, len / rows];
                self.row::<f32>(op, &shape, work, || {
                    // These have 24 bits each, so they add exactly.
                    let (mut y, mut expected) = (device.zeros(shape[1 - axis])?, vec![0.0; shape[1 - axis]]);
                    for (row, values) in values.chunks(shape[1]).enumerate() {
                        values.iter().enumerate().for_each(|(col, &x)| expected[[col, row][axis]] += f64::from(x));
                    }
                    device.sum_axis(&x, &shape, axis, &mut y)?;
                    check_sums(device, &y, expected)?;
                    microseconds(device, || device.sum_axis(&x, &shape, axis, &mut y))
                })?;
            }
        }
        Ok(())
    }
}

fn check_sums(device: &Device, y: &Buffer<f32>, expected: Vec<f64>) -> Result<()> {
    device
        .download(y)?
        .into_iter()
        .zip(expected)
        .try_for_each(|(sum, exact)| check_close("a sum", sum.into(), exact, 1e-7))
}

/// Half the segments are empty, and each tenfold range of lengths up to 2^24 holds about as much of the data as
/// another.
fn mixed_offsets(len: u64) -> Vec<u64> {
    let mut offsets = vec![0];
    while let Some(&end) = offsets.last().filter(|&&end| end < len) {
        let length = 1.0 / (reference::random::<f64>(5, offsets.len()) + 2f64.powi(-24)) - 1.0;
        offsets.push(len.min(end + length as u64));
    }
    offsets
}

/// Times what changes `x` in place. Each call starts from a copy of `start`, whose own time is taken off.
fn microseconds_from<T: Number>(
    device: &Device,
    start: &Buffer<T>,
    x: &mut Buffer<T>,
    mut change: impl FnMut(&mut Buffer<T>) -> gridstride::Result<()>,
) -> Result<f64> {
    let both = microseconds(device, || device.copy(start, &mut *x).and_then(|()| change(x)))?;
    // Small sizes are timed once, so the difference could be anything.
    Ok(both - sized(microseconds(device, || device.copy(start, &mut *x))?, 0.0))
}
