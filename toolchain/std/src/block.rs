//! The threads of one block, working together.

use crate::grid::Stride;
use crate::shared::Shared;
use crate::warp::{self, Prefix, WARP_SIZE};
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
    Stride::new(thread_rank() as usize, thread_count() as usize, len)
}

/// A slot for each warp. It is not generic over the operator, so that all uses of one type share an array.
#[inline(always)]
fn slots<T>() -> Shared<T> {
    shared![T; 32]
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
    unsafe {
        reduce_with::<T, false>(
            value,
            #[inline(always)]
            |count, value| warp::reduce_first(count, value, &combine),
        )
    }
}

/// [`reduce`], with barriers of the `ALIGNED` kind if all threads come by one way. `reduce_first` is like the warp's.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn reduce_with<T: Pod, const ALIGNED: bool>(
    value: T,
    reduce_first: impl Fn(u32, T) -> Option<T>,
) -> Option<T> {
    let per_warp = slots::<T>();
    let (rank, warps) = (thread_rank(), thread_count().div_ceil(WARP_SIZE));
    // SAFETY: all threads are here. Each warp writes its own slot, and the barriers keep the reads
    // apart from these writes and from those of a later call.
    unsafe {
        if let Some(total) = reduce_first(warp::lane_count(), value) {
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
        if rank < WARP_SIZE { reduce_first(warps, total) } else { None }
    }
}

/// [`reduce`], with the same bits, whose result every thread gets.
///
/// # Safety
/// Every thread of the block must make this call.
#[inline(always)]
#[track_caller]
pub unsafe fn all_reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let result = shared![T; 1];
    // SAFETY: all threads are here. The barriers of a later call come between these reads and its write.
    unsafe {
        if let Some(total) = reduce(value, combine) {
            result.write(0, total);
        }
        arch::barrier();
        result.read(0)
    }
}

/// Combines each thread's value with those of the threads before it, in a block of any size.
///
/// `combine` gets the earlier values first, so it need not be commutative. A sum of non-negative floats never falls.
///
/// # Safety
/// Every thread of the block must make this call.
#[inline(always)]
#[track_caller]
pub unsafe fn scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> Prefix<T> {
    let per_warp = slots::<T>();
    let (own, warps) = (thread_rank() / WARP_SIZE, thread_count().div_ceil(WARP_SIZE));
    // SAFETY: as in `reduce_with`.
    unsafe {
        let within = warp::scan(value, &combine);
        if warp::lane_id() == 0 {
            per_warp.write(own as usize, within.total);
        }
        arch::barrier();
        let mut total = per_warp.read(0);
        let mut carry = total;
        for warp in 1..warps {
            if warp == own {
                carry = total;
            }
            total = combine(total, per_warp.read(warp as usize));
        }
        arch::barrier();
        if own == 0 {
            return Prefix { total, ..within };
        }
        let exclusive = Some(within.exclusive.map_or(carry, |lanes| combine(carry, lanes)));
        Prefix { exclusive, inclusive: combine(carry, within.inclusive), total }
    }
}

/// Sorts the first `len` elements of a shared array, for any `len` and a block of any size.
///
/// It waits for the block before and after. It is not stable, but equal elements end in the same order on every device.
///
/// # Safety
/// Every thread of the block must make this call, with the same arguments. Those elements must have been written.
#[inline(always)]
#[track_caller]
pub unsafe fn sort<T: Pod>(array: Shared<T>, len: usize, is_less: impl Fn(&T, &T) -> bool) {
    // A bitonic network whose comparisons all point one way, so those past the end can be left out.
    let (len, mut run) = (len as u32, 1);
    arch::barrier();
    while run < len {
        // Two sorted runs are first compared from the outside in.
        let (mut distance, mut flipped_bits) = (run, 2 * run - 1);
        while distance > 0 {
            for pair in stride(len.next_power_of_two() as usize / 2) {
                let low = 2 * pair as u32 - (pair as u32 & (distance - 1));
                let high = low ^ flipped_bits;
                if high < len {
                    // SAFETY: between two barriers, each element is in one thread's pair.
                    unsafe {
                        let (first, second) = (array.read(low as usize), array.read(high as usize));
                        if is_less(&second, &first) {
                            array.write(low as usize, second);
                            array.write(high as usize, first);
                        }
                    }
                }
            }
            arch::barrier();
            distance /= 2;
            flipped_bits = distance;
        }
        run *= 2;
    }
}
