//! Constant memory serves one address to a whole warp at a time.

use cuda_std::{GpuFloat, constant, global, grid, kernel};

/// The weights in the filter.
pub const TAPS: usize = 64;

constant! {
    /// The filter's weights.
    pub static WEIGHTS: [f32; TAPS];
}

/// Filters `x`. With a `skew` of 0 a warp's lanes all want the same weight; with 1, each another.
#[inline(always)]
unsafe fn filter(x: &[f32], y: *mut f32, skew: usize, weight: impl Fn(usize) -> f32) {
    for i in grid::stride((x.len() + 1).saturating_sub(TAPS)) {
        let (window, mut sum) = (&x[i..i + TAPS], 0.0);
        let first = (i * skew) as u32;
        for (tap, &cell) in window.iter().enumerate() {
            sum = GpuFloat::mul_add(weight(first.wrapping_add(tap as u32) as usize % TAPS), cell, sum);
        }
        // SAFETY: `i` is in bounds, and this thread's alone.
        unsafe { global::write(y, i, sum) };
    }
}

/// Takes the weights from constant memory.
///
/// # Safety
/// `y` must hold `x.len() + 1 - TAPS` elements.
#[kernel]
pub unsafe fn filter_constant(x: &[f32], y: *mut f32, skewed: bool) {
    // SAFETY: the caller's condition. Each call is compiled for its own skew.
    unsafe {
        match skewed {
            true => filter(x, y, 1, |tap| WEIGHTS.get(tap)),
            false => filter(x, y, 0, |tap| WEIGHTS.get(tap)),
        }
    }
}

/// Takes the weights from global memory.
///
/// # Safety
/// As for [`filter_constant`].
#[kernel]
pub unsafe fn filter_global(x: &[f32], y: *mut f32, skewed: bool, weights: &[f32; TAPS]) {
    // SAFETY: the caller's condition. Each call is compiled for its own skew.
    unsafe {
        match skewed {
            true => filter(x, y, 1, |tap| weights[tap]),
            false => filter(x, y, 0, |tap| weights[tap]),
        }
    }
}
