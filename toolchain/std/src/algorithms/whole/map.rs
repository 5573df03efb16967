//! A map, row by row.

use core::ops::Range;

use crate::Index;
use crate::algorithms::{Extent, Operands};
use crate::arch::whole::{each, vectorised};

/// Calls `change(index, item)` for each index of the extent.
///
/// # Safety
/// The arrays must hold the extent's elements, and those that are updated must overlap no other.
pub unsafe fn map<const N: usize, O: Operands>(
    extent: Extent,
    operands: O,
    change: impl Fn(Index<N>, &mut O::Item) + Copy,
) {
    let over = |Range { start: mut first, end }: Range<usize>| {
        vectorised(
            #[inline(always)]
            move || {
                let Index(mut index) = extent.index::<N>(first, 0);
                while first < end {
                    let (col, count) = (index[N - 1], (extent.sizes[N - 1] - index[N - 1]).min(end - first));
                    for offset in 0..count {
                        index[N - 1] = col + offset;
                        // SAFETY: the item is in this task's range.
                        unsafe {
                            let mut item = operands.get(first + offset);
                            change(Index(index), &mut item);
                            operands.set(first + offset, item);
                        }
                    }
                    first += count;
                    index = extent.following(index);
                }
            },
        );
    };
    // SAFETY: the ranges do not overlap.
    unsafe { each(extent.len, &over) }
}
