//! Rules that take more than their nearest neighbours.

use gridstride_std::float::Real;
use gridstride_std::stencil::{Axes, Cross, Line, Square, Window};
use gridstride_std::{GpuFloat, stencil};

#[stencil]
pub fn everything(
    u: Axes<f32, 2, 3>,
    #[previous] before: f32,
    density: &Square<f32>,
    kind: &u8,
    #[position] [row, col]: [usize; 2],
    #[step] step: u64,
    table: &[f32],
    gain: f32,
) -> f32 {
    let drive = table.get((row + 3 * col + step as usize) % 9).copied().unwrap_or(0.0);
    let far = u.at(0, -3) - u.at(0, 2) + u.at(1, 3) - u.at(1, -1);
    gain * far * (density.north_west - density.south) + f32::from(*kind) * drive - before
}

#[stencil(fallback = false)]
pub fn knight(u: Window<f32, 2, 2>) -> f32 {
    0.5 * (u.at([-2, 1]) - u.at([1, -2])) + 0.25 * (u.at([2, 2]) + u.at([-1, -1]))
}

#[stencil(fallback = false)]
pub fn corners(u: Window<f64, 3, 1>, #[position] at: [usize; 3]) -> f64 {
    u.at([-1, -1, 1]) - u.at([1, 1, -1]) + 0.5 * u.at([0, 1, 1]) + (at[0] + 2 * at[1] + 3 * at[2]) as f64
}

/// Each number drifts its own way.
#[stencil(fallback = false)]
pub fn four_drifts(u: Cross<[f64; 4]>) -> [f64; 4] {
    [u.west[0], u.east[1], u.north[2], u.south[3]]
}

#[stencil(T = [f32, f64], fallback = false)]
pub fn root<T: Real>(u: Line<T>, #[step] step: u64) -> T {
    GpuFloat::sqrt(u.center - T::of(step as f64))
}

#[stencil(T = [f32, f64], fallback = false)]
pub fn quotient<T: Real>(u: Line<T>, divisor: &T) -> T {
    u.center / *divisor
}

/// Any cell that is wrong spreads, and never fades.
#[stencil]
pub fn scramble(u: Square<u16>) -> u16 {
    (u.north_west ^ u.east).wrapping_add(u.south).rotate_left(3) ^ u.south_east.wrapping_sub(u.center)
}
