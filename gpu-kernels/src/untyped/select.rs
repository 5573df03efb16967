//! Selection by flags. Each kernel takes what that of a `#[select]` takes.

use cuda_std::__private::tuning::{CHAIN, SCAN, selection_tile};
use cuda_std::__private::{Extent, select};
use cuda_std::{global, kernel, select};

/// For elements of four bytes that are aligned.
#[select]
pub fn select_words(_x: &u32, flag: &u8) -> bool {
    *flag != 0
}

/// For elements of eight bytes that are aligned.
#[select]
pub fn select_longs(_x: &u64, flag: &u8) -> bool {
    *flag != 0
}

/// For elements of any number of `bytes`. It selects their indices, and copies each element at the end.
///
/// # Safety
/// As for [`select()`], with a tile for values of eight bytes.
#[kernel(block = SCAN.threads, min_blocks = CHAIN.min_blocks)]
#[__whole(
    let copy = |(place, &index): (usize, &usize)| y.add(place * bytes).copy_from_nonoverlapping(x.add(index * bytes), bytes);
    let emit = |first: usize, indices: &[usize]| (first..).zip(indices).for_each(copy);
    *count = cuda_std::__private::whole::select(extent.len, flags, |index, _, flag| (*flag != 0).then_some(index), emit)
)]
pub unsafe fn select_bytes(
    x: *const u8,
    flags: *const u8,
    bytes: usize,
    extent: Extent,
    chain: *mut u64,
    y: *mut u8,
    count: *mut u64,
) {
    let alignment = x.addr() | y.addr() | bytes;
    // SAFETY: the caller's condition. Elements are copied in pieces that divide their size and their addresses.
    unsafe {
        select::<2, { selection_tile(8) }, _, _>(
            extent.len,
            flags,
            (chain, count),
            #[inline(always)]
            |first, offset, flag| (*flag != 0).then_some((first + offset) as u64),
            #[inline(always)]
            |place, index| {
                let (from, to) = (x.add(index as usize * bytes), y.add(place * bytes));
                match alignment.trailing_zeros() {
                    4.. => copy::<16>(from, to, bytes),
                    2.. => copy::<4>(from, to, bytes),
                    _ => copy::<1>(from, to, bytes),
                }
            },
        );
    }
}

#[inline(always)]
unsafe fn copy<const N: usize>(from: *const u8, to: *mut u8, bytes: usize) {
    for piece in 0..bytes / N {
        // SAFETY: the caller's condition.
        unsafe { global::write_packet::<u8, N>(to, piece * N, global::read_packet(from, piece * N)) };
    }
}
