//! Diagnostics of a field that is split across ranks.

use std::cmp::Ordering;

use gridstride_kernels::exact::ExactSum;
use gridstride_kernels::reducers::Stats;

use super::SlabSolver;
use super::collectives::{agree_on, all_gather};
use crate::ops::kernels::PTX;
use crate::types::{Error, Float, Result};

impl<T: Float> SlabSolver<T> {
    /// Collective: the whole field's diagnostics, with the same bits for any number of ranks.
    ///
    /// The sum is exact and rounded once. So is the sum of squares, after each square is rounded to f64.
    ///
    /// # Errors
    /// [`Error::Rank`].
    pub fn stats(&mut self) -> Result<Stats<T>> {
        let (world, device) = (&self.world, &self.device);
        let slab = agree_on(world, self.local.view_of(self.own.clone()))?;
        let own = agree_on(world, device.stats(slab))?;
        let offset = self.slab.start * self.layout.first_stride();
        let indices = all_gather(world, [own.argmin(), own.argmax()].map(|index| (offset + index.unwrap_or(0)) as u64));
        let [minima, maxima] =
            [own.min(), own.max()].map(|extreme| all_gather(world, extreme.unwrap_or_else(T::zeroed)));
        let ((least, at_least), (most, at_most)) =
            (extreme(&minima, Ordering::Less), extreme(&maxima, Ordering::Greater));
        let (min, max) = ((least, indices[at_least][0]), (most, indices[at_most][1]));

        // A power of two that all ranks agree on, which keeps the largest squares in range.
        let scale = match f64::abs(min.0.into()).max(f64::abs(max.0.into())) {
            ..1e-100 => 2f64.powi(600),
            1e100.. => 2f64.powi(-600),
            _ => 1.0,
        };
        let sums = || {
            Ok::<_, Error>([
                device.exact_sum(slab)?,
                device.load(PTX, T::KERNELS.accumulate_squares)?.run((scale, slab))?,
            ])
        };
        let [mut sum, mut squares] = [ExactSum::default(); 2];
        for part in all_gather(world, agree_on(world, sums())?) {
            sum.merge(&part[0]);
            squares.merge(&part[1]);
        }
        let rounded = |sum: ExactSum| if size_of::<T>() == 4 { sum.to_f32().into() } else { sum.to_f64() };
        let sums = [rounded(sum), rounded(squares) / scale / scale, squares.to_f64().sqrt() / scale];
        Ok(Stats::__new(self.layout.stored_len(), sums.map(T::from_f64), min, max))
    }
}

/// The extreme of the ranks' values, and the first rank that has it. As on a device, a NaN wins, and the
/// zeros differ in the value but not in its position.
fn extreme<T: Float>(values: &[T], wanted: Ordering) -> (T, usize) {
    let wide = |rank: usize| -> f64 { values[rank].into() };
    let ranks = || 0..values.len();
    let better = |best: usize, rank: usize| if wide(rank).total_cmp(&wide(best)) == wanted { rank } else { best };
    let best = ranks().find(|&rank| wide(rank).is_nan()).unwrap_or_else(|| ranks().fold(0, better));
    (values[best], ranks().find(|&rank| wide(rank) == wide(best)).unwrap_or(best))
}
