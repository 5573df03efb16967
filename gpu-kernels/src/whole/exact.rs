//! The exact sum, which no order changes.

use core::ops::Range;
use std::sync::{Mutex, PoisonError};

use cuda_std::__private::whole::each;

use crate::exact::ExactSum;

/// Sums `term` of each element.
///
/// # Safety
/// `x` must hold `len` elements.
pub unsafe fn sum_exactly<T: Copy>(x: *const T, len: usize, term: impl Fn(T) -> f64) -> ExactSum {
    let total = Mutex::new(ExactSum::default());
    let over = |range: Range<usize>| {
        // SAFETY: the caller's condition.
        for values in unsafe { core::slice::from_raw_parts(x.add(range.start), range.len()) }.chunks(1 << 30) {
            let mut part = ExactSum::default();
            values.iter().for_each(|&value| part.add_without_carries(term(value)));
            total.lock().unwrap_or_else(PoisonError::into_inner).merge(&part);
        }
    };
    // SAFETY: the total has a lock.
    unsafe { each(len, &over) };
    total.into_inner().unwrap_or_else(PoisonError::into_inner)
}
