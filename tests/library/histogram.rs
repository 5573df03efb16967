//! Histograms.

use std::ops::RangeInclusive;

use gridstride::{Device, Float, Number, Result, reference};
use proptest::prelude::*;

use crate::support::*;

for_floats!(values_on_and_beside_edges_fall_as_in_numpy);

fn counts<T: Number>(device: &Device, x: &[T], range: RangeInclusive<f64>, bins: usize) -> Result<Vec<u64>> {
    let (offset, mut counts) = (bins % 3, device.upload(&vec![99; bins])?);
    device.histogram(padded(device, offset, x).slice(offset..offset + x.len())?, range, &mut counts)?;
    device.download(&counts)
}

fn values_on_and_beside_edges_fall_as_in_numpy<T: Float>() {
    // The last three have bins that rounding makes uneven, or empty.
    let ranges = [(0.0, 1.0), (-0.3, 0.7), (-1e30, 3e37), (1e3, 1e3 + 1e-9), (1.0, 1.0 + 1e-15), (0.0, 1e-320)];
    let cases = (prop::sample::select(ranges.to_vec()), 1..700usize, lengths(), any::<u64>());
    check_both(16, cases, |device, ((low, high), bins, len, seed)| {
        let near_an_edge = |(i, place): (usize, f64)| {
            let edge = (0.6 * (place + 0.8) * bins as f64).round() * ((high - low) / bins as f64) + low;
            T::from_f64([edge, edge.next_up(), edge.next_down(), low + place * (high - low), high, f64::NAN][i % 6])
        };
        let x = Vec::from_iter(values(seed, len).into_iter().enumerate().map(near_an_edge));
        assert_eq!(counts(device, &x, low..=high, bins)?, reference::histogram(&x, low..=high, bins));
        Ok(())
    });
}

#[test]
fn integers_count_as_their_nearest_f64() -> Result<()> {
    fn check_type<T: Number>(widen: fn(T) -> f64, range: RangeInclusive<f64>) -> Result<()> {
        let x = noise::<T>(1, 20_000);
        let wide = Vec::from_iter(x.iter().copied().map(widen));
        for bins in [7, 30_000] {
            assert!(counts(device(), &x, range.clone(), bins)? == reference::histogram(&wide, range.clone(), bins));
        }
        Ok(())
    }
    check_type::<i32>(f64::from, -1e9..=2e9).and(check_type::<u32>(f64::from, 1e9..=4e9))?;
    check_type(|x: i64| x as f64, -4e18..=9e18).and(check_type(|x: u64| x as f64, 1e18..=2e19))
}

/// These take one window of shared memory, several, and none.
#[test]
fn any_number_of_bins_is_counted() -> Result<()> {
    let spread = values::<f32>(1, 500_000);
    for bins in [4096, 65_536, 400_000] {
        for x in [&spread, &vec![0.25; spread.len()]] {
            assert!(counts(device(), x, -0.9..=1.0, bins)? == reference::histogram(x, -0.9..=1.0, bins), "{bins}");
        }
    }
    Ok(())
}

#[test]
fn the_end_of_the_range_is_always_in_the_last_bin() -> Result<()> {
    assert_eq!(counts(device(), &[1.5e-323], 0.0..=1.5e-323, 5)?, [0, 0, 0, 0, 1]);
    Ok(())
}

#[test]
fn a_graph_overwrites_the_counts() -> Result<()> {
    let (x, mut found) = (device().upload(&[0.0, 0.5, 1.0, f64::INFINITY])?, device().zeros(2)?);
    let graph = device().record(|device| device.histogram(&x, 0.0..=1.0, &mut found))?;
    graph.replay().and(graph.replay())?;
    assert_eq!(device().download(&found)?, [1, 2]);
    assert_eq!(counts::<f32>(device(), &[], 0.0..=1.0, 2)?, [0, 0]);
    Ok(())
}

#[test]
fn bad_ranges_and_arrays_are_refused() -> Result<()> {
    let device = device();
    let (x, mut counts) = (device.upload(&[1.0f32])?, device.upload(&[7, 7])?);
    for (range, words) in [
        (1.0..=1.0, ["above its start", "1.0..=1.0"]),
        (2.0..=1.0, ["above its start", "2.0..=1.0"]),
        (0.0..=f64::INFINITY, ["finite", "inf"]),
        (f64::NAN..=1.0, ["finite", "NaN"]),
        (-1e308..=1e308, ["finite", "1e308"]),
    ] {
        assert_refused(device.histogram(&x, range, &mut counts), &words);
    }
    assert_refused(device.histogram(&x, 0.0..=1.0, counts.slice_mut(..0)?), &["needs a bin"]);
    assert_refused(device.histogram(&Device::cpu().zeros::<f32>(9)?, 0.0..=1.0, &mut counts), &["opened separately"]);
    assert_eq!(device.download(&counts)?, [7, 7]);
    Ok(())
}
