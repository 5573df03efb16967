//! Sorting. docs/arrays.md states the order.

use bytemuck::Pod;
use gridstride_kernels::sort::Order;

use super::cpu_sort;
use super::sorter::{Moved, Sorter};
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{Number, Result, require};

impl Device {
    /// Sorts `x` upward. Equal elements keep their order, the two zeros are equal, and every NaN comes last.
    ///
    /// ```
    /// # let device = gridstride::Device::auto()?;
    /// let mut x = device.upload(&[3, -1, 2])?;
    /// device.sort(&mut x)?;
    /// assert_eq!(device.download(&x)?, [-1, 2, 3]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room for a copy of the data.
    pub fn sort<'a, T: Number>(&self, x: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.sort_in::<T, u8>(T::ORDER, x.into(), None)
    }

    /// [`Device::sort`], downward. Equal elements still keep their order, and NaNs still come last.
    ///
    /// # Errors
    /// As for that.
    pub fn sort_descending<'a, T: Number>(&self, x: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.sort_in::<T, u8>(descending::<T>(), x.into(), None)
    }

    /// Sorts `keys` as [`Device::sort`] does, and moves each value with its key. The values can be of any type that a
    /// buffer holds.
    ///
    /// # Errors
    /// As for that, and [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
    pub fn sort_by_key<'a, K: Number, V: Pod>(
        &self,
        keys: impl Into<ViewMut<'a, K>>,
        values: impl Into<ViewMut<'a, V>>,
    ) -> Result<()> {
        self.sort_in(K::ORDER, keys.into(), Some(values.into()))
    }

    /// [`Device::sort_by_key`], in the order of [`Device::sort_descending`].
    ///
    /// # Errors
    /// As for the first.
    pub fn sort_by_key_descending<'a, K: Number, V: Pod>(
        &self,
        keys: impl Into<ViewMut<'a, K>>,
        values: impl Into<ViewMut<'a, V>>,
    ) -> Result<()> {
        self.sort_in(descending::<K>(), keys.into(), Some(values.into()))
    }

    /// Sets `indices[i]` to the index in `x` of the element that [`Device::sort`] would put at `i`.
    ///
    /// # Errors
    /// As for [`Device::sort_by_key`].
    pub fn argsort<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        indices: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        self.argsort_in(T::ORDER, x.into(), indices.into())
    }

    /// [`Device::argsort`], in the order of [`Device::sort_descending`].
    ///
    /// # Errors
    /// As for [`Device::sort_by_key`].
    pub fn argsort_descending<'a, T: Number>(
        &self,
        x: impl Into<View<'a, T>>,
        indices: impl Into<ViewMut<'a, u64>>,
    ) -> Result<()> {
        self.argsort_in(descending::<T>(), x.into(), indices.into())
    }

    fn sort_in<K: Number, V: Pod>(&self, order: Order, keys: ViewMut<K>, values: Option<ViewMut<V>>) -> Result<()> {
        let (len, found) = (keys.len(), values.as_ref().map_or(keys.len(), |values| values.len()));
        require!(found == len, "a sort needs a value for each of its {len} keys, and there are {found}");
        let values = values.map(|values| (values.0.as_bytes(), size_of::<V>()));
        sort_bytes(self, order, (keys.0.as_bytes(), size_of::<K>()), values)
    }

    fn argsort_in<T: Number>(&self, order: Order, x: View<'_, T>, indices: ViewMut<'_, u64>) -> Result<()> {
        require!(
            x.len() == indices.len(),
            "{} elements need as many indices, and there are {}",
            x.len(),
            indices.len()
        );
        argsort_bytes(self, order, (x.as_bytes(), size_of::<T>()), indices.0.as_bytes())
    }
}

fn descending<T: Number>() -> Order {
    T::ORDER.descending(size_of::<T>())
}

/// Each array comes with the size of its elements. An even number of passes moves the data to a copy and back.
fn sort_bytes(
    device: &Device,
    order: Order,
    (keys, key_bytes): (View<'_, u8>, usize),
    values: Option<(View<'_, u8>, usize)>,
) -> Result<()> {
    device.check_owns(keys.allocation)?;
    values.iter().try_for_each(|(values, _)| device.check_owns(values.allocation))?;
    if keys.is_empty() {
        return Ok(());
    }
    if device.runs_whole() {
        return cpu_sort::sort(device, order, (keys, key_bytes), values);
    }
    let spare_keys = device.allocate::<u8>(keys.len())?;
    let spare_values = device.allocate::<u8>(values.map_or(0, |(values, _)| values.len()))?;
    let mut sorter = Sorter::new(device, order, keys, key_bytes, values.is_some())?;
    let mut keys = [keys, View::from(&spare_keys)];
    let mut values = values.map(|(values, bytes)| [(values, bytes), (View::from(&spare_values), bytes)]);
    for byte in 0..key_bytes {
        sorter.pass(byte, keys[0], Some(keys[1]), values.map(|[from, to]| Moved { from: Some(from), to }))?;
        keys.reverse();
        values.iter_mut().for_each(|values| values.reverse());
    }
    Ok(())
}

/// The last pass writes no keys, so until then `indices` is free to be one of the two arrays that the others use.
fn argsort_bytes(
    device: &Device,
    order: Order,
    (x, key_bytes): (View<'_, u8>, usize),
    indices: View<u8>,
) -> Result<()> {
    device.check_owns(x.allocation).and(device.check_owns(indices.allocation))?;
    let len = x.len() / key_bytes;
    if len == 0 {
        return Ok(());
    }
    if device.runs_whole() {
        return cpu_sort::argsort(device, order, (x, key_bytes), indices);
    }
    let index_bytes = if u32::try_from(len - 1).is_ok() { 4 } else { 8 };
    let (odd_keys, odd_indices) = (device.allocate::<u8>(x.len())?, device.allocate::<u8>(len * index_bytes)?);
    // It holds the even passes' short indices, or their keys if long indices take all of `indices`.
    let spare = device.allocate::<u8>(if index_bytes == 4 { 4 * len } else { x.len() })?;
    let even = if index_bytes == 4 { (indices.slice(..x.len())?, (&spare).into()) } else { ((&spare).into(), indices) };
    let mut sorter = Sorter::new(device, order, x, key_bytes, true)?;
    let (mut keys, mut from) = (x, None);
    for byte in 0..key_bytes - 1 {
        let (new_keys, to) = if byte % 2 == 0 { (View::from(&odd_keys), View::from(&odd_indices)) } else { even };
        sorter.pass(byte, keys, Some(new_keys), Some(Moved { from, to: (to, index_bytes) }))?;
        (keys, from) = (new_keys, Some((to, index_bytes)));
    }
    sorter.pass(key_bytes - 1, keys, None, Some(Moved { from, to: (indices, size_of::<u64>()) }))
}
