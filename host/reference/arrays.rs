//! Scans, selection, sorting, histograms, and the parts of an array.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use crate::types::{Float, Number, Result, cells, require};

/// The running sum, compensated in f64. A device's is within its error bound of this.
pub fn cumsum<T: Float>(x: &[T]) -> Vec<f64> {
    let mut sum = super::Compensated::default();
    x.iter().map(|&x| sum.add(x.into())).collect()
}

/// The elements whose flags are not 0.
///
/// # Errors
/// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
pub fn select<T: Copy>(x: &[T], flags: &[u8]) -> Result<Vec<T>> {
    require!(x.len() == flags.len(), "`x` has {} elements, and `flags` has {}", x.len(), flags.len());
    Ok(x.iter().zip(flags).filter(|(_, flag)| **flag != 0).map(|(x, _)| *x).collect())
}

/// The indices of `x` in the order of [`Device::sort`](crate::Device::sort).
pub fn argsort<T: Number>(x: &[T]) -> Vec<usize> {
    indices_by(x, |order| order)
}

/// The same in the order of [`Device::sort_descending`](crate::Device::sort_descending).
pub fn argsort_descending<T: Number>(x: &[T]) -> Vec<usize> {
    indices_by(x, Ordering::reverse)
}

fn indices_by<T: Number>(x: &[T], direction: fn(Ordering) -> Ordering) -> Vec<usize> {
    let is_nan = |i: usize| x[i].partial_cmp(&x[i]).is_none();
    let mut indices = Vec::from_iter(0..x.len());
    indices.sort_by(|&i, &j| x[i].partial_cmp(&x[j]).map_or_else(|| is_nan(i).cmp(&is_nan(j)), direction));
    indices
}

/// The counts that [`Device::histogram`](crate::Device::histogram) gives for a range that it accepts.
pub fn histogram<T: Float>(x: &[T], range: RangeInclusive<f64>, bins: usize) -> Vec<u64> {
    let width = (range.end() - range.start()) / bins as f64;
    let inner_edges = Vec::from_iter((1..bins).map(|i| i as f64 * width + range.start()));
    let mut counts = vec![0; bins];
    for x in x.iter().map(|&x| x.into()).filter(|x| bins > 0 && range.contains(x)) {
        counts[inner_edges.partition_point(|&edge| edge <= x || x == *range.end())] += 1;
    }
    counts
}

/// `reduce` of each line of `x` along an axis, laid out as by [`Device::sum_axis`](crate::Device::sum_axis).
///
/// ```
/// use gridstride::reference::{along_axis, sum};
///
/// assert_eq!(along_axis(&[1.0, 2.0, 3.0, 4.0], &[2, 2], 0, sum)?, [4.0, 6.0]);
/// # Ok::<(), gridstride::Error>(())
/// ```
///
/// # Errors
/// [`Error::InvalidInput`](crate::Error::InvalidInput) if `x` does not have the shape, or there is no such axis.
pub fn along_axis<T: Copy, R>(x: &[T], shape: &[usize], axis: usize, reduce: impl Fn(&[T]) -> R) -> Result<Vec<R>> {
    require!(cells(shape)? == x.len(), "an array of {} elements does not have the shape {shape:?}", x.len());
    require!(axis < shape.len(), "the shape {shape:?} has no axis {axis}");
    let (before, len, after) = (cells(&shape[..axis])?, shape[axis], cells(&shape[axis + 1..])?);
    let line = |i: usize| Vec::from_iter((0..len).map(|j| x[(i / after * len + j) * after + i % after]));
    Ok((0..before * after).map(|i| reduce(&line(i))).collect())
}

/// `reduce` of each segment of `x`, as for [`Device::sum_segments`](crate::Device::sum_segments).
///
/// # Errors
/// [`Error::InvalidInput`](crate::Error::InvalidInput) if the offsets fall, or pass the end of `x`.
pub fn over_segments<T, R>(x: &[T], offsets: &[u64], reduce: impl Fn(&[T]) -> R) -> Result<Vec<R>> {
    let segment = |ends: &[u64]| {
        require!(ends[0] <= ends[1] && ends[1] <= x.len() as u64, "{ends:?} is no segment of {} elements", x.len());
        Ok(reduce(&x[ends[0] as usize..ends[1] as usize]))
    };
    offsets.windows(2).map(segment).collect()
}
