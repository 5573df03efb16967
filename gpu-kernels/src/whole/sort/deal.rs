//! Deals keys into buckets of about one size, by their highest bits.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use cuda_std::__private::tuning::RADIX;
use cuda_std::__private::whole::share;

use super::in_cache;
use super::items::{Extremes, Items};
use crate::sort::Key;

/// Sorts `items` on up to `cores`. The result `stays` there, or else ends in `spare`.
pub(super) unsafe fn sort<K: Key, const BYTES: usize>(
    items: Items<K, BYTES>,
    spare: Items<K, BYTES>,
    stays: bool,
    cores: usize,
) {
    let (len, fitting) = (items.len, RADIX.bucket_bytes / (size_of::<K>() + BYTES));
    // SAFETY: the condition in `items`. Parts and buckets do not overlap.
    unsafe {
        if len <= 2 * fitting {
            return in_cache::sort(items, spare, stays);
        }
        // A part's counts have 32 bits.
        let workers = cores.min(len / fitting);
        let count = workers.max(len.div_ceil(1 << 31));
        let parts = Vec::from_iter((0..count).map(|nth| nth * len / count..(nth + 1) * len / count));

        let mut spans = vec![Extremes { lowest: 0, highest: 0 }; count];
        for_each(&mut spans, workers, &|nth, span| *span = items.part(parts[nth].clone()).extremes());
        let widen =
            |a: Extremes, b: &Extremes| Extremes { lowest: a.lowest.min(b.lowest), highest: a.highest.max(b.highest) };
        let extremes = spans.iter().fold(spans[0], widen);
        if extremes.bits() == 0 {
            return if !stays {
                items.copy_to(spare)
            };
        }

        let prefix_bits = RADIX.prefix_bits[usize::from(items.order.is_of_floats())].min(len.ilog2() - 4);
        let shift = extremes.bits().saturating_sub(prefix_bits);
        let prefix = move |rank: u64| ((rank - extremes.lowest) >> shift) as usize;
        let mut counts = vec![Vec::<u32>::new(); count];
        for_each(&mut counts, workers, &|nth, counts| {
            let (part, prefix) = (items.part(parts[nth].clone()), prefix);
            counts.resize(prefix(extremes.highest) + 1, 0);
            let counts = counts.as_mut_slice();
            part.keys().iter().for_each(|&key| *counts.get_unchecked_mut(prefix(part.rank(key))) += 1);
        });

        let Plan { bucket_of, buckets, mut places } = Plan::new(&counts, fitting.max(len / RADIX.most_buckets));
        for_each(&mut places, workers, &|nth, places| {
            let (prefix, bucket_of, places) = (prefix, bucket_of.as_slice(), places.as_mut_slice());
            items.part(parts[nth].clone()).scatter(spare, |rank| {
                let place = places.get_unchecked_mut(usize::from(*bucket_of.get_unchecked(prefix(rank))));
                core::mem::replace(place, *place + 1)
            });
        });

        let sort_bucket =
            |at: &Range<usize>, cores| sort(spare.part(at.clone()), items.part(at.clone()), !stays, cores);
        // One core would hold the others up with a bucket this large.
        let (large, mut small): (Vec<_>, _) =
            buckets.into_iter().partition(|bucket| bucket.len() > len / (2 * workers));
        large.iter().for_each(|bucket| sort_bucket(bucket, cores));
        for_each(&mut small, workers, &|_, bucket| sort_bucket(bucket, 1));
    }
}

/// Where the keys go.
struct Plan {
    /// For each prefix.
    bucket_of: Vec<u16>,
    buckets: Vec<Range<usize>>,
    /// Where each part's first key of each bucket goes.
    places: Vec<Vec<usize>>,
}

impl Plan {
    /// A bucket takes neighbouring prefixes up to `most` keys, or one prefix that has more.
    fn new(counts: &[Vec<u32>], most: usize) -> Self {
        let mut totals = vec![0; counts[0].len()];
        for counts in counts {
            totals.iter_mut().zip(counts).for_each(|(total, &count)| *total += count as usize);
        }
        let (mut bucket_of, mut buckets, mut open) = (Vec::with_capacity(totals.len()), Vec::new(), 0..0);
        let mut first_prefixes = vec![0];
        for total in totals {
            if total > 0 && !open.is_empty() && open.len() + total > most {
                buckets.push(open.clone());
                first_prefixes.push(bucket_of.len());
                open.start = open.end;
            }
            bucket_of.push(buckets.len() as u16);
            open.end += total;
        }
        buckets.push(open);
        first_prefixes.push(bucket_of.len());
        let mut next: Vec<usize> = buckets.iter().map(|bucket| bucket.start).collect();
        let places = counts.iter().map(|counts| {
            let places = next.clone();
            for (place, ends) in next.iter_mut().zip(first_prefixes.windows(2)) {
                *place += counts[ends[0]..ends[1]].iter().sum::<u32>() as usize;
            }
            places
        });
        Self { places: places.collect(), bucket_of, buckets }
    }
}

/// Calls `work` on each slot, with its number.
unsafe fn for_each<T>(slots: &mut [T], workers: usize, work: &dyn Fn(usize, &mut T)) {
    let first = slots.as_mut_ptr();
    // SAFETY: each slot is one task's.
    unsafe { share(slots.len(), workers, &|claims| claims.for_each(|nth| work(nth, &mut *first.add(nth)))) }
}
