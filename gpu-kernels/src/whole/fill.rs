//! Filling an array with copies of some bytes.

use core::ops::Range;

use cuda_std::__private::whole::each;

/// The bytes in each copy, which is long enough to go at full speed.
const PIECE_BYTES: usize = 4096;

/// # Safety
/// `x` must hold `len` bytes.
pub unsafe fn repeat(motif: &[u8], x: *mut u8, len: usize) {
    let piece = motif.repeat(len.clamp(1, PIECE_BYTES).div_ceil(motif.len()));
    let over = |pieces: Range<usize>| {
        for start in pieces.map(|nth| nth * piece.len()) {
            // SAFETY: the bytes are in the array, and are this task's.
            unsafe { x.add(start).copy_from_nonoverlapping(piece.as_ptr(), piece.len().min(len - start)) };
        }
    };
    // SAFETY: the pieces do not overlap.
    unsafe { each(len.div_ceil(piece.len()), &over) }
}
