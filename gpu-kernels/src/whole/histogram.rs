//! A histogram. Each core counts on its own, and then adds what it has.

use alloc::vec;
use core::slice;
use std::sync::{Mutex, PoisonError};

use cuda_std::__private::Operands;
use cuda_std::__private::tuning::COUNTING;
use cuda_std::__private::whole::{share, vectorised_into};

use crate::histogram::Bins;
use crate::number::Number;

/// The values whose bins are worked out together.
const BATCH: usize = 256;

/// Adds to `counts`.
///
/// # Safety
/// `x` must hold `len` elements, and `counts` one for each bin.
pub unsafe fn count<T: Number>(x: impl Operands<Item = T>, len: usize, bins: Bins, counts: *mut u64) {
    // SAFETY: the caller's condition.
    let totals = Mutex::new(unsafe { slice::from_raw_parts_mut(counts, bins.count) });
    let (task_len, lock) = (COUNTING.values_per_task, || totals.lock().unwrap_or_else(PoisonError::into_inner));
    // SAFETY: tasks are within the array.
    let count_task = |task: usize, counts: &mut [u64]| unsafe {
        for first in (task * task_len..len.min((task + 1) * task_len)).step_by(BATCH) {
            count_batch(x, first, BATCH.min(len - first), bins, counts);
        }
    };
    let (tasks, workers) = (len.div_ceil(task_len), len / task_len.max(COUNTING.fewest_values_per_bin * bins.count));
    if workers <= 1 {
        return (0..tasks).for_each(|task| count_task(task, &mut lock()));
    }
    // SAFETY: the totals have a lock.
    unsafe {
        share(tasks, workers, &|claims| {
            let mut own = vec![0; bins.count];
            claims.for_each(|task| count_task(task, &mut own));
            lock().iter_mut().zip(own).for_each(|(total, count)| *total += count);
        });
    }
}

#[inline(never)]
unsafe fn count_batch<T: Number>(x: impl Operands<Item = T>, first: usize, len: usize, bins: Bins, counts: &mut [u64]) {
    let value = core::convert::identity(
        // SAFETY: the caller's condition is that the batch is in the array.
        #[inline(always)]
        move |nth: usize| unsafe { x.get(first + nth) }.to_f64(),
    );
    if !bins.are_even() {
        return (0..len).map(value).filter(|&x| bins.holds(x)).for_each(|x| counts[bins.search(x)] += 1);
    }
    let places = &mut [0; BATCH][..len];
    vectorised_into(
        places,
        #[inline(always)]
        move |places, _| {
            for (nth, place) in places.iter_mut().enumerate() {
                let (x, bin) = (value(nth), bins.work_out(value(nth)));
                *place = if bins.holds(x) { bin } else { u32::MAX };
            }
        },
    );
    for &mut place in places {
        if let Some(count) = counts.get_mut(place as usize) {
            *count += 1;
        }
    }
}
