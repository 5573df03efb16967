use gridstride_std::stencil::Cross;
use gridstride_std::{Index, map, reduce, stencil};

#[map]
pub fn scale(factor: f32, x: &f32, y: &mut f32) {
    *y = factor * x;
}

#[map]
pub fn count_up(Index([i]): Index<1>, y: &mut u64) {
    *y = i as u64;
}

#[map]
pub fn transpose(Index([row, col]): Index<2>, from: &[f32], rows: usize, to: &mut f32) {
    *to = from[col * rows + row];
}

#[map]
pub fn label(at: Index<3>, cell: &mut [u16; 3]) {
    *cell = [at.0[0] as u16, at.0[1] as u16, at.0[2] as u16];
}

#[reduce(identity = [0.0; 2], combine = |a, b| [a[0] + b[0], a[1].max(b[1])])]
pub fn total_and_peak(x: &f32) -> [f64; 2] {
    [f64::from(*x), f64::from(x.abs())]
}

/// Halves `x` in place, and counts what is then above `limit`.
#[reduce(identity = 0, combine = u32::wrapping_add)]
pub fn halve(limit: f32, x: &mut f32) -> u32 {
    *x /= 2.0;
    u32::from(*x > limit)
}

#[reduce(identity = 0.0, combine = |a, b| a + b)]
pub fn trace(Index([row, col]): Index<2>, x: &f32) -> f32 {
    if row == col { *x } else { 0.0 }
}

/// Two coupled fields. Each neighbour has a weight of its own.
#[stencil(fused_steps = 2)]
pub fn mix(cell: Cross<[f32; 2]>, rate: f32) -> [f32; 2] {
    let Cross { center, north, south, west, east } = cell;
    [center[1] + rate * (north[0] - 0.5 * south[0]), center[0] + rate * (west[1] - 0.25 * east[1])]
}
