//! A warp runs one instruction at a time, so lanes that branch apart take turns.

use cuda_std::{GpuFloat, grid, kernel};

/// Iterates one of two maps, chosen by bit `bit` of the element's index: bit 0 parts neighbouring
/// threads, and bit 5 neighbouring warps. The arms are loops, which cannot become a select.
///
/// # Safety
/// `y` must hold as many elements as `x`.
#[kernel]
pub unsafe fn branch_on_bit(x: &[f32], y: *mut f32, bit: u32, rounds: u32) {
    for i in grid::stride(x.len()) {
        let mut value = x[i];
        if i >> bit & 1 == 0 {
            (0..rounds).for_each(|_| value = GpuFloat::mul_add(value, value, -0.75));
        } else {
            (0..rounds).for_each(|_| value = GpuFloat::mul_add(value, -value, 0.875));
        }
        // SAFETY: `i` is in bounds, and this thread's alone.
        unsafe { *y.add(i) = value };
    }
}
