//! How the fused kernels cut a field into tiles.

use core::ops::Range;

use super::neighbours::Neighbours;
use super::pass::{Pass, next};
use crate::algorithms::tuning::Fused;
use crate::global::packet_len;
use crate::warp::WARP_SIZE;

/// The sizes that one rule's kernels are compiled with.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// The field's dimensions.
    pub rank: usize,
    /// A thread's columns in the single-step kernel.
    pub step_width: usize,
    /// The fused kernel's.
    pub sizes: Fused,
}

/// A block's task. Its cells, halo included, start at `row` and `col`.
pub(super) struct Tile {
    pub slices: Range<usize>,
    pub row: isize,
    pub col: isize,
    pub own_rows: Range<isize>,
    pub own_cols: Range<isize>,
    /// No column of it is at or beyond the field's sides.
    pub is_inside: bool,
}

impl Tiling {
    /// The tiling for rules over `N`, with `depth` fused steps if the rule's author chose.
    pub const fn of<N: Neighbours>(depth: Option<usize>) -> Self {
        let bytes = size_of::<N::Cell>();
        let mut sizes = Fused::of(N::RANK, bytes, N::CORNERS);
        if let Some(depth @ 1..) = depth
            && depth < sizes.depth
        {
            sizes.depth = depth;
        }
        Self { rank: N::RANK, step_width: packet_len(&[bytes]), sizes }
    }

    /// The threads in a block of the fused kernel.
    pub const fn threads(&self) -> u32 {
        self.sizes.warps as u32 * WARP_SIZE
    }

    /// The halo and the cells between the halos, along the columns. Halos are whole packets.
    #[inline(always)]
    fn col_span(&self) -> (usize, usize) {
        let halo = self.sizes.depth.next_multiple_of(self.sizes.width);
        (halo, WARP_SIZE as usize * self.sizes.width - 2 * halo)
    }

    #[inline(always)]
    fn row_span(&self) -> (usize, usize) {
        if self.rank == 3 {
            (self.sizes.depth, self.sizes.warps * self.sizes.rows - 2 * self.sizes.depth)
        } else {
            (0, 1)
        }
    }

    /// The strips across the columns, how many of them are cut up, and the bands down the rows.
    ///
    /// A 2D strip that touches a side of the field is slower. Its chunks are cut into pieces, so that
    /// the other blocks do not wait for it.
    #[inline(always)]
    fn counts(&self, pass: &Pass) -> (usize, usize, usize) {
        let (halo, own) = self.col_span();
        let strips = pass.cols.div_ceil(own);
        let inside = (pass.cols.saturating_sub(halo + 1) / own).saturating_sub(1);
        let cut = if self.rank == 2 && inside > 0 { strips - inside } else { 0 };
        (strips, cut, if self.rank == 3 { pass.rows.div_ceil(self.row_span().1) } else { 1 })
    }

    /// The tiles in each chunk of slices.
    #[inline(always)]
    pub fn tiles_per_chunk(&self, pass: &Pass) -> usize {
        let (strips, cut, bands) = self.counts(pass);
        (strips + cut * (pass.pieces - 1)) * bands
    }

    /// The tiles in the pass.
    #[inline(always)]
    pub fn tasks(&self, pass: &Pass) -> usize {
        self.tiles_per_chunk(pass) * (pass.end - pass.first).div_ceil(pass.chunk.max(1))
    }

    #[inline(always)]
    pub(super) fn tile(&self, pass: &Pass, task: usize) -> Tile {
        let (strips, cut, bands) = self.counts(pass);
        let (whole, pieces) = (strips - cut, pass.pieces.max(1));
        let (across, bands) = ((whole + cut * pieces).max(1), bands.max(1));
        let (place, band, chunk) = (task % across, task / across % bands, task / across / bands);
        let start = pass.first + chunk * pass.chunk;
        let len = pass.chunk.min(pass.end - start);
        // The whole strips come first. The cut ones follow, and wrap around to the first strip.
        let (strip, slices) = match place.checked_sub(whole) {
            None => (place + usize::from(cut > 0), start..start + len),
            Some(piece) => {
                let bound = |piece: usize| start + len * piece / pieces;
                (next(whole + piece / pieces, strips), bound(piece % pieces)..bound(piece % pieces + 1))
            }
        };
        let span = |(halo, own): (usize, usize), index: usize, len: usize| {
            ((index * own) as isize - halo as isize, (index * own) as isize..len.min((index + 1) * own) as isize)
        };
        let (row, own_rows) = span(self.row_span(), band, pass.rows);
        let (col, own_cols) = span(self.col_span(), strip, pass.cols);
        let is_inside = col > 0 && col as usize + WARP_SIZE as usize * self.sizes.width < pass.cols;
        Tile { slices, row, col, own_rows, own_cols, is_inside }
    }
}
