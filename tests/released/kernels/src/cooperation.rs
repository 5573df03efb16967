use gridstride_std::warp::{self, FULL_MASK, WARP_SIZE};
use gridstride_std::{block, kernel, shared, thread};

/// Each shuffle of the threads' numbers in groups of 16, as a value and whether its lane was in the group.
#[kernel(block = 64)]
pub unsafe fn shuffles(found: *mut [[u32; 2]; 4], wide: *mut [f64; 2]) {
    let me = thread::thread_idx_x();
    let pair = |(value, in_group): (u32, bool)| [value, u32::from(in_group)];
    unsafe {
        *found.add(me as usize) = [
            pair(warp::warp_shuffle_idx(FULL_MASK, me, 3, 16)),
            pair(warp::warp_shuffle_up(FULL_MASK, me, 2, 16)),
            pair(warp::warp_shuffle_down(FULL_MASK, me, 2, 16)),
            pair(warp::warp_shuffle_xor(FULL_MASK, me, 5, 16)),
        ];
        *wide.add(me as usize) = warp::warp_shuffle_xor(FULL_MASK, [f64::from(me), -f64::from(me)], 16, WARP_SIZE).0;
    }
}

#[kernel(block = 64)]
pub unsafe fn votes(found: *mut [u32; 9]) {
    let me = thread::thread_idx_x();
    unsafe {
        *found.add(me as usize) = [
            warp::warp_vote_ballot(FULL_MASK, me % 4 == 0),
            u32::from(warp::warp_vote_any(FULL_MASK, me == 40)),
            u32::from(warp::warp_vote_all(FULL_MASK, me != 40)),
            thread::sync_threads_count(me % 4),
            thread::sync_threads_and(me),
            thread::sync_threads_and(me + 1),
            thread::sync_threads_or(me),
            thread::sync_threads_or(0),
            if warp::lane_id() < 8 { warp::warp_vote_ballot(0xff, true) } else { 0 },
        ];
    }
}

/// The totals of the threads' numbers, and a neighbour's number. The block's last warp is short.
#[kernel(block = 48)]
pub unsafe fn totals(found: *mut [u32; 3]) {
    let (me, numbers) = (block::thread_rank(), shared![u32; 48]);
    unsafe {
        let of_warp: Option<u32> = warp::reduce(me, |a, b| a + b);
        let of_block: Option<u32> = block::reduce(me, |a, b| a + b);
        numbers.write(me as usize, me);
        warp::sync_warp(FULL_MASK);
        *found.add(me as usize) = [of_warp.unwrap_or(0), of_block.unwrap_or(0), numbers.read(me as usize ^ 1)];
    }
}
