//! The running sum. Signed integers use the kernel of the unsigned ones.

use cuda_std::__private::tuning::{CHAIN, SCAN};
use cuda_std::__private::{Extent, scan};
use cuda_std::{global, kernel};

use super::Element;
use crate::reducers::RunningSum;

const BYTES: usize = size_of::<Element>();
const PACKET: usize = global::packet_len(&[BYTES]);

/// It takes what the kernel of a `#[scan]` takes.
///
/// # Safety
/// As for [`scan`].
#[kernel(block = SCAN.threads, min_blocks = CHAIN.min_blocks)]
#[__whole(cuda_std::__private::whole::scan(extent.len, x, (is_exclusive == 1, y), RunningSum, |_, _, x| *x))]
pub unsafe fn cumsum(x: *const Element, extent: Extent, chain: *mut u64, y: *mut Element, is_exclusive: u32) {
    // SAFETY: the caller's condition.
    unsafe {
        scan::<PACKET, { SCAN.run(BYTES) }, { SCAN.slots(BYTES, PACKET) }, _, _, _>(
            extent.len,
            x,
            (chain, is_exclusive == 1, y),
            &RunningSum,
            #[inline(always)]
            |_, _, x| *x,
        );
    }
}
