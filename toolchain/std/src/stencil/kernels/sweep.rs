//! Fused steps in 2D and 3D: a block sweeps a tile through the slices, as a pipeline in time.
//!
//! Level `k` keeps the last two slices that have had `k` steps. A third arrives, the level steps the
//! middle one and hands it to level `k + 1`. So each turn reads one slice from memory and writes one
//! that is `DEPTH` steps older, and nothing in between leaves the registers.

use super::memory::rows_are_aligned;
use super::pass::Pass;
use super::patch::{Edges, Patch, advance};
use super::stream::Stream;
use super::tuning::Tuning;
use crate::stencil::Neighbours;
use crate::warp::WARP_SIZE;
use crate::{Pod, arch, block, grid, shared, unroll};

const LANES: usize = WARP_SIZE as usize;
/// The most slices that are read before they are needed, to hide the wait.
const MOST_AHEAD: usize = 3;

/// Only narrow cells in 2D leave the registers for more than one.
const fn slices_ahead<N: Neighbours>() -> usize {
    if N::RANK == 2 && size_of::<N::Cell>() <= 4 { MOST_AHEAD } else { 1 }
}

#[inline(always)]
pub(super) unsafe fn run<
    N: Neighbours,
    const W: usize,
    const R: usize,
    const WARPS: usize,
    const DEPTH: usize,
    const UNROLL: usize,
    const INSULATED: bool,
>(
    input: *const N::Cell,
    output: *mut N::Cell,
    pass: &Pass,
    tuning: &Tuning,
    rule: &impl Fn(N) -> N::Cell,
) {
    let aligned = rows_are_aligned::<_, W>(input, output, pass);
    for task in grid::block_stride(tuning.tasks(pass)) {
        let tile = tuning.tile(pass, task);
        let (mut stream, ends) = Stream::<N::Cell, W, R>::new::<WARPS, DEPTH>(input, output, pass, &tile, aligned);
        // The addresses would spill in the one kernel that has no register to spare.
        stream.prefetches = const { !(N::RANK == 3 && INSULATED && size_of::<N::Cell>() == 8) };
        let edges = Edges::new::<N, W, R>(ends, INSULATED);
        // In 3D most tiles touch an edge, so a second copy of the loop would seldom run.
        let is_plain = N::RANK == 2 && tile.is_inside && aligned && pass.steps as usize == DEPTH;
        let mut levels = [[Patch::zeroed(); 2]; DEPTH];
        let mut ahead = [Patch::zeroed(); MOST_AHEAD];
        let (mut turn, turns) = (stream.turns.start, stream.turns.end);
        // Plain rounds stop before their reads wrap around, and so before any level meets the last slice.
        const { assert!(slices_ahead::<N>() <= UNROLL) };
        let last_plain_round = |wraps_at: i32| wraps_at - (UNROLL + slices_ahead::<N>()) as i32;
        let is_plain_round = |turn: i32, wraps_at: i32| {
            is_plain
                & (turn <= last_plain_round(wraps_at))
                & !edges.slices.touch(turn - DEPTH as i32, DEPTH + UNROLL - 1)
        };
        macro_rules! take {
            ($count:tt, $edges:expr) => {{
                take_turns::<N, W, R, WARPS, DEPTH, $count>(&mut stream, &mut levels, &mut ahead, turn, $edges, rule);
                turn += $count as i32;
            }};
        }
        // SAFETY: the caller's condition. Every branch here depends on the tile alone, so the whole
        // block reaches each shuffle and barrier.
        unsafe {
            unroll!(slices_ahead::<N>(), |i| stream.read(turn + i as i32, false, &mut ahead[i]));
            while turn < turns {
                if is_plain_round(turn, stream.wraps_at) {
                    let until = turns.min(last_plain_round(stream.wraps_at) + 1);
                    while turn < until {
                        take!(UNROLL, None);
                    }
                }
                // As a `while`, this makes the f64 kernels spill.
                loop {
                    if turn >= turns || is_plain_round(turn, stream.wraps_at) {
                        break;
                    }
                    // Wide cells leave a 2D sweep no registers to unroll its edge tests too.
                    if const { N::RANK == 3 || size_of::<N::Cell>() <= 4 } {
                        take!(UNROLL, Some(edges))
                    } else {
                        take!(1, Some(edges))
                    }
                }
            }
        }
    }
}

/// Takes `UNROLL` turns. Unrolled, a level's slices change roles without being copied.
#[inline(always)]
unsafe fn take_turns<
    N: Neighbours,
    const W: usize,
    const R: usize,
    const WARPS: usize,
    const DEPTH: usize,
    const UNROLL: usize,
>(
    stream: &mut Stream<'_, N::Cell, W, R>,
    levels: &mut [[Patch<N::Cell, W, R>; 2]; DEPTH],
    ahead: &mut [Patch<N::Cell, W, R>; MOST_AHEAD],
    first_turn: i32,
    edges: Option<Edges>,
    rule: &impl Fn(N) -> N::Cell,
) {
    // SAFETY: the whole block is here.
    unroll!(UNROLL, |i| unsafe {
        let turn = first_turn + i as i32;
        let (mut arriving, furthest) = (ahead[0], slices_ahead::<N>() - 1);
        unroll!(slices_ahead::<N>() - 1, |slot| ahead[slot] = ahead[slot + 1]);
        let [first, last, frozen] = edges.map_or(
            [0; 3],
            #[inline(always)]
            |edges| stream.special_levels(turn, edges),
        );
        if const { N::RANK == 3 } {
            Rims::<N::Cell, W, WARPS, DEPTH>::publish(levels);
        }
        unroll!(DEPTH, |level| {
            let [before, mut middle] = levels[level];
            // A rule with corners needs the sides of all three slices, so it fetches them on arrival.
            if N::CORNERS {
                arriving.fetch_sides()
            } else {
                middle.fetch_sides()
            }
            if const { N::RANK == 3 } {
                Rims::<N::Cell, W, WARPS, DEPTH>::fetch(level, &mut middle);
            }
            let [is_first, is_last, is_frozen] = [first, last, frozen].map(
                #[inline(always)]
                |bits| bits & 1 << level != 0,
            );
            let edges = edges.map(
                #[inline(always)]
                |edges| edges.in_slice(is_first, is_last, is_frozen),
            );
            levels[level] = [middle, arriving];
            arriving = advance([&before, &middle, &arriving], edges, rule);
            if level == 0 {
                stream.read(turn + 1 + furthest as i32, edges.is_none(), &mut ahead[furthest]);
            }
        });
        stream.write(turn, 2 * DEPTH as i32, edges.is_none(), &arriving);
    });
}

/// In 3D a block's warps are stacked, and pass their first and last rows through shared memory.
struct Rims<T, const W: usize, const WARPS: usize, const DEPTH: usize>(core::marker::PhantomData<T>);

impl<T: Pod, const W: usize, const WARPS: usize, const DEPTH: usize> Rims<T, W, WARPS, DEPTH> {
    /// The array, and the index in it of this lane's part of a warp's first (0) or last (1) row.
    #[inline(always)]
    fn slot(level: usize, warp: usize, rim: usize) -> (shared::Shared<T>, usize) {
        let rims = shared::Shared::__declared::<[[[[[T; W]; LANES]; 2]; WARPS]; DEPTH], _>(|| ());
        let lane = block::thread_rank() as usize % LANES;
        (rims, (((level * WARPS + warp % WARPS) * 2 + rim) * LANES + lane) * W)
    }

    /// Shows the rims of each level's middle slice to the other warps.
    #[inline(always)]
    unsafe fn publish<const R: usize>(levels: &[[Patch<T, W, R>; 2]; DEPTH]) {
        let warp = block::thread_rank() as usize / LANES;
        arch::aligned_barrier();
        unroll!(DEPTH, |level| unroll!(2, |rim| {
            let (rims, index) = Self::slot(level, warp, rim);
            // SAFETY: the slot is this thread's, and the barriers keep it apart from all reads.
            unsafe { rims.write_packet(index, levels[level][1].cells[rim * (R - 1)]) };
        }));
        arch::aligned_barrier();
    }

    /// The first and last warps take each other's rims. That spoils only the halo.
    #[inline(always)]
    unsafe fn fetch<const R: usize>(level: usize, patch: &mut Patch<T, W, R>) {
        let warp = block::thread_rank() as usize / LANES;
        let ((rims, north), (_, south)) = (Self::slot(level, warp + WARPS - 1, 1), Self::slot(level, warp + 1, 0));
        // SAFETY: `publish` has written every slot.
        (patch.north, patch.south) = unsafe { (rims.read_packet(north), rims.read_packet(south)) };
    }
}
