//! Reductions along an axis and over segments.

use std::fmt::Debug;

use gridstride::{Device, Number, Pod, Result, ViewMut, reference};
use proptest::prelude::*;

use crate::support::*;

/// An element type, how to make one from a number in [-1, 1), and its sum. Floats add exactly in any order.
struct Kind<T: Number> {
    make: fn(f64) -> T,
    sum: fn(&[T]) -> T::Sum,
    /// What the smallest and the largest of nothing are.
    limits: [T; 2],
}

fn sixty_fourths(x: f64) -> f64 {
    if x > 0.9995 { f64::NAN } else { (64.0 * x).round() / 64.0 }
}

/// Runs an operation on results at an odd offset, and compares them as text, in which all NaNs are alike.
#[track_caller]
fn check_results<R: Pod + Debug>(device: &Device, expected: Vec<R>, run: &dyn Fn(ViewMut<R>) -> Result<()>) {
    let offset = expected.len() % 3;
    let mut y = padded(device, offset, &noise(1, expected.len()));
    run(y.slice_mut(offset..offset + expected.len()).unwrap()).unwrap();
    let [found, expected] = [y, padded(device, offset, &expected)].map(|y| device.download(&y).unwrap());
    for (i, (found, expected)) in found.iter().zip(&expected).enumerate() {
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "at {i}");
    }
}

fn place(index: Option<usize>) -> u64 {
    index.map_or(u64::MAX, |index| index as u64)
}

impl<T: Number> Kind<T> {
    fn along_axes(&self, cases: u32) {
        let shapes = prop_oneof![
            prop::collection::vec(1..14usize, 1..5),
            (1..3usize, 1..1500usize, 1..9usize).prop_map(|(a, b, c)| vec![a, b, c]),
            (1..3usize, 2000..9000usize).prop_map(|(a, b)| vec![a, b]),
        ];
        check_both(cases, (shapes, 0..2usize, any::<u64>()), |device, (shape, offset, seed)| {
            let x = Vec::from_iter(values(seed, shape.iter().product()).into_iter().map(self.make));
            let (stored, shape) = (padded(device, offset, &x), &shape[..]);
            let view = stored.slice(offset..offset + x.len())?;
            for axis in 0..shape.len() {
                let extremes =
                    |find: fn(&[T]) -> Option<T>| reference::along_axis(&x, shape, axis, |x| find(x).unwrap());
                let places = |find: fn(&[T]) -> _| reference::along_axis(&x, shape, axis, |x| place(find(x)));
                let sums = reference::along_axis(&x, shape, axis, self.sum)?;
                check_results(device, sums, &|y| device.sum_axis(view, shape, axis, y));
                check_results(device, extremes(reference::min)?, &|y| device.min_axis(view, shape, axis, y));
                check_results(device, extremes(reference::max)?, &|y| device.max_axis(view, shape, axis, y));
                check_results(device, places(reference::argmin)?, &|y| device.argmin_axis(view, shape, axis, y));
                check_results(device, places(reference::argmax)?, &|y| device.argmax_axis(view, shape, axis, y));
            }
            Ok(())
        });
    }

    fn over_segments(&self, cases: u32) {
        let len = prop_oneof![30 => 0..4u64, 20 => 0..70u64, 4 => 0..700u64, 1 => 2040..2056u64, 1 => 4090..13_000u64];
        check_both(cases, (prop::collection::vec(len, 1..90), any::<u64>()), |device, (lens, seed)| {
            let offsets = Vec::from_iter((1..=lens.len()).map(|count| lens[..count].iter().sum::<u64>()));
            let x = Vec::from_iter(values(seed, offsets[lens.len() - 1] as usize + 3).into_iter().map(self.make));
            let (stored, ends) = (device.upload(&x)?, device.upload(&offsets)?);
            let extremes = |find: fn(&[T]) -> Option<T>, limit: usize| {
                reference::over_segments(&x, &offsets, |x| find(x).unwrap_or(self.limits[limit]))
            };
            let places = |find: fn(&[T]) -> _| reference::over_segments(&x, &offsets, |x| place(find(x)));
            let sums = reference::over_segments(&x, &offsets, self.sum)?;
            check_results(device, sums, &|y| device.sum_segments(&stored, &ends, y));
            check_results(device, extremes(reference::min, 0)?, &|y| device.min_segments(&stored, &ends, y));
            check_results(device, extremes(reference::max, 1)?, &|y| device.max_segments(&stored, &ends, y));
            check_results(device, places(reference::argmin)?, &|y| device.argmin_segments(&stored, &ends, y));
            check_results(device, places(reference::argmax)?, &|y| device.argmax_segments(&stored, &ends, y));
            Ok(())
        });
    }

    fn check(&self, cases: u32) {
        self.along_axes(cases);
        self.over_segments(cases);
    }
}

#[test]
fn floats_match_plain_loops() {
    let limits = [f32::INFINITY, f32::NEG_INFINITY];
    Kind { make: |x| sixty_fourths(x) as f32, sum: |x| reference::sum(x) as f32, limits }.check(10);
    Kind { make: sixty_fourths, sum: reference::sum, limits: limits.map(f64::from) }.check(4);
}

/// Many are at their type's limits.
#[test]
fn integers_match_plain_loops() {
    macro_rules! check {
        ($($type:ty => $sum:ty),*) => {$(
            let sum = |x: &[$type]| x.iter().fold(0, |sum: $sum, &x| sum.wrapping_add(x.into()));
            Kind { make: |x| (2.0 * x * <$type>::MAX as f64) as $type, sum, limits: [<$type>::MAX, <$type>::MIN] }.check(2);
        )*};
    }
    check!(i32 => i64, u32 => u64, i64 => i64, u64 => u64);
}

fn digest(device: &Device, y: &gridstride::Buffer<f64>) -> Result<u64> {
    Ok(device.download(y)?.iter().fold(0, |hash, x| hash.rotate_left(5) ^ x.to_bits()))
}

/// The digests are promised bits. These shapes take every path, and columns of up to three launches.
#[test]
fn sums_have_the_same_bits_everywhere_and_in_a_graph() -> Result<()> {
    let (device, len) = (device(), 600_000);
    let values = spread_values::<f64>(1, len, 20.0);
    for offset in [0, 1] {
        let (stored, mut digests) = (upload_at(offset, &values), Vec::new());
        let x = stored.slice(offset..)?;
        for (shape, axis) in [([3, 200_000], 1), ([12_000, 50], 1), ([300_000, 2], 0), ([600, 1000], 0)] {
            let mut y = device.zeros(len / shape[axis])?;
            device.record(|device| device.sum_axis(x, &shape, axis, &mut y))?.replay()?;
            for (found, exact) in
                device.download(&y)?.iter().zip(reference::along_axis(&values, &shape, axis, reference::sum)?)
            {
                approx::assert_abs_diff_eq!(*found, exact, epsilon = 1e-5);
            }
            digests.push(digest(device, &y)?);
            if axis == 1 {
                let offsets = device.upload(&Vec::from_iter((0..=len as u64).step_by(shape[1])))?;
                device.clear(&mut y)?;
                device.record(|device| device.sum_segments(x, &offsets, &mut y))?.replay()?;
                assert_eq!(digests.last(), Some(&digest(device, &y)?));
            }
        }
        assert_eq!(digests, [13012003822399244722, 9463906268595932167, 8067550262722084797, 18115141600502865063]);
    }
    Ok(())
}

/// A segment's chunks are joined in one way up to 17, and in another beyond.
#[test]
fn segments_of_any_number_of_chunks_are_whole() -> Result<()> {
    let mut offsets = vec![0];
    (1..20).chain([600]).for_each(|chunks| offsets.push(offsets[offsets.len() - 1] + 2048 * chunks - chunks % 2));
    let values = Vec::from_iter(0..offsets[20]);
    let (x, ends) = (device().upload(&values)?, device().upload(&offsets)?);
    let sums = reference::over_segments(&values, &offsets, |x| x.iter().sum::<u64>())?;
    check_results(device(), sums, &|y| device().sum_segments(&x, &ends, y));
    let lasts = reference::over_segments(&values, &offsets, |x| x.len() as u64 - 1)?;
    check_results(device(), lasts, &|y| device().argmax_segments(&x, &ends, y));
    Ok(())
}

#[test]
fn bad_offsets_stay_inside_the_arrays() {
    let offset = prop_oneof![4 => 0..21_000u64, 1 => any::<u64>(), 1 => Just(u64::MAX)];
    check_both(12, prop::collection::vec(offset, 1..60), |device, offsets| {
        let x = padded(device, 1, &vec![0u32; 20_000]);
        let mut y = device.upload(&vec![u64::MAX; offsets.len() + 1])?;
        device.sum_segments(x.slice(1..20_001)?, &device.upload(&offsets)?, y.slice_mut(1..offsets.len())?)?;
        let y = device.download(&y)?;
        assert_eq!([y[0], y[offsets.len()]], [u64::MAX; 2]);
        Ok(())
    });
}

#[test]
fn an_empty_axis_sums_to_zero_and_has_no_extreme() -> Result<()> {
    let device = device();
    let (x, mut y) = (device.zeros::<f32>(0)?, device.upload(&[7.0; 3])?);
    assert_refused(device.max_axis(&x, &[0, 3], 0, &mut y), &["axis 0 of [0, 3] is empty"]);
    for (shape, axis) in [([0, 3], 0), ([3, 0], 1)] {
        device.fill(7.0, &mut y)?;
        device.sum_axis(&x, &shape, axis, &mut y)?;
        assert_eq!(device.download(&y)?, [0.0; 3]);
    }
    device.max_axis(&x, &[0, 3], 1, y.slice_mut(..0)?)
}

#[test]
fn bad_shapes_are_refused() -> Result<()> {
    let device = device();
    let (x, mut y) = (device.upload(&[1.0f32; 6])?, device.upload(&[7.0; 3])?);
    assert_refused(device.sum_axis(&x, &[3, 3], 0, &mut y), &["6 elements", "[3, 3]"]);
    assert_refused(device.min_axis(&x, &[2, 3], 2, &mut y), &["[2, 3]", "no axis 2"]);
    assert_refused(device.sum_axis(&x, &[2, 3], 1, &mut y), &["2 results", "has 3"]);
    assert_refused(device.sum_axis(&x, &[usize::MAX, 0, 7], 1, &mut y), &["more cells"]);
    assert_refused(device.sum_segments(&x, &device.upload(&[0, 2, 6])?, &mut y), &["4 offsets", "are 3"]);
    assert_eq!(device.download(&y)?, [7.0; 3]);
    Ok(())
}
