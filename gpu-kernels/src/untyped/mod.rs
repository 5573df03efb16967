//! The kernels that work on bytes, whatever their type.

mod bytes;
mod select;
mod sort;

use cuda_std::__private::Segments;
use cuda_std::{global, grid, kernel};

pub use self::bytes::*;
pub use self::select::*;
pub use self::sort::*;

/// Finds the first segment of each cell, and of the cell after the last.
///
/// # Safety
/// `offsets` must hold the job's, and `plan` must have room.
#[kernel(max_threads = 1024)]
#[__seldom_run]
pub unsafe fn plan_segments(job: Segments, offsets: *const u64, plan: *mut u64) {
    for cell in grid::stride(job.cells() + 1) {
        // SAFETY: the caller's condition.
        unsafe { global::write(plan, cell, job.search(offsets, cell) as u64) };
    }
}
