use cuda_std::{kernel, shared};

use super::Real;
use crate::matmul::{Product, THREADS, multiply, shared_len};

/// A thread's blocks of 4 × 4 down and across, and the step along k. The sums fill half the registers.
pub const LARGE_TILE: [usize; 3] = [2, 16 / size_of::<Real>(), 8];
/// The same for products that have too few large tiles to fill the GPU.
pub const SMALL_TILE: [usize; 3] = [1, 1, 16];

macro_rules! products {
    ($($name:ident: $tile:expr, aligned $aligned:literal, min_blocks $blocks:literal;)*) => {$(
        /// `c = alpha * a * b + beta * c`.
        ///
        /// # Safety
        /// See [`multiply`].
        #[kernel(block = THREADS as u32, min_blocks = $blocks)]
        pub unsafe fn $name([m, n, k]: [usize; 3], alpha: Real, a: *const Real, b: *const Real, beta: Real, c: *mut Real) {
            let shared = shared![Real; shared_len($tile[0], $tile[1], $tile[2])];
            let product = Product { m, n, k, alpha, a, b, beta, c };
            // SAFETY: the caller's condition.
            unsafe { multiply::<Real, { $tile[0] }, { $tile[1] }, { $tile[2] }, $aligned>(product, shared) }
        }
    )*};
}

products! {
    matmul_large: LARGE_TILE, aligned true, min_blocks 1;
    matmul_large_unaligned: LARGE_TILE, aligned false, min_blocks 1;
    matmul_small: SMALL_TILE, aligned false, min_blocks 2;
}
