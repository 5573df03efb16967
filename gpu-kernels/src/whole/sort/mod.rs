//! A stable radix sort that suits a cache.
//!
//! The keys are dealt by their highest bits into buckets that fit a core's cache. Each bucket is then sorted there by
//! enough further bits to tell nearly all its keys apart, and any that still tie are sorted in the same way.

mod deal;
mod in_cache;
mod items;

use core::ops::Range;
use core::ptr;

use cuda_std::__private::whole::{cores, each};

use self::items::Items;
use crate::sort::{Key, Order};

/// One sort. Each pair is an array, and a spare one of the same size.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Sort {
    pub order: Order,
    pub len: usize,
    pub keys: [*mut u8; 2],
    pub key_bytes: usize,
    pub values: [*mut u8; 2],
    /// 0, 4 or 8.
    pub value_bytes: usize,
    /// The values are first set to the keys' indices, as `u64`s.
    pub is_numbered: bool,
}

impl Sort {
    /// # Safety
    /// The arrays must have the sizes that it gives, and must not overlap.
    pub unsafe fn run(self) {
        // SAFETY: the caller's condition.
        unsafe {
            if self.is_numbered {
                each(self.len, &|range| range.for_each(|i| self.values[0].cast::<u64>().add(i).write(i as u64)));
            }
            match self.key_bytes {
                2 => self.with_keys::<u16>(),
                4 => self.with_keys::<u32>(),
                _ => self.with_keys::<u64>(),
            }
        }
    }

    unsafe fn with_keys<K: Key>(self) {
        // SAFETY: as for `run`.
        unsafe {
            match self.value_bytes {
                0 => self.with_values::<K, 0>(),
                4 => self.with_values::<K, 4>(),
                _ => self.with_values::<K, 8>(),
            }
        }
    }

    unsafe fn with_values<K: Key, const BYTES: usize>(self) {
        let items = |nth: usize| Items::<K, BYTES> {
            keys: self.keys[nth].cast(),
            values: if BYTES == 0 { ptr::dangling_mut() } else { self.values[nth].cast() },
            len: self.len,
            order: self.order,
        };
        // SAFETY: as for `run`.
        unsafe { deal::sort(items(0), items(1), true, cores()) }
    }
}

/// Sets element `i` of `to` to element `indices[i]` of `from`.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Gather {
    pub len: usize,
    pub bytes: usize,
    pub indices: *const u64,
    pub from: *const u8,
    pub to: *mut u8,
}

impl Gather {
    /// # Safety
    /// The arrays must hold `len` elements and not overlap, and each index must be below `len`.
    pub unsafe fn run(self) {
        let Self { len, bytes, indices, from, to } = self;
        // SAFETY: the caller's condition.
        unsafe {
            let copy =
                |i| to.add(i * bytes).copy_from_nonoverlapping(from.add(*indices.add(i) as usize * bytes), bytes);
            each(len, &|range: Range<usize>| range.for_each(copy));
        }
    }
}
