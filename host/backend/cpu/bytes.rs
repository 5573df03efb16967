//! Copying and clearing, on as many cores as the size is worth.

use std::ops::Range;

use gridstride_cpu::whole::each;

use crate::driver::Transfer;

/// The least that a core takes of a long row.
const PIECE_BYTES: usize = 64 << 10;

/// Calls `work(row, bytes)` on parts that make up all the rows.
unsafe fn in_pieces(rows: usize, row_bytes: usize, work: &dyn Fn(usize, Range<usize>)) {
    let per_row = row_bytes.div_ceil(PIECE_BYTES);
    let over = |Range { mut start, end }: Range<usize>| {
        while start < end {
            let (row, first) = (start / per_row, start % per_row);
            let count = (per_row - first).min(end - start);
            work(row, first * PIECE_BYTES..row_bytes.min((first + count) * PIECE_BYTES));
            start += count;
        }
    };
    // SAFETY: the callers' parts do not overlap.
    unsafe { each(rows * per_row, &over) }
}

/// # Safety
/// Both places must hold the rows, and those must not overlap.
pub(super) unsafe fn copy(Transfer { from, to, row_bytes, rows }: Transfer) {
    // SAFETY: the caller's condition.
    unsafe {
        in_pieces(rows, row_bytes, &|row, bytes| {
            let [source, target] = [from, to].map(|place| place.address + row * place.pitch + bytes.start);
            std::ptr::copy(source as *const u8, target as *mut u8, bytes.len());
        });
    }
}

/// # Safety
/// The bytes must exist.
pub(super) unsafe fn zero(address: usize, bytes: usize) {
    // SAFETY: the caller's condition.
    unsafe {
        in_pieces(1, bytes, &|_, bytes| std::ptr::write_bytes((address + bytes.start) as *mut u8, 0, bytes.len()))
    }
}
