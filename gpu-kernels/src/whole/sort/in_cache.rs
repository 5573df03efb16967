//! Sorts keys that fit a core's cache, by two digits, the lower first.

use alloc::vec;

use cuda_std::__private::tuning::RADIX;

use super::items::Items;
use crate::sort::Key;

/// The result `stays` in `items`, or else ends in `spare`.
pub(super) unsafe fn sort<K: Key, const BYTES: usize>(items: Items<K, BYTES>, spare: Items<K, BYTES>, stays: bool) {
    // SAFETY: the condition in `items`.
    unsafe {
        if items.len <= RADIX.most_by_insertion {
            items.sort_by_insertion();
        } else {
            by_digits(items, spare);
        }
        if !stays {
            items.copy_to(spare);
        }
    }
}

unsafe fn by_digits<K: Key, const BYTES: usize>(items: Items<K, BYTES>, spare: Items<K, BYTES>) {
    // SAFETY: the condition in `items`. A digit is below the length of its counts.
    unsafe {
        let extremes = items.extremes();
        let width = extremes.bits().min(items.len.ilog2() + RADIX.spare_bits).div_ceil(2).min(RADIX.most_digit_bits);
        if width == 0 {
            return;
        }
        let (shift, mask) = (extremes.bits().saturating_sub(2 * width), (1 << width) - 1);
        let prefix = move |rank: u64| ((rank - extremes.lowest) >> shift) as usize;
        let mut counts = vec![0u32; 2 << width];
        let (low, high) = counts.split_at_mut(1 << width);
        for &key in items.keys() {
            let prefix = prefix(items.rank(key));
            *low.get_unchecked_mut(prefix & mask) += 1;
            *high.get_unchecked_mut(prefix >> width) += 1;
        }
        for (from, to, places, shift) in [(items, spare, low, shift), (spare, items, high, shift + width)] {
            places.iter_mut().fold(0, |start, count| start + core::mem::replace(count, start));
            from.scatter(to, |rank| {
                let place = places.get_unchecked_mut(((rank - extremes.lowest) >> shift) as usize & mask);
                core::mem::replace(place, *place + 1) as usize
            });
        }
        // Keys that tie in both digits are now together. Only those that are out of order need more.
        let (rank_at, mut index) = (|index: usize| items.rank(*items.keys.add(index)), 1);
        while shift > 0 && index < items.len {
            if rank_at(index) < rank_at(index - 1) {
                let differs = |other: &usize| prefix(rank_at(*other)) != prefix(rank_at(index));
                let start = (0..index).rfind(differs).map_or(0, |before| before + 1);
                let end = (index..items.len).find(differs).unwrap_or(items.len);
                sort(items.part(start..end), spare.part(start..end), true);
                index = end;
            }
            index += 1;
        }
    }
}
