//! A user's own kernels.

use gridstride_std::array::Output;
use gridstride_std::stencil::Square;
use gridstride_std::{grid, kernel, map, reduce, stencil};

#[map]
pub fn blend(weight: f32, x: &f32, y: &mut f32) {
    *y = (weight * x * x + (1.0 - weight) * *y * *y).sqrt();
}

#[reduce(identity = 0.0, combine = |a, b| a + b)]
pub fn distance(x: &f32, y: &f32) -> f64 {
    f64::from(x - y) * f64::from(x - y)
}

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut Output<f32>) {
    for i in grid::stride(y.len()) {
        y[i] += a * x[i];
    }
}

/// Fisher's equation, with a Laplacian of nine points.
#[stencil]
pub fn fisher(u: Square<f32>, growth: &f32) -> f32 {
    let sides = (u.north + u.south) + (u.west + u.east);
    let corners = (u.north_west + u.north_east) + (u.south_west + u.south_east);
    u.center + 0.02 * (4.0 * sides + corners - 20.0 * u.center) + 0.01 * growth * u.center * (1.0 - u.center)
}
