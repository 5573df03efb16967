//! Fused steps in 2D and 3D: a block sweeps a tile through the slices, as a pipeline in time.
//!
//! Level `k` keeps the last two slices that have had `k` steps. A third arrives, the level steps the
//! middle one and hands it to level `k + 1`. So each turn reads one slice from memory and writes one
//! that is `DEPTH` steps older, and nothing in between leaves the registers.

use super::memory::{Columns, rows_are_aligned};
use super::pass::{Ends, Pass, wrap};
use super::patch::{Edges, Patch, advance};
use super::tuning::{Tile, Tuning};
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
        // Slices are read `UNROLL` turns before they are needed, to hide the wait.
        let mut ahead = [Patch::zeroed(); UNROLL];
        // SAFETY: the caller's condition. Every branch here depends on the tile alone, so the whole
        // block reaches each shuffle and barrier.
        unsafe {
            unroll!(UNROLL, |i| stream.read(i as i32, false, &mut ahead[i]));
            let (mut turn, turns) = (0, stream.turns);
            let meets_an_end = |turn: i32| edges.slices.touch(turn - DEPTH as i32, DEPTH + UNROLL - 1);
            while turn < turns {
                while is_plain && turn < turns && !meets_an_end(turn) {
                    take_turns::<N, W, R, WARPS, DEPTH, UNROLL>(&mut stream, &mut levels, &mut ahead, turn, None, rule);
                    turn += UNROLL as i32;
                }
                while turn < turns && (!is_plain || meets_an_end(turn)) {
                    take_turns::<N, W, R, WARPS, DEPTH, UNROLL>(&mut stream, &mut levels, &mut ahead, turn, Some(edges), rule);
                    turn += UNROLL as i32;
                }
            }
        }
    }
}

/// Takes `UNROLL` turns. Unrolled, a level's slices change roles without being copied.
#[inline(always)]
unsafe fn take_turns<N: Neighbours, const W: usize, const R: usize, const WARPS: usize, const DEPTH: usize, const UNROLL: usize>(
    stream: &mut Stream<'_, N::Cell, W, R>,
    levels: &mut [[Patch<N::Cell, W, R>; 2]; DEPTH],
    ahead: &mut [Patch<N::Cell, W, R>; UNROLL],
    first_turn: i32,
    edges: Option<Edges>,
    rule: &impl Fn(N) -> N::Cell,
) {
    // SAFETY: the whole block is here.
    unroll!(UNROLL, |i| unsafe {
        let turn = first_turn + i as i32;
        let mut arriving = ahead[i];
        if const { N::RANK == 3 } {
            Rims::<N::Cell, W, WARPS, DEPTH>::publish(levels);
        }
        unroll!(DEPTH, |level| {
            let [before, mut middle] = levels[level];
            // A rule with corners needs the sides of all three slices, so it fetches them on arrival.
            if N::CORNERS { arriving.fetch_sides() } else { middle.fetch_sides() }
            if const { N::RANK == 3 } {
                Rims::<N::Cell, W, WARPS, DEPTH>::fetch(level, &mut middle);
            }
            // A pass of fewer than `DEPTH` steps freezes the levels that it does not need.
            let is_frozen = level as u32 >= stream.pass.steps;
            let edges = edges.map(#[inline(always)] |edges| edges.in_slice(turn - 1 - level as i32, is_frozen));
            levels[level] = [middle, arriving];
            arriving = advance([&before, &middle, &arriving], edges, rule);
            if level == 0 {
                stream.read(turn + UNROLL as i32, edges.is_none(), &mut ahead[i]);
            }
        });
        stream.write(turn >= 2 * DEPTH as i32 && turn < stream.turns, edges.is_none(), &arriving);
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
    /// Where this thread's rows start within a slice.
    rows: [usize; R],
    columns: Columns<W>,
    /// Whether any cell of the field depends on this thread's.
    is_needed: bool,
    /// Which of its rows are this thread's to write, as bits. Halo cells belong to another tile.
    own_rows: u32,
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
        let (mut rows, mut own_rows) = ([0; R], 0);
        unroll!(R, |i| {
            rows[i] = wrap(row + i as isize, pass.rows) * pass.pitch;
            own_rows |= u32::from(tile.own_cols.contains(&col) && tile.own_rows.contains(&(row + i as isize))) << i;
        });
        let stream = Self {
            input,
            output,
            pass,
            turns: if tile.slices.is_empty() { 0 } else { (tile.slices.len() + 2 * DEPTH) as i32 },
            read_from: wrap(first_read, pass.slices) * slice_len,
            write_to: tile.slices.start.wrapping_sub(2 * DEPTH).wrapping_mul(slice_len),
            rows: if WARPS == 1 { [0; R] } else { rows },
            columns: Columns::new(col, pass.cols, aligned),
            is_needed: col < (pass.cols + DEPTH) as isize && row < (pass.rows + DEPTH) as isize,
            own_rows,
        };
        (stream, [pass.ends(first_read, pass.slices), pass.ends(row, pass.rows), pass.ends(col, pass.cols)])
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
            unroll!(R, |i| patch.cells[i] = unsafe { columns.load(self.input, self.read_from + self.rows[i], self.pass.cols) });
        }
        self.read_from += slice_len;
        if self.read_from == self.pass.slices * slice_len {
            self.read_from = 0;
        }
    }

    #[inline(always)]
    unsafe fn write(&mut self, is_own_slice: bool, is_plain: bool, patch: &Patch<T, W, R>) {
        let columns = self.columns(is_plain);
        unroll!(R, |i| if is_own_slice & (self.own_rows >> i & 1 == 1) {
            // SAFETY: the row is in the field, and no other thread owns these cells.
            unsafe { columns.store(self.output, self.write_to + self.rows[i], self.pass.cols, patch.cells[i]) };
        });
        self.write_to = self.write_to.wrapping_add(self.pass.rows * self.pass.pitch);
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
