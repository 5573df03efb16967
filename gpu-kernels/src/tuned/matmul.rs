use cuda_std::__private::tuning::MatmulTile;
use cuda_std::{kernel, shared};

use super::Real;
use crate::matmul::{Product, THREADS, multiply, shared_len};

const LARGE: MatmulTile = MatmulTile::large::<Real>();

macro_rules! products {
    ($($name:ident: $tile:expr, aligned $aligned:literal;)*) => {$(
        /// `c = alpha * a * b + beta * c`.
        ///
        /// # Safety
        /// See [`multiply`].
        #[kernel(block = THREADS as u32, min_blocks = $tile.min_blocks)]
        #[__whole(crate::whole::multiply(Product { m, n, k, alpha, a, b, beta, c }))]
        pub unsafe fn $name([m, n, k]: [usize; 3], alpha: Real, a: *const Real, b: *const Real, beta: Real, c: *mut Real) {
            let shared = shared![Real; shared_len($tile.down, $tile.across, $tile.k_step)];
            let product = Product { m, n, k, alpha, a, b, beta, c };
            // SAFETY: the caller's condition.
            unsafe { multiply::<Real, { $tile.down }, { $tile.across }, { $tile.k_step }, $aligned>(product, shared) }
        }
    )*};
}

products! {
    matmul_large: LARGE, aligned true;
    matmul_large_unaligned: LARGE, aligned false;
    matmul_small: MatmulTile::SMALL, aligned false;
}
