//! Fused steps in 2D and 3D: a block sweeps a tile through the slices, as a pipeline in time.
//!
//! Level `k` keeps the last two slices that have had `k` steps. A third arrives, the level steps the
//! middle one and hands it to level `k + 1`. So each turn reads one slice from memory and writes one
//! that is `DEPTH` steps older, and nothing in between leaves the registers.

use core::ops::Range;

use super::memory::{Columns, opaque_pointer, rows_are_aligned};
use super::pass::{Ends, Pass, wrap};
use super::patch::{Edges, Patch, advance};
use super::tuning::{Tile, Tuning};
use crate::arch::{opaque, prefetch};
use crate::stencil::Neighbours;
use crate::warp::WARP_SIZE;
use crate::{Pod, block, grid, shared, thread, unroll};

const LANES: usize = WARP_SIZE as usize;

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
        let edges = Edges::new::<N, W, R>(ends, INSULATED);
        // In 3D most tiles touch an edge, so a second copy of the loop would seldom run.
        let is_plain = N::RANK == 2 && tile.is_inside && aligned && pass.steps as usize == DEPTH;
        let mut levels = [[Patch::zeroed(); 2]; DEPTH];
        // A slice is read a turn before it is needed, to hide the wait.
        let mut ahead = Patch::zeroed();
        // SAFETY: the caller's condition. Every branch here depends on the tile alone, so the whole
        // block reaches each shuffle and barrier.
        unsafe {
            stream.read(0, false, &mut ahead);
            let (mut turn, turns) = (0, stream.turns);
            let meets_an_end = |turn: i32| edges.slices.touch(turn - DEPTH as i32, DEPTH + UNROLL - 1);
            macro_rules! take {
                ($count:tt, $edges:expr) => {{
                    take_turns::<N, W, R, WARPS, DEPTH, $count>(
                        &mut stream,
                        &mut levels,
                        &mut ahead,
                        turn,
                        $edges,
                        rule,
                    );
                    turn += $count as i32;
                }};
            }
            while turn < turns {
                while is_plain && turn < turns && !meets_an_end(turn) {
                    take!(UNROLL, None);
                }
                while turn < turns && (!is_plain || meets_an_end(turn)) {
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
    ahead: &mut Patch<N::Cell, W, R>,
    first_turn: i32,
    edges: Option<Edges>,
    rule: &impl Fn(N) -> N::Cell,
) {
    // SAFETY: the whole block is here.
    unroll!(UNROLL, |i| unsafe {
        let turn = first_turn + i as i32;
        let mut arriving = *ahead;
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
                stream.read(turn + 1, edges.is_none(), ahead);
            }
        });
        stream.write(turn, 2 * DEPTH as i32, edges.is_none(), &arriving);
    });
}

/// One thread's way through memory: which cells of each slice it reads, and which it writes.
struct Stream<'a, T, const W: usize, const R: usize> {
    input: *const T,
    output: *mut T,
    pass: &'a Pass,
    /// The slices to read: the tile's own, and `DEPTH` more at each end.
    turns: i32,
    /// Where the next slices to read and to write start.
    read_from: usize,
    write_to: usize,
    /// The input, moved on so that `write_to` indexes the slice to prefetch, and the turns that do so.
    prefetched: *const T,
    prefetch_turns: Range<i32>,
    /// Where this thread's cells start within a slice, in each of its rows.
    rows: [usize; R],
    columns: Columns<W>,
    /// Whether any cell of the field depends on this thread's.
    is_needed: bool,
    /// Which of its rows are this thread's to write, as bits. Halo cells belong to another tile.
    own_rows: u32,
    /// The levels that are stepping the field's first and its last slice, as bits.
    end_levels: [u32; 2],
}

impl<'a, T: Pod, const W: usize, const R: usize> Stream<'a, T, W, R> {
    #[inline(always)]
    fn new<const WARPS: usize, const DEPTH: usize>(
        input: *const T,
        output: *mut T,
        pass: &'a Pass,
        tile: &Tile,
        aligned: bool,
    ) -> (Self, [Ends; 3]) {
        let rank = block::thread_rank() as usize;
        let col = tile.col + (rank % LANES * W) as isize;
        let row = if WARPS == 1 { 0 } else { tile.row + (rank / LANES * R) as isize };
        let first_read = tile.slices.start as isize - DEPTH as isize;
        let slice_len = pass.rows * pass.pitch;
        let columns = Columns::new(col, pass.cols, aligned);
        let (mut rows, mut own_rows) = ([0; R], 0);
        unroll!(R, |i| {
            rows[i] =
                opaque(if WARPS == 1 { 0 } else { wrap(row + i as isize, pass.rows) * pass.pitch } + columns.first);
            own_rows |= u32::from(tile.own_cols.contains(&col) && tile.own_rows.contains(&(row + i as isize))) << i;
        });
        // Turn 0 would prefetch this slice.
        let ahead = first_read + 1 + pass.prefetch as isize;
        let stream = Self {
            input,
            output,
            pass,
            turns: if tile.slices.is_empty() { 0 } else { (tile.slices.len() + 2 * DEPTH) as i32 },
            read_from: wrap(first_read, pass.slices) * slice_len,
            write_to: tile.slices.start.wrapping_sub(2 * DEPTH).wrapping_mul(slice_len),
            prefetched: input.wrapping_add((DEPTH + 1 + pass.prefetch) * slice_len),
            prefetch_turns: (-ahead).max(0) as i32..(pass.slices.min(tile.slices.end + DEPTH) as isize - ahead) as i32,
            rows,
            columns,
            is_needed: col < (pass.cols + DEPTH) as isize && row < (pass.rows + DEPTH) as isize,
            own_rows,
            end_levels: [0; 2],
        };
        (stream, [pass.ends(first_read, pass.slices), pass.ends(row, pass.rows), pass.ends(col, pass.cols)])
    }

    /// The levels that step the first slice, step the last, and change nothing in this turn, as bits.
    /// Comparing each level's slice with the ends would have the compiler keep a register for each.
    #[inline(always)]
    fn special_levels(&mut self, turn: i32, edges: Edges) -> [u32; 3] {
        let entering = opaque((turn - 1) as usize) as i32;
        let first = self.end_levels[0] << 1 | u32::from(edges.slices.first == entering);
        let last = self.end_levels[1] << 1 | u32::from(edges.slices.last == entering);
        self.end_levels = [first, last];
        // A pass of fewer steps than there are levels freezes the rest.
        let unused = u32::MAX << (self.pass.steps - 1) << 1;
        [first, last, if edges.insulated { unused } else { unused | first | last }]
    }

    /// Telling the compiler that a plain tile's packets are whole removes the other path.
    #[inline(always)]
    fn columns(&self, is_plain: bool) -> Columns<W> {
        Columns { whole: is_plain || self.columns.whole, ..self.columns }
    }

    #[inline(always)]
    unsafe fn read(&mut self, turn: i32, is_plain: bool, patch: &mut Patch<T, W, R>) {
        let (columns, slice_len) = (self.columns(is_plain), self.pass.rows * self.pass.pitch);
        if is_plain || turn < self.turns && self.is_needed {
            // SAFETY: slices and rows wrap into the field.
            unroll!(R, |i| patch.cells[i] =
                unsafe { columns.load(self.input, self.read_from + self.rows[i], self.pass.cols) });
        }
        self.read_from += slice_len;
        if self.read_from == self.pass.slices * slice_len {
            self.read_from = 0;
        }
    }

    /// Writes this turn's result if it is the tile's own, and asks the cache for a later slice.
    #[inline(always)]
    unsafe fn write(&mut self, turn: i32, first_own_turn: i32, is_plain: bool, patch: &Patch<T, W, R>) {
        let (columns, is_own_slice) = (self.columns(is_plain), (first_own_turn..self.turns).contains(&turn));
        let is_prefetching = self.prefetch_turns.contains(&turn) & (is_plain | self.is_needed);
        // SAFETY: both slices are in the field when they are used, and no other thread owns these cells.
        unroll!(R, |i| unsafe {
            let at = self.write_to.wrapping_add(self.rows[i]);
            columns.store_if(is_own_slice & (self.own_rows >> i & 1 == 1), self.output, at, patch.cells[i]);
            let later = opaque_pointer(self.prefetched.wrapping_add(at));
            if is_prefetching {
                prefetch(later);
            }
        });
        self.write_to = opaque(self.write_to.wrapping_add(self.pass.rows * self.pass.pitch));
    }
}

/// In 3D a block's warps are stacked, and pass their first and last rows through shared memory.
struct Rims<T, const W: usize, const WARPS: usize, const DEPTH: usize>(core::marker::PhantomData<T>);

impl<T: Pod, const W: usize, const WARPS: usize, const DEPTH: usize> Rims<T, W, WARPS, DEPTH> {
    /// The array, and the index in it of this lane's part of a warp's first (0) or last (1) row.
    #[inline(always)]
    fn slot(level: usize, warp: usize, rim: usize) -> (shared::Shared<T>, usize) {
        let rims = shared::Shared::__declared::<[[[[[T; W]; LANES]; 2]; WARPS]; DEPTH], { crate::__site_id!() }>();
        let lane = block::thread_rank() as usize % LANES;
        (rims, (((level * WARPS + warp % WARPS) * 2 + rim) * LANES + lane) * W)
    }

    /// Shows the rims of each level's middle slice to the other warps.
    #[inline(always)]
    unsafe fn publish<const R: usize>(levels: &[[Patch<T, W, R>; 2]; DEPTH]) {
        let warp = block::thread_rank() as usize / LANES;
        thread::sync_threads();
        unroll!(DEPTH, |level| unroll!(2, |rim| {
            let (rims, index) = Self::slot(level, warp, rim);
            // SAFETY: the slot is this thread's, and the barriers keep it apart from all reads.
            unsafe { rims.write_packet(index, levels[level][1].cells[rim * (R - 1)]) };
        }));
        thread::sync_threads();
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
