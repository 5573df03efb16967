//! The Gray-Scott model: two chemicals that diffuse and react. There is no `unsafe` here.

#![no_std]
#![forbid(unsafe_code)]

use gridstride_std::stencil::Cross;
use gridstride_std::{Index, map, reduce, stencil};

/// The two concentrations in a cell.
pub type Cell = [f32; 2];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rates {
    pub diffusion: [f32; 2],
    pub feed: f32,
    pub kill: f32,
}

/// Fills the field with the first chemical, but for some drops of the second.
#[map]
pub fn seed(Index([row, col]): Index<2>, cell: &mut Cell) {
    let is_drop = row % 24 < 6 && (col + row / 24 * 7) % 32 < 6;
    *cell = if is_drop { [0.5, 0.25] } else { [1.0, 0.0] };
}

#[stencil(fused_steps = 4)]
pub fn react(cell: Cross<Cell>, rates: Rates) -> Cell {
    let spread = |i: usize| {
        let around = cell.north[i] + cell.south[i] + cell.west[i] + cell.east[i];
        rates.diffusion[i] * (around - 4.0 * cell.center[i])
    };
    let [u, v] = cell.center;
    let reaction = u * v * v;
    [u + spread(0) - reaction + rates.feed * (1.0 - u), v + spread(1) + reaction - (rates.feed + rates.kill) * v]
}

/// The total and the peak of the second chemical, in one pass.
#[reduce(identity = [0.0; 2], combine = |a, b| [a[0] + b[0], a[1].max(b[1])])]
pub fn total_and_peak(cell: &Cell) -> [f64; 2] {
    [f64::from(cell[1]); 2]
}
