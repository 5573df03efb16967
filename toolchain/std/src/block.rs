//! The threads of one block, working together.

use crate::grid::Stride;
use crate::warp::{self, WARP_SIZE};
use crate::{Pod, arch, shared};

/// This thread's number in its block, with x running fastest. Each 32 in a row make a warp.
#[inline(always)]
pub fn thread_rank() -> u32 {
    let ([x, y, z], [width, height, _]) = (arch::thread_idx(), arch::block_dim());
    (z * height + y) * width + x
}

/// The number of threads in a block.
#[inline(always)]
pub fn thread_count() -> u32 {
    let [x, y, z] = arch::block_dim();
    x * y * z
}

/// This thread's share of `0..len`, when one block covers all of it.
#[inline(always)]
pub fn stride(len: usize) -> impl Iterator<Item = usize> {
    Stride { next: thread_rank() as usize, step: thread_count() as usize, len }
}

/// Combines one value from each thread, in a block of any size. Only the first thread gets `Some`.
///
/// The order depends on the block's size alone, and `combine` is given each value exactly once.
///
/// # Safety
/// Every thread of the block must make this call.
#[inline(always)]
#[track_caller]
pub unsafe fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
    // SAFETY: the caller's condition.
    unsafe { reduce_with::<T, false>(value, combine) }
}

/// [`reduce`], with barriers of the `ALIGNED` kind if all threads come by one way.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn reduce_with<T: Pod, const ALIGNED: bool>(value: T, combine: impl Fn(T, T) -> T) -> Option<T> {
    /// Not generic over the operator, so that all reductions of one type share an array.
    #[inline(always)]
    fn slots<T>() -> shared::Shared<T> {
        shared![T; 32]
    }
    let per_warp = slots::<T>();
    let (rank, warps) = (thread_rank(), thread_count().div_ceil(WARP_SIZE));
    // SAFETY: all threads are here. Each warp writes its own slot, and the barriers keep the reads
    // apart from these writes and from those of a later call.
    unsafe {
        if let Some(total) = warp::reduce(value, &combine) {
            per_warp.write((rank / WARP_SIZE) as usize, total);
        }
        if ALIGNED {
            arch::aligned_barrier()
        } else {
            arch::barrier()
        }
        let total = if rank < warps { per_warp.read(rank as usize) } else { value };
        if ALIGNED {
            arch::aligned_barrier()
        } else {
            arch::barrier()
        }
        if rank < WARP_SIZE { warp::reduce_first(warps, total, &combine) } else { None }
    }
}
