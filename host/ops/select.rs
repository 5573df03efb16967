//! Keeping the elements that flags pick.

use bytemuck::Pod;
use gridstride_kernels::catalogue::UntypedKernels;
use gridstride_std::launch::{Ptr, Select};

use super::kernels::PTX;
use crate::device::Device;
use crate::launch::Packed;
use crate::memory::{View, ViewMut};
use crate::types::{Result, require};

impl Device {
    /// Copies the elements of `x` whose flags are not 0 to the start of `y`, in their order, and waits for how many
    /// they are. The rest of `y` stays as it was. The elements can be of any type that a buffer holds.
    ///
    /// For a test of your own in place of flags, write a [`#[select]`](gridstride_std::select).
    ///
    /// ```
    /// # let device = gridstride::Device::auto()?;
    /// let (x, flags) = (device.upload(&[1.5, 2.5, 3.5])?, device.upload(&[1u8, 0, 1])?);
    /// let mut y = device.zeros(3)?;
    /// let kept = device.select(&x, &flags, &mut y)?;
    /// assert_eq!(device.download(y.slice(..kept)?)?, [1.5, 3.5]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) unless the three arrays have one length.
    pub fn select<'a, T: Pod>(
        &self,
        x: impl Into<View<'a, T>>,
        flags: impl Into<View<'a, u8>>,
        y: impl Into<ViewMut<'a, T>>,
    ) -> Result<usize> {
        self.select_flagged(x.into(), flags.into(), y.into().0, None)
    }

    /// [`Device::select`], which leaves the number in the one element of `count` with no wait.
    ///
    /// # Errors
    /// As for that, and if `count` has another length.
    pub fn select_into<'a, T: Pod>(
        &self,
        x: impl Into<View<'a, T>>,
        flags: impl Into<View<'a, u8>>,
        y: impl Into<ViewMut<'a, T>>,
        count: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        self.select_flagged(x.into(), flags.into(), y.into().0, Some(count.into())).map(drop)
    }

    fn select_flagged<T: Pod>(
        &self,
        x: View<'_, T>,
        flags: View<'_, u8>,
        y: View<'_, T>,
        count: Option<ViewMut<'_, u64>>,
    ) -> Result<usize> {
        let lens = [x.len(), flags.len(), y.len()];
        require!(lens == [x.len(); 3], "a selection's elements, flags and output must have one length, not {lens:?}");
        let kernels = UntypedKernels::ALL;
        if let Some(arrays) = x.retyped().zip(y.retyped()) {
            return self.select_whole(kernels.select_words, arrays, flags, count);
        }
        if let Some(arrays) = x.retyped().zip(y.retyped()) {
            return self.select_whole(kernels.select_longs, arrays, flags, count);
        }
        let mut packed = Packed::default();
        packed.array(x, false);
        packed.pointer(flags, false);
        packed.value(size_of::<T>());
        self.load(PTX, kernels.select_bytes)?.select(packed, (x.len(), size_of::<u64>()), y, count)
    }

    fn select_whole<U: Pod>(
        &self,
        kernel: Select<(Ptr<U>, Ptr<u8>), U>,
        (x, y): (View<'_, U>, View<'_, U>),
        flags: View<'_, u8>,
        count: Option<ViewMut<'_, u64>>,
    ) -> Result<usize> {
        let packed = Packed::of::<(Ptr<U>, Ptr<u8>)>((x, flags));
        self.load(PTX, kernel)?.select(packed, (x.len(), size_of::<U>()), y, count)
    }
}
