//! Fused steps in 2D and 3D: a block sweeps a tile through the slices, as a pipeline in time.
//!
//! Level `k` keeps the last two slices that have had `k` steps. In each turn a third arrives, the level
//! steps the middle one, and the result arrives at level `k + 1`. So a turn reads one slice from memory
//! and writes one that is `DEPTH` steps older, and nothing in between leaves the registers.
//!
//! ```text
//! slice       s-4   s-3   s-2   s-1    s          One turn, with a depth of 3.
//! level 0                 kept  kept  read
//! level 1           kept  kept  new               Each `new` is a step of the slice above it,
//! level 2     kept  kept  new                     from that slice and the two beside it.
//! memory            written
//! ```
//!
//! Turns are taken in rounds, which are unrolled so that a level's slices change roles without being
//! copied. A *plain* round has no tests for the field's edges. A *careful* one is right anywhere.

use gridstride_macros::inline_on_a_gpu;

use super::memory::rows_are_aligned;
use super::neighbours::Neighbours;
use super::pass::{Ends, Pass};
use super::patch::{Edges, Patch, advance};
use super::rims::Rims;
use super::stream::Stream;
use super::tiling::Tiling;
use crate::algorithms::tuning::Fused;
use crate::arch::opaque;
use crate::{grid, unroll};

#[inline(always)]
pub(super) unsafe fn run<
    N: Neighbours,
    const W: usize,
    const R: usize,
    const WARPS: usize,
    const DEPTH: usize,
    const INSULATED: bool,
>(
    input: *const N::Cell,
    output: *mut N::Cell,
    pass: &Pass,
    tiling: &Tiling,
    rule: &impl Fn(N) -> N::Cell,
) {
    let aligned = rows_are_aligned::<_, W>(input, output, pass);
    for task in grid::block_stride(tiling.tasks(pass)) {
        let tile = tiling.tile(pass, task);
        let (stream, ends) =
            Stream::new::<WARPS>(input, output, pass, &tile, aligned, const { Fused::prefetches(N::RANK, INSULATED) });
        // Inside the `Sweep`, the compiler learns too late which of its tests are constant.
        let edges = Edges::new::<N, W, R>(ends, INSULATED);
        let mut sweep = Sweep::<N, W, R, WARPS, DEPTH> {
            turn: stream.turns.start,
            stream,
            ahead: [Patch::zeroed(); Fused::MOST_AHEAD],
            levels: [[Patch::zeroed(); 2]; DEPTH],
            slice_ends: edges.slices,
            at_ends: LevelsAtEnds::default(),
            steps: pass.steps,
            // In 3D most tiles touch an edge, so a second copy of the loop would seldom run.
            has_plain_rounds: N::RANK == 2 && tile.is_inside && aligned && pass.steps as usize == DEPTH,
        };
        // SAFETY: the caller's condition. Every branch of a sweep depends on the tile alone, so the
        // whole block reaches each shuffle and barrier.
        unsafe {
            sweep.read_first_slices();
            while !sweep.is_done() {
                sweep.take_plain_rounds(rule);
                sweep.take_careful_rounds(edges, rule);
            }
        }
    }
}

/// One thread's part in a sweep. The whole block must call each `unsafe` method.
struct Sweep<'a, N: Neighbours, const W: usize, const R: usize, const WARPS: usize, const DEPTH: usize> {
    /// The next turn to take.
    turn: i32,
    stream: Stream<'a, N::Cell, W, R, DEPTH>,
    /// The slices that have been read and have yet to arrive, the next one first.
    ahead: [Patch<N::Cell, W, R>; Fused::MOST_AHEAD],
    /// Each level's two slices, the earlier one first.
    levels: [[Patch<N::Cell, W, R>; 2]; DEPTH],
    /// The turns that read the field's first and last slice.
    slice_ends: Ends,
    at_ends: LevelsAtEnds,
    /// The levels from this one on pass their slices along unchanged.
    steps: u32,
    has_plain_rounds: bool,
}

impl<N: Neighbours, const W: usize, const R: usize, const WARPS: usize, const DEPTH: usize>
    Sweep<'_, N, W, R, WARPS, DEPTH>
{
    const SIZES: Fused = Tiling::of::<N>(None).sizes;

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.turn >= self.stream.turns.end
    }

    #[inline(always)]
    unsafe fn read_first_slices(&mut self) {
        // SAFETY: these are the stream's first turns.
        unroll!(Self::SIZES.slices_ahead, |i| unsafe {
            self.stream.read(self.turn + i as i32, false, &mut self.ahead[i])
        });
    }

    /// Plain rounds stop before their reads wrap around, and so before any level meets the last slice.
    #[inline(always)]
    fn start_of_last_plain_round(&self) -> i32 {
        const { assert!(Self::SIZES.slices_ahead <= Self::SIZES.plain_round) };
        self.stream.wraps_at - (Self::SIZES.plain_round + Self::SIZES.slices_ahead) as i32
    }

    #[inline(always)]
    fn next_round_is_plain(&self) -> bool {
        // The slices that the levels would step in it.
        let (first, count) = (self.turn - DEPTH as i32, DEPTH + Self::SIZES.plain_round - 1);
        self.has_plain_rounds & (self.turn <= self.start_of_last_plain_round()) & !self.slice_ends.touch(first, count)
    }

    /// If the next round is plain, so are all up to the last plain one.
    #[inline(always)]
    unsafe fn take_plain_rounds(&mut self, rule: &impl Fn(N) -> N::Cell) {
        if self.next_round_is_plain() {
            let end = self.stream.turns.end.min(self.start_of_last_plain_round() + 1);
            while self.turn < end {
                // SAFETY: the caller's condition.
                unroll!(Self::SIZES.plain_round, |i| unsafe { self.take_turn(self.turn + i as i32, None, rule) });
                self.turn += Self::SIZES.plain_round as i32;
            }
        }
    }

    #[inline(always)]
    unsafe fn take_careful_rounds(&mut self, edges: Edges, rule: &impl Fn(N) -> N::Cell) {
        // As a `while`, this makes the f64 kernels spill.
        loop {
            if self.is_done() || self.next_round_is_plain() {
                break;
            }
            // SAFETY: the caller's condition.
            unroll!(Self::SIZES.careful_round, |i| unsafe { self.take_turn(self.turn + i as i32, Some(edges), rule) });
            self.turn += Self::SIZES.careful_round as i32;
        }
    }

    /// Passes the next slice down through all the levels, and writes what comes out. A plain turn has no `edges`.
    #[inline_on_a_gpu]
    unsafe fn take_turn(&mut self, turn: i32, edges: Option<Edges>, rule: &impl Fn(N) -> N::Cell) {
        let (mut arriving, furthest) = (self.ahead[0], Self::SIZES.slices_ahead - 1);
        unroll!(Self::SIZES.slices_ahead - 1, |slot| self.ahead[slot] = self.ahead[slot + 1]);
        if let Some(edges) = edges {
            self.at_ends.move_to(turn, edges, self.steps);
        }
        // SAFETY: the caller's condition, and the stream is given each turn once, in order.
        unsafe {
            if const { N::RANK == 3 } {
                Rims::<N::Cell, W, WARPS, DEPTH>::publish(&self.levels);
            }
            unroll!(DEPTH, |level| {
                arriving = self.step_level(level, arriving, edges, rule);
                // As soon as level 0 has freed the registers, so that the other levels hide the wait.
                if level == 0 {
                    self.stream.read(turn + 1 + furthest as i32, edges.is_none(), &mut self.ahead[furthest]);
                }
            });
            self.stream.write(turn, edges.is_none(), &arriving);
        }
    }

    /// Gives a level its third slice, and returns the middle one a step later.
    #[inline(always)]
    unsafe fn step_level(
        &mut self,
        level: usize,
        mut arriving: Patch<N::Cell, W, R>,
        edges: Option<Edges>,
        rule: &impl Fn(N) -> N::Cell,
    ) -> Patch<N::Cell, W, R> {
        let [before, mut middle] = self.levels[level];
        // SAFETY: the caller's condition, and this turn's rims have been published.
        unsafe {
            // A rule with corners needs the sides of all three slices, so it fetches them on arrival.
            if N::CORNERS {
                arriving.fetch_sides()
            } else {
                middle.fetch_sides()
            }
            if const { N::RANK == 3 } {
                Rims::<N::Cell, W, WARPS, DEPTH>::fetch(level, &mut middle);
            }
        }
        let edges = edges.map(
            #[inline(always)]
            |edges| self.at_ends.edges_of(level, edges),
        );
        self.levels[level] = [middle, arriving];
        advance([&before, &middle, &arriving], edges, rule)
    }
}

/// The levels that are special in this turn, a bit for each. Comparing each level's slice with the
/// field's ends would have the compiler keep a register for each.
#[derive(Default)]
struct LevelsAtEnds {
    /// Those that are stepping the field's first slice.
    first: u32,
    /// Those that are stepping its last.
    last: u32,
    /// Those that change nothing.
    frozen: u32,
}

impl LevelsAtEnds {
    /// Each slice moves one level on, and the slice of the turn before enters level 0.
    #[inline(always)]
    fn move_to(&mut self, turn: i32, edges: Edges, steps: u32) {
        let entering = opaque((turn - 1) as usize) as i32;
        self.first = self.first << 1 | u32::from(edges.slices.first == entering);
        self.last = self.last << 1 | u32::from(edges.slices.last == entering);
        let unused = u32::MAX << (steps - 1) << 1;
        self.frozen = if edges.insulated { unused } else { unused | self.first | self.last };
    }

    #[inline(always)]
    fn edges_of(&self, level: usize, edges: Edges) -> Edges {
        let bit = 1 << level;
        edges.in_slice(self.first & bit != 0, self.last & bit != 0, self.frozen & bit != 0)
    }
}
