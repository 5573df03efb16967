//! Fused steps in 2D: a block sweeps a strip through the slices, as a pipeline in time.
//!
//! Level `k` keeps the last two slices that have had `k` steps. In each turn a third arrives, the level
//! steps the middle one, and the result arrives at level `k + 1`. So a turn reads one slice and writes one
//! that is `LEVELS` steps older, and nothing in between leaves the registers.
//!
//! ```text
//! slice       s-4   s-3   s-2   s-1    s          One turn, with 3 levels.
//! level 0                 kept  kept  read
//! level 1           kept  kept  new               Each `new` is a step of the slice above it,
//! level 2     kept  kept  new                     from that slice and the two beside it.
//!                   written
//! ```
//!
//! A warp is a *stage* of such levels. Where a block has two, the second reads what the first writes.
//!
//! Turns are taken in rounds, which are unrolled so that a level's slices change roles without being
//! copied. A *plain* round has no tests for the first and last slices. A *careful* one is right anywhere.

use gridstride_macros::inline_on_a_gpu;

use super::hand_over::{Ring, Timetable, meet};
use super::levels::LevelsAtEnds;
use super::memory::rows_are_aligned;
use super::neighbours::Neighbours;
use super::pass::{Edge, Ends, Pass};
use super::patch::{Edges, Patch, advance};
use super::stream::{Stage, Stream};
use super::tiling::Tiling;
use crate::algorithms::tuning::Fused;
use crate::arch::SPECIALISES;
use crate::warp::{FULL_MASK, WARP_SIZE, warp_shuffle_idx};
use crate::{block, grid, unroll};

#[inline(always)]
pub(super) unsafe fn run<
    N: Neighbours,
    const W: usize,
    const LEVELS: usize,
    const STAGED: bool,
    const INSULATED: bool,
>(
    input: *const N::Cell,
    output: *mut N::Cell,
    pass: &Pass,
    tiling: &Tiling,
    rule: &impl Fn(N) -> N::Cell,
) {
    let aligned = rows_are_aligned::<_, W>(input, output, pass);
    // SAFETY: the whole warp is here. Only through a shuffle does ptxas know that its lanes agree.
    let warp = || unsafe { warp_shuffle_idx(FULL_MASK, block::thread_rank() / WARP_SIZE, 0, WARP_SIZE).0 };
    let stage = if STAGED { Stage { nth: warp(), count: pass.warps } } else { Stage::ONLY };
    let steps = pass.steps.saturating_sub(stage.nth * LEVELS as u32).min(LEVELS as u32);
    // SAFETY: the whole warp is here, and the second stage starts with a barrier.
    let ring = unsafe { Ring::<N::Cell, W>::new::<STAGED>(!stage.is_last()) };
    let tile = tiling.tile(pass, grid::block_rank() as u32);
    if tile.slices.is_empty() {
        return;
    }
    let (stream, ends) = Stream::new::<0>(input, output, pass, &tile, stage, aligned);
    let timetable = match stage.count {
        1 => Timetable::ALONE,
        _ => {
            let turns = [
                Stage { nth: 0, ..stage }.turns::<LEVELS>(pass, &tile),
                Stage { nth: 1, ..stage }.turns::<LEVELS>(pass, &tile),
            ];
            Timetable::of(turns, LEVELS + 1, stage.is_first())
        }
    };
    // Inside the `Sweep`, the compiler learns too late which of its tests are constant.
    let edges = Edges::new::<N, W, 1>(ends, INSULATED);
    let mut sweep = Sweep::<N, W, LEVELS, STAGED> {
        turn: stream.turns.start,
        stream,
        stage,
        ahead: Patch::zeroed(),
        ring,
        levels: [[Patch::zeroed(); 2]; LEVELS],
        slice_ends: edges.slices,
        at_ends: LevelsAtEnds::new(steps),
        has_plain_rounds: tile.has_whole_packets & aligned & (steps == LEVELS as u32),
    };
    // SAFETY: the caller's condition. Every branch of a sweep depends on the tile and the stage alone, so the
    // whole warp reaches each shuffle and barrier.
    unsafe {
        meet(timetable.before);
        sweep.read(sweep.turn, false);
        while !sweep.is_done() {
            if const { SPECIALISES } && tile.is_inside | (pass.edge == Edge::Periodic) {
                sweep.take_plain_rounds(None, rule);
            } else {
                sweep.take_plain_rounds(Some(edges.of_outer_columns::<W>()), rule);
            }
            sweep.take_careful_rounds(edges, rule);
        }
        meet(timetable.after);
    }
}

/// One thread's part in a sweep. The whole warp must call each `unsafe` method.
struct Sweep<'a, N: Neighbours, const W: usize, const LEVELS: usize, const STAGED: bool> {
    /// The next turn to take.
    turn: i32,
    stream: Stream<'a, N::Cell, W, 1, LEVELS>,
    stage: Stage,
    ring: Ring<N::Cell, W>,
    /// The slice that has been read and has yet to arrive. With more of them, ptxas would copy each before it had come.
    ahead: Patch<N::Cell, W, 1>,
    /// Each level's two slices, the earlier one first.
    levels: [[Patch<N::Cell, W, 1>; 2]; LEVELS],
    /// The turns that read the field's first and last slice.
    slice_ends: Ends,
    at_ends: LevelsAtEnds,
    has_plain_rounds: bool,
}

impl<N: Neighbours, const W: usize, const LEVELS: usize, const STAGED: bool> Sweep<'_, N, W, LEVELS, STAGED> {
    #[inline(always)]
    fn is_done(&self) -> bool {
        self.turn >= self.stream.turns.end
    }

    #[inline_on_a_gpu]
    unsafe fn read(&mut self, turn: i32, is_plain: bool) {
        // SAFETY: the caller's condition.
        unsafe {
            self.stream.read_or(
                turn,
                is_plain,
                &mut self.ahead.cells,
                #[inline(always)]
                |cells| self.ring.transfer::<false>(turn, &mut cells[0]),
            );
        }
    }

    /// Plain rounds stop before their reads wrap around, and so before any level meets the last slice.
    #[inline(always)]
    fn start_of_last_plain_round(&self) -> i32 {
        self.stream.wraps_at - Fused::ROUND as i32 - 1
    }

    #[inline(always)]
    fn next_round_is_plain(&self) -> bool {
        // The slices that the levels would step in it.
        let (first, count) = (self.turn - LEVELS as i32, LEVELS + Fused::ROUND - 1);
        self.has_plain_rounds & (self.turn <= self.start_of_last_plain_round()) & !self.slice_ends.touch(first, count)
    }

    #[inline(always)]
    fn end_round(&mut self) {
        self.turn += Fused::ROUND as i32;
        meet(STAGED.into());
    }

    /// If the next round is plain, so are all up to the last plain one.
    #[inline(always)]
    unsafe fn take_plain_rounds(&mut self, sides: Option<Edges>, rule: &impl Fn(N) -> N::Cell) {
        if self.next_round_is_plain() {
            let end = self.stream.turns.end.min(self.start_of_last_plain_round() + 1);
            while self.turn < end {
                // SAFETY: the caller's condition.
                unroll!(Fused::ROUND, |i| unsafe { self.take_turn(self.turn + i as i32, true, sides, rule) });
                self.end_round();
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
            unroll!(Fused::ROUND, |i| unsafe { self.take_turn(self.turn + i as i32, false, Some(edges), rule) });
            self.end_round();
        }
    }

    /// Passes the next slice down through all the levels, and writes what comes out.
    #[inline_on_a_gpu]
    unsafe fn take_turn(&mut self, turn: i32, is_plain: bool, edges: Option<Edges>, rule: &impl Fn(N) -> N::Cell) {
        let mut arriving = self.ahead;
        let careful = edges.filter(|_| !is_plain);
        if let Some(edges) = careful {
            self.at_ends.move_to(turn, edges);
        }
        // SAFETY: the caller's condition, and the stream is given each turn once, in order.
        unsafe {
            unroll!(LEVELS, |level| {
                let of_level = careful.map(
                    #[inline(always)]
                    |edges| self.at_ends.edges_of(level, edges),
                );
                arriving = self.step_level(level, arriving, of_level.or(edges), rule);
                // As soon as level 0 has freed the registers, so that the other levels hide the wait.
                if level == 0 {
                    self.read(turn + 1, is_plain);
                }
            });
            if const { STAGED } && !self.stage.is_last() {
                self.ring.transfer::<true>(turn - LEVELS as i32, &mut arriving.cells[0]);
            }
            self.stream.write(turn, is_plain, &arriving);
        }
    }

    /// Gives a level its third slice, and returns the middle one a step later.
    #[inline(always)]
    unsafe fn step_level(
        &mut self,
        level: usize,
        mut arriving: Patch<N::Cell, W, 1>,
        edges: Option<Edges>,
        rule: &impl Fn(N) -> N::Cell,
    ) -> Patch<N::Cell, W, 1> {
        let [before, mut middle] = self.levels[level];
        // SAFETY: the caller's condition. A rule with corners needs the sides of all three slices, so it fetches them
        // on arrival.
        unsafe { if N::CORNERS { arriving.fetch_sides() } else { middle.fetch_sides() } }
        self.levels[level] = [middle, arriving];
        advance([&before, &middle, &arriving], edges, rule)
    }
}
