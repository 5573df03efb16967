//! The cells that a thread keeps in registers, and one step of them.

use super::neighbours::Neighbours;
use super::pass::Ends;
use crate::warp::{FULL_MASK, WARP_SIZE, warp_shuffle_down, warp_shuffle_up};
use crate::{Pod, unroll};

/// `R` rows of `W` cells of one slice, and the ring of cells around them. The compiler drops
/// whatever a rule does not read.
#[derive(Clone, Copy)]
pub(super) struct Patch<T, const W: usize, const R: usize> {
    pub cells: [[T; W]; R],
    pub west: [T; R],
    pub east: [T; R],
    pub north: [T; W],
    pub south: [T; W],
}

impl<T: Pod, const W: usize, const R: usize> Patch<T, W, R> {
    #[inline(always)]
    pub fn zeroed() -> Self {
        // SAFETY: it consists of `T`s, which may be zero.
        unsafe { core::mem::zeroed() }
    }

    /// Takes the cells to the west and the east from the neighbouring lanes.
    ///
    /// # Safety
    /// The whole warp must call it.
    #[inline]
    pub unsafe fn fetch_sides(&mut self) {
        // SAFETY: the caller's condition.
        unroll!(R, |row| unsafe {
            self.west[row] = warp_shuffle_up(FULL_MASK, self.cells[row][W - 1], 1, WARP_SIZE).0;
            self.east[row] = warp_shuffle_down(FULL_MASK, self.cells[row][0], 1, WARP_SIZE).0;
        });
    }

    #[inline(always)]
    fn at(&self, row: isize, col: isize) -> T {
        match (row as usize, col as usize) {
            (_, col) if row < 0 => self.north[col],
            (row, col) if row == R => self.south[col],
            (row, _) if col < 0 => self.west[row],
            (row, col) if col == W => self.east[row],
            (row, col) => self.cells[row][col],
        }
    }
}

/// Where a patch lies against the field's edges.
#[derive(Clone, Copy)]
pub(super) struct Edges {
    pub slices: Ends,
    pub rows: Ends,
    pub cols: Ends,
    pub insulated: bool,
    /// The cells that keep their values, a bit for each.
    held: u32,
    /// The field's last column can only be the patch's last.
    ends_with_a_packet: bool,
}

impl Edges {
    /// The edges of a patch of `R` rows of `W` cells, given the ends along each axis.
    #[inline(always)]
    pub fn new<N: Neighbours, const W: usize, const R: usize>(
        [slices, rows, cols]: [Ends; 3],
        insulated: bool,
    ) -> Self {
        const { assert!(W * R <= 32) };
        let (slices, rows) =
            (if N::RANK > 1 { slices } else { Ends::NONE }, if N::RANK > 2 { rows } else { Ends::NONE });
        let mut held = 0;
        unroll!(R * W, |cell| {
            let is_outermost = rows.touch((cell / W) as i32, 1) | cols.touch((cell % W) as i32, 1);
            held |= u32::from(is_outermost & !insulated) << cell;
        });
        Self { slices, rows, cols, insulated, held, ends_with_a_packet: false }
    }

    /// Those of a single row away from the first and last slices, where the field's rows are whole packets.
    #[inline(always)]
    pub fn of_outer_columns<const W: usize>(self) -> Self {
        Self { slices: Ends::NONE, held: self.held & (1 | 1 << (W - 1)), ends_with_a_packet: true, ..self }
    }

    /// The edges of the same patch in another slice. If it is `frozen`, no cell changes.
    #[inline(always)]
    pub fn in_slice(self, is_first: bool, is_last: bool, frozen: bool) -> Self {
        let slices = Ends { first: i32::from(!is_first), last: i32::from(!is_last) };
        Self { slices, held: if frozen { u32::MAX } else { self.held }, ..self }
    }
}

/// The middle one of three slices, a step later. Without `edges`, every cell is an inner one.
#[inline(always)]
pub(super) fn advance<N: Neighbours, const W: usize, const R: usize>(
    slices: [&Patch<N::Cell, W, R>; 3],
    edges: Option<Edges>,
    rule: &impl Fn(N) -> N::Cell,
) -> Patch<N::Cell, W, R> {
    let (around, mut later) = (neighbourhoods::<N, W, R>(slices, edges), Patch::zeroed());
    unroll!(R, |row| unroll!(W, |col| later.cells[row][col] = rule(around[row][col])));
    hold(&mut later.cells, &slices[1].cells, edges.map_or(0, |edges| edges.held));
    later
}

// These two are not `#[inline(always)]`. LLVM then simplifies each once before it copies it, and a sweep compiles
// several times faster.

#[inline]
fn hold<T: Pod, const W: usize, const R: usize>(later: &mut [[T; W]; R], own: &[[T; W]; R], held: u32) {
    unroll!(R, |row| unroll!(W, |col| {
        later[row][col] = if held & 1 << (row * W + col) != 0 { own[row][col] } else { later[row][col] };
    }));
}

#[inline]
fn neighbourhoods<N: Neighbours, const W: usize, const R: usize>(
    slices: [&Patch<N::Cell, W, R>; 3],
    edges: Option<Edges>,
) -> [[N; W]; R] {
    let mut all = [[neighbourhood(slices, 0, 0, edges); W]; R];
    unroll!(R, |row| unroll!(W, |col| all[row][col] = neighbourhood(slices, row as isize, col as isize, edges)));
    all
}

#[inline(always)]
fn neighbourhood<N: Neighbours, const W: usize, const R: usize>(
    slices: [&Patch<N::Cell, W, R>; 3],
    row: isize,
    col: isize,
    edges: Option<Edges>,
) -> N {
    let own = slices[1].at(row, col);
    N::gather(
        #[inline(always)]
        |slice_offset, row_offset, col_offset| {
            let leaves = |ends: Ends, at: isize, offset: isize| {
                (offset < 0) & (ends.first == at as i32) | (offset > 0) & (ends.last == at as i32)
            };
            let is_missing = edges.is_some_and(
                #[inline(always)]
                |edges| {
                    // A patch starts on a multiple of `W`, so only its column 0 can be the field's first.
                    let may_be_last = col + 1 == W as isize || !edges.ends_with_a_packet;
                    let past_side =
                        if col_offset > 0 { may_be_last } else { col == 0 } & leaves(edges.cols, col, col_offset);
                    edges.insulated
                        & (leaves(edges.slices, 0, slice_offset) | leaves(edges.rows, row, row_offset) | past_side)
                },
            );
            let neighbour = slices[(1 + slice_offset) as usize].at(row + row_offset, col + col_offset);
            if is_missing { own } else { neighbour }
        },
    )
}
