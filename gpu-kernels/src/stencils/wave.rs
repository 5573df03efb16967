//! The acoustic wave equation, by leapfrog in time and central differences in space.

use cuda_std::stencil::Axes;
use cuda_std::{GpuFloat, stencil, unroll};

use super::Real;

/// The second difference from the centre outwards, times the number that makes it whole. Whole numbers sum to exactly
/// zero, where rounded fractions would let a constant field grow.
const fn differences(radius: usize) -> [Real; 5] {
    match radius {
        1 => [-2.0, 1.0, 0.0, 0.0, 0.0],
        2 => [-30.0, 16.0, -1.0, 0.0, 0.0],
        _ => [-14350.0, 8064.0, -1008.0, 128.0, -9.0],
    }
}

/// `stiffness` is `(speed dt / dx)²` along the first axis, over that number. An aspect is `(first dx / dx)²`.
#[inline(always)]
fn leap<const N: usize, const RADIUS: usize>(
    u: Axes<Real, N, RADIUS>,
    before: Real,
    stiffness: Real,
    aspects: [Real; 3],
) -> Real {
    let (weights, mut curvature) = (const { differences(RADIUS) }, 0.0);
    unroll!(N, |axis| {
        let mut along = weights[0] * u.center;
        unroll!(RADIUS, |nth| {
            let distance = nth as isize + 1;
            along = GpuFloat::mul_add(weights[nth + 1], u.at(axis, -distance) + u.at(axis, distance), along);
        });
        curvature = if axis == 0 { along } else { GpuFloat::mul_add(aspects[axis], along, curvature) };
    });
    GpuFloat::mul_add(stiffness, curvature, GpuFloat::mul_add(2.0, u.center, -before))
}

macro_rules! rules {
    ($($name:ident $rank:literal $radius:literal)*) => {$(
        /// A step of a wave.
        #[stencil(fallback = false)]
        pub fn $name(u: Axes<Real, $rank, $radius>, #[previous] before: Real, stiffness: &Real, aspects: [Real; 3]) -> Real {
            leap(u, before, *stiffness, aspects)
        }
    )*};
}

rules! {
    wave_1d_order_2 1 1 wave_1d_order_4 1 2 wave_1d_order_8 1 4
    wave_2d_order_2 2 1 wave_2d_order_4 2 2 wave_2d_order_8 2 4
    wave_3d_order_2 3 1 wave_3d_order_4 3 2 wave_3d_order_8 3 4
}
