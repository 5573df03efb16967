//! Fused steps in 1D: a warp loads a stretch of the line, and steps it in registers.
//!
//! Each step spoils one more cell at each end of the stretch, so stretches overlap by a halo.

use super::memory::{Columns, rows_are_aligned};
use super::neighbours::Neighbours;
use super::pass::{Ends, Pass};
use super::patch::{Edges, Patch, advance};
use super::tiling::Tiling;
use crate::{grid, warp};

#[inline(always)]
pub(super) unsafe fn run<N: Neighbours, const W: usize, const INSULATED: bool>(
    input: *const N::Cell,
    output: *mut N::Cell,
    pass: &Pass,
    tiling: &Tiling,
    rule: &impl Fn(N) -> N::Cell,
) {
    let aligned = rows_are_aligned::<_, W>(input, output, pass);
    let tile = tiling.tile(pass, grid::block_rank() as u32);
    let col = tile.col + (warp::lane_id() as usize * W) as isize;
    let columns = Columns::<W>::new(col, pass.cols, aligned);
    let edges = Edges::new::<N, W, 1>([Ends::NONE, Ends::NONE, pass.ends(col, pass.cols)], INSULATED);
    let mut patch = Patch::<N::Cell, W, 1>::zeroed();
    // SAFETY: the caller's condition. The whole warp takes the same branch, and each column has
    // one owner.
    unsafe {
        patch.cells[0] = columns.load(input, columns.first, pass.cols);
        patch = match tile.is_inside {
            true => take_steps(patch, pass.steps, None, rule),
            false => take_steps(patch, pass.steps, Some(edges), rule),
        };
        columns.store_if(tile.own_cols.contains(&col), output, columns.first, patch.cells[0]);
    }
}

#[inline(always)]
unsafe fn take_steps<N: Neighbours, const W: usize>(
    mut patch: Patch<N::Cell, W, 1>,
    steps: u32,
    edges: Option<Edges>,
    rule: &impl Fn(N) -> N::Cell,
) -> Patch<N::Cell, W, 1> {
    for _ in 0..steps {
        // SAFETY: the whole warp is here.
        unsafe { patch.fetch_sides() };
        patch = advance([&patch; 3], edges, rule);
    }
    patch
}
