use cuda_std::{kernel, shared_array, thread};

use super::{Real, stride_x};

/// Writes each block's share of the sum to `partials`. Its threads add their own sums pairwise in
/// shared memory, so a block of n threads takes log₂ n rounds.
///
/// # Safety
/// `partials` must hold an element for each block.
#[kernel]
#[allow(clippy::useless_conversion, reason = "`Real` is also `f32`")]
pub unsafe fn sum_tree(x: &[Real], partials: *mut f64) {
    let sums = shared_array![f64; 1024];
    let me = thread::thread_idx_x() as usize;
    let mut live = thread::block_dim_x() as usize;
    // SAFETY: within a round, the half that is written is not the half that other threads read,
    // and a barrier ends each round.
    unsafe {
        *sums.add(me) = stride_x(x.len()).fold(0.0, |sum, i| sum + f64::from(x[i]));
        thread::sync_threads();
        while live > 1 {
            let half = live.div_ceil(2);
            if me + half < live {
                *sums.add(me) += *sums.add(me + half);
            }
            live = half;
            thread::sync_threads();
        }
        if me == 0 {
            *partials.add(thread::block_idx_x() as usize) = *sums;
        }
    }
}
