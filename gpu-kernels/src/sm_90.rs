//! The kernels for Hopper, whose module is compiled for that architecture.
//!
//! Each has the blocks that share a multiprocessor, and the TFLOP/s that it was measured at, by which the host chooses.

use cuda_std::kernel;

use crate::matmul::{Lanes, Product, Shape, TensorCores, Unit, staged};

macro_rules! products {
    ($list:ident: $real:ty {
        $($name:ident: $unit:ty, packets [$a:literal, $b:literal], blocks $blocks:literal, speed $speed:literal;)*
    }) => {
        $(
            /// `c = alpha * a * b + beta * c`.
            ///
            /// # Safety
            /// See [`staged::multiply`].
            #[kernel(block = <$unit as Unit<$real>>::SIZES.threads as u32, min_blocks = $blocks)]
            #[__seldom_run]
            pub unsafe fn $name(
                shape: Shape, alpha: $real, a: *const $real, b: *const $real, beta: $real, c: *mut $real,
            ) {
                // SAFETY: the caller's condition.
                unsafe { staged::multiply::<$real, $unit, $a, $b>(Product { shape, alpha, operands: [a, b], beta, c }) }
            }
        )*

        /// The products of one type.
        #[cfg(not(target_os = "cuda"))]
        pub const $list: &[crate::catalogue::Multiplier<$real>] = &[$(crate::catalogue::Multiplier {
            kernel: $name,
            sizes: <$unit as Unit<$real>>::SIZES,
            packets: [$a, $b],
            stages: cuda_std::__private::tuning::MATMUL.stages,
            speed: $speed,
        }),*];
    };
}

products!(OF_F32: f32 {
    matmul_staged: Lanes<2, 4, 8>, packets [1, 4], blocks 1, speed 52;
    matmul_staged_singly: Lanes<2, 4, 8>, packets [1, 1], blocks 1, speed 50;
    matmul_staged_small: Lanes<2, 1, 8>, packets [1, 1], blocks 3, speed 41;
});

// Packets would land in several of a tile's squares, and are slower than single elements.
products!(OF_F64: f64 {
    matmul_tensor: TensorCores<4, 4>, packets [1, 1], blocks 1, speed 55;
    matmul_tensor_small: TensorCores<2, 2>, packets [1, 1], blocks 3, speed 43;
});
