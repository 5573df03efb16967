//! An index that wraps turns an LLVM pass off for its whole crate. So this kernel stands alone, and the others are
//! tested with that pass on, as most users' are.

#![no_std]

use gridstride_std::map;

/// Reads around the middle of a table of 300, at offsets that LLVM took to be next to each other.
#[map]
pub fn wrapping_offsets(table: &[u32], i: &i8, found: &mut [u32; 4]) {
    let (middle, is_odd) = (table[..300].as_ptr().wrapping_add(150), table[0] < (*i & 1) as u32);
    let offsets = [(*i).into(), i.wrapping_add(1).into(), -isize::from(is_odd), -isize::from(!is_odd)];
    *found = offsets.map(|offset| unsafe { *middle.offset(offset) });
}
