use cuda_std::__private::tuning::MatmulTile;
use cuda_std::{kernel, shared};

use super::Real;
use crate::matmul::{Lanes, Product, Shape, Sizes, Unit, carried};

const LARGE: MatmulTile = MatmulTile::large::<Real>();
const SMALL: MatmulTile = MatmulTile::small::<Real>();

macro_rules! products {
    ($($name:ident: $tile:ident, packets $packet:expr;)*) => {
        $(
            /// `c = alpha * a * b + beta * c`.
            ///
            /// # Safety
            /// See [`carried::multiply`].
            #[kernel(block = products!(@sizes $tile).threads as u32, min_blocks = $tile.min_blocks)]
            #[__whole(crate::whole::multiply(Product { shape, alpha, operands: [a, b], beta, c }))]
            pub unsafe fn $name(shape: Shape, alpha: Real, a: *const Real, b: *const Real, beta: Real, c: *mut Real) {
                const SIZES: Sizes = products!(@sizes $tile);
                let product = Product { shape, alpha, operands: [a, b], beta, c };
                let shared = shared![Real; 2 * SIZES.stage_len()];
                // SAFETY: the caller's condition.
                unsafe {
                    carried::multiply::<Real, { $tile.down }, { $tile.across }, { $tile.k_step }, { $packet > 1 }>(
                        product, shared,
                    )
                }
            }
        )*

        /// Those for any GPU. Of two that are as fast, the first is taken.
        #[cfg(not(target_os = "cuda"))]
        pub const MULTIPLIERS: &[crate::catalogue::Multiplier<Real>] = &[$(crate::catalogue::Multiplier {
            kernel: $name, sizes: products!(@sizes $tile), packets: [$packet; 2], stages: 0, speed: $tile.speed,
        }),*];
    };
    (@sizes $tile:ident) => { <Lanes<{ $tile.down }, { $tile.across }, { $tile.k_step }> as Unit<Real>>::SIZES };
}

products! {
    matmul_large: LARGE, packets carried::WIDTH;
    matmul_large_unaligned: LARGE, packets 1;
    matmul_small: SMALL, packets 1;
}
