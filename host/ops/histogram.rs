//! Counting values in bins. docs/arrays.md states where the edges are.

use std::ops::RangeInclusive;

use gridstride_kernels::histogram::Bins;
use gridstride_std::__private::tuning::{HISTOGRAM, REDUCTION};

use super::kernels::PTX;
use crate::backend::Launch;
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{Number, Result, require};

impl Device {
    /// Sets `counts` to how many elements of `x` fall in each of so many equal bins across `range`, as NumPy does.
    ///
    /// A bin holds its lower edge, and the last holds the end of the range too. NaNs and values outside are not
    /// counted.
    ///
    /// ```
    /// # let device = gridstride::Device::auto()?;
    /// let (x, mut counts) = (device.upload(&[0.0f32, 0.5, 1.0, 7.0])?, device.zeros(2)?);
    /// device.histogram(&x, 0.0..=1.0, &mut counts)?;
    /// assert_eq!(device.download(&counts)?, [1, 2]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if there are no bins, or unless the range's width is finite
    /// and above 0.
    pub fn histogram<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        range: RangeInclusive<f64>,
        counts: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        let (x, (low, high), mut counts) = (x.into(), range.into_inner(), counts.into());
        require!((high - low).is_finite(), "a histogram's range and its width must be finite, not {low:?}..={high:?}");
        require!(low < high, "a histogram's range must end above its start, and this is {low:?}..={high:?}");
        require!(!counts.is_empty(), "a histogram needs a bin, and the array of counts has 0 elements");
        self.check_owns(x.allocation)?;
        let (info, len, bins) = (self.info(), x.len(), Bins::new(low, high, counts.len()));
        let windows = counts.len().div_ceil(info.max_shared_bytes / size_of::<u32>());
        if !bins.are_even() || windows > HISTOGRAM.most_windows || len < counts.len() {
            let kernel = self.load(PTX, T::NUMBER_KERNELS.histogram_in_global)?;
            let blocks = len.div_ceil(HISTOGRAM.threads as usize).min(2 * info.multiprocessors);
            self.clear(&mut counts)?;
            // SAFETY: the length and the bins are the arrays'.
            return unsafe { kernel.launch(Launch::of_blocks(blocks, HISTOGRAM.threads), (x, len, bins, counts)) };
        }
        let (kernel, window) = (self.load(PTX, T::NUMBER_KERNELS.histogram_in_shared)?, counts.len().div_ceil(windows));
        // A block is worth its start and its window only with this many values, and its counts have 32 bits.
        let least = window.max(HISTOGRAM.threads as usize * REDUCTION.packets_in_flight * 16 / size_of::<T>());
        let blocks = len.div_ceil(least).min(info.multiprocessors).max(len.div_ceil(1 << 31));
        let launch = Launch::new([blocks as u32, windows as u32], HISTOGRAM.threads);
        self.clear(&mut counts)?;
        // SAFETY: as above, and the launch has the windows.
        unsafe { kernel.launch(launch.with_shared_bytes(4 * window), (x, len, bins, window as u32, counts)) }
    }
}
