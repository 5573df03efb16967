//! Fused steps in 3D: a block sweeps a tile through the planes, with levels as in [`sweep`](super::sweep).
//!
//! A level keeps its earlier slice in registers, and its middle one in shared memory. Most tiles touch an edge, so
//! every turn is careful.

use gridstride_macros::inline_on_a_gpu;

use super::levels::LevelsAtEnds;
use super::memory::rows_are_aligned;
use super::middles::Middles;
use super::neighbours::Neighbours;
use super::pass::Pass;
use super::patch::{Edges, Patch, advance};
use super::stream::{Stage, Stream};
use super::tiling::Tiling;
use crate::{arch, grid, unroll};

#[inline(always)]
pub(super) unsafe fn run<
    N: Neighbours,
    const W: usize,
    const R: usize,
    const LANES: usize,
    const LEVELS: usize,
    const INSULATED: bool,
>(
    input: *const N::Cell,
    output: *mut N::Cell,
    pass: &Pass,
    tiling: &Tiling,
    rule: &impl Fn(N) -> N::Cell,
) {
    let aligned = rows_are_aligned::<_, W>(input, output, pass);
    let tile = tiling.tile(pass, grid::block_rank() as u32);
    let (mut stream, ends) = Stream::<_, W, R, LEVELS>::new::<LANES>(input, output, pass, &tile, Stage::ONLY, aligned);
    let (edges, mut at_ends) = (Edges::new::<N, W, R>(ends, INSULATED), LevelsAtEnds::new(pass.steps));
    let mut middles = Middles::<_, W, R, LEVELS, LANES>::new();
    let (mut ahead, mut befores) = (Patch::zeroed(), [Patch::zeroed(); LEVELS]);
    // SAFETY: the caller's condition. The turns depend on the tile alone, so the whole block reaches each shuffle and
    // barrier, and the stream is given each once, in order.
    unsafe {
        stream.read(stream.turns.start, false, &mut ahead);
        middles.clear();
        for turn in stream.turns.clone() {
            let mut arriving = ahead;
            at_ends.move_to(turn, edges);
            arch::aligned_barrier();
            unroll!(LEVELS, |level| {
                let middle = middles.replace(level, &arriving);
                arriving = step(&mut befores[level], middle, &arriving, at_ends.edges_of(level, edges), rule);
                // As soon as level 0 has freed the registers, so that the other levels hide the wait.
                if level == 0 {
                    stream.read(turn + 1, false, &mut ahead);
                }
            });
            stream.write(turn, false, &arriving);
            middles.change_halves();
        }
    }
}

/// The middle slice a step later. It then becomes the one `before`.
#[inline_on_a_gpu]
unsafe fn step<N: Neighbours, const W: usize, const R: usize>(
    before: &mut Patch<N::Cell, W, R>,
    mut middle: Patch<N::Cell, W, R>,
    after: &Patch<N::Cell, W, R>,
    edges: Edges,
    rule: &impl Fn(N) -> N::Cell,
) -> Patch<N::Cell, W, R> {
    // SAFETY: the caller's condition is that the whole warp is here.
    unsafe { middle.fetch_sides() };
    advance([&core::mem::replace(before, middle), &middle, after], Some(edges), rule)
}
