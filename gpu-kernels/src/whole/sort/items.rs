//! Some keys, each with a value.
//!
//! Every `unsafe` function of the sort asks the same: that the arrays exist, that no other task is using them, and
//! that the items and their spare room have one length and do not overlap.

use core::ops::Range;
use core::slice;

use cuda_std::__private::whole::vectorised;

use crate::sort::{Key, Order};

#[derive(Clone, Copy)]
pub(super) struct Items<K, const BYTES: usize> {
    pub keys: *mut K,
    pub values: *mut [u8; BYTES],
    pub len: usize,
    pub order: Order,
}

/// The ranks that some keys span.
#[derive(Clone, Copy)]
pub(super) struct Extremes {
    pub lowest: u64,
    pub highest: u64,
}

impl Extremes {
    /// How many bits tell the keys apart, once the lowest is taken from each.
    pub fn bits(self) -> u32 {
        u64::BITS - (self.highest - self.lowest).leading_zeros()
    }
}

impl<K: Key, const BYTES: usize> Items<K, BYTES> {
    #[inline(always)]
    pub fn part(self, Range { start, end }: Range<usize>) -> Self {
        Self { keys: self.keys.wrapping_add(start), values: self.values.wrapping_add(start), len: end - start, ..self }
    }

    #[inline(always)]
    pub unsafe fn keys<'a>(self) -> &'a [K] {
        // SAFETY: the module's condition.
        unsafe { slice::from_raw_parts(self.keys, self.len) }
    }

    #[inline(always)]
    pub fn rank(self, key: K) -> u64 {
        key.rank(self.order, self.order.is_of_floats()).into()
    }

    pub unsafe fn extremes(self) -> Extremes {
        vectorised(
            #[inline(always)]
            move || {
                // SAFETY: the module's condition.
                let keys = unsafe { self.keys() };
                let (mut lowest, mut highest) = (K::HIGHEST, K::zeroed());
                for key in keys {
                    let rank = key.rank(self.order, self.order.is_of_floats());
                    (lowest, highest) = (lowest.min(rank), highest.max(rank));
                }
                Extremes { lowest: lowest.into(), highest: highest.into() }
            },
        )
    }

    pub unsafe fn copy_to(self, to: Self) {
        // SAFETY: the module's condition.
        unsafe {
            to.keys.copy_from_nonoverlapping(self.keys, self.len);
            to.values.copy_from_nonoverlapping(self.values, self.len);
        }
    }

    /// Moves each item, in order, to the place in `to` that its rank is given.
    #[inline(always)]
    pub unsafe fn scatter(self, to: Self, mut place_for: impl FnMut(u64) -> usize) {
        // SAFETY: the module's condition, and the caller's places are within `to`.
        unsafe {
            for (index, &key) in self.keys().iter().enumerate() {
                let place = place_for(self.rank(key));
                *to.keys.add(place) = key;
                *to.values.add(place) = *self.values.add(index);
            }
        }
    }

    pub unsafe fn sort_by_insertion(self) {
        // SAFETY: the module's condition.
        unsafe {
            for mut place in 1..self.len {
                let (key, value) = (*self.keys.add(place), *self.values.add(place));
                while place > 0 && self.rank(*self.keys.add(place - 1)) > self.rank(key) {
                    *self.keys.add(place) = *self.keys.add(place - 1);
                    *self.values.add(place) = *self.values.add(place - 1);
                    place -= 1;
                }
                (*self.keys.add(place), *self.values.add(place)) = (key, value);
            }
        }
    }
}
