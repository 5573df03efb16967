//! Heat in a material that varies from cell to cell, with a source.

use cuda_std::stencil::Axes;
use cuda_std::{GpuFloat, stencil};

use super::Real;

/// A face conducts as its two half cells do in series, which is the harmonic mean of their conductivities. A weight is
/// `2 dt / dx²`.
///
/// Both cells of a face write its conductance and its difference alike, so that the compiler works each out once.
#[inline(always)]
fn conduct<const N: usize>(
    u: Axes<Real, N, 1>,
    resistivity: &Axes<Real, N, 1>,
    heating: Real,
    weights: [Real; 3],
) -> Real {
    let mut change = heating;
    for (axis, weight) in weights[..N].iter().enumerate() {
        let lower = weight / (resistivity.at(axis, -1) + resistivity.center);
        let upper = weight / (resistivity.center + resistivity.at(axis, 1));
        change = GpuFloat::mul_add(lower, -(u.center - u.at(axis, -1)), change);
        change = GpuFloat::mul_add(upper, u.at(axis, 1) - u.center, change);
    }
    u.center + change
}

macro_rules! rules {
    ($($name:ident $rank:literal)*) => {$(
        /// A step of conduction.
        #[stencil(fallback = false)]
        pub fn $name(
            u: Axes<Real, $rank, 1>,
            resistivity: &Axes<Real, $rank, 1>,
            source: &Real,
            weights: [Real; 3],
            dt: Real,
        ) -> Real {
            conduct(u, resistivity, dt * source, weights)
        }
    )*};
}

rules!(conduction_1d 1 conduction_2d 2 conduction_3d 3);
