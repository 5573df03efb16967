use core::sync::atomic::Ordering;

use cuda_std::atomic::mid::atomic_fetch_add_f64_device;
use cuda_std::kernel;

use super::{Real, stride_x};

/// Adds every element to `total` with an atomic add of its own. They all queue for one address.
///
/// # Safety
/// `total` must point to one element.
#[kernel]
#[allow(clippy::useless_conversion, reason = "`Real` is also `f32`")]
pub unsafe fn sum_atomic(x: &[Real], total: *mut f64) {
    for i in stride_x(x.len()) {
        // SAFETY: every thread uses `total` atomically.
        unsafe { atomic_fetch_add_f64_device(total, Ordering::Relaxed, f64::from(x[i])) };
    }
}
