//! Conduction and an eighth-order wave, with the built-in stencils' arithmetic.

use gridstride_std::stencil::{Axes, Cross};
use gridstride_std::{GpuFloat, stencil};

/// Both cells of a face write its difference alike, so that the compiler works it out once.
#[stencil(fallback = false)]
pub fn conduction(u: Cross<f32>, resistivity: &Cross<f32>, source: &f32, dt: f32) -> f32 {
    let conductance = |other: f32| 2.0 * dt / (resistivity.center + other);
    let change = GpuFloat::mul_add(conductance(resistivity.north), -(u.center - u.north), dt * source);
    let change = GpuFloat::mul_add(conductance(resistivity.south), u.south - u.center, change);
    let change = GpuFloat::mul_add(conductance(resistivity.west), -(u.center - u.west), change);
    u.center + GpuFloat::mul_add(conductance(resistivity.east), u.east - u.center, change)
}

/// The weights are 5,040 times too large, and `stiffness` as much too small.
#[stencil(fallback = false)]
pub fn acoustic(u: Axes<f32, 2, 4>, #[previous] before: f32, stiffness: &f32) -> f32 {
    let along = |axis: usize| {
        let add =
            |sum: f32, far: isize, weight: f32| GpuFloat::mul_add(weight, u.at(axis, -far) + u.at(axis, far), sum);
        add(add(add(add(-14350.0 * u.center, 1, 8064.0), 2, -1008.0), 3, 128.0), 4, -9.0)
    };
    GpuFloat::mul_add(*stiffness, along(0) + along(1), GpuFloat::mul_add(2.0, u.center, -before))
}
