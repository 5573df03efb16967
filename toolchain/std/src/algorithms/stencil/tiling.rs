//! How the fused kernels cut a field into tiles.

use core::ops::Range;

use super::neighbours::Neighbours;
use super::pass::{Edge, Pass};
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

/// How many tiles a pass has. The host counts them, which spares the kernels any long division.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Counts {
    /// The strips across the columns.
    strips: u32,
    /// How many of those are cut into `pieces`.
    cut: u32,
    pieces: u32,
    /// The bands down the rows.
    bands: u32,
    /// The blocks, each of which takes one tile.
    pub tasks: u32,
}

impl Counts {
    /// The tiles in each chunk of slices.
    pub fn per_chunk(&self) -> usize {
        self.across() as usize * self.bands as usize
    }

    #[inline(always)]
    fn across(&self) -> u32 {
        self.strips + self.cut * (self.pieces - 1)
    }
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
    /// None of its packets crosses a side.
    pub has_whole_packets: bool,
}

/// The tiles along the rows or the columns.
#[derive(Clone, Copy)]
struct Span {
    len: usize,
    extent: usize,
    halo: usize,
    /// There is a halo beyond the sides too.
    wraps: bool,
}

impl Span {
    #[inline(always)]
    fn own(self) -> usize {
        self.extent - 2 * self.halo
    }

    fn count(self) -> usize {
        self.len.saturating_sub(if self.wraps { 0 } else { 2 * self.halo }).div_ceil(self.own()).max(1)
    }

    /// Where a tile starts, and the cells that it writes.
    #[inline(always)]
    fn tile(self, index: u32, count: u32) -> (isize, Range<isize>) {
        let (halo, own) = (self.halo as isize, self.own() as isize);
        let start = index as isize * own - if self.wraps { halo } else { 0 };
        let end = if index + 1 == count { self.len as isize } else { start + halo + own };
        (start, if index == 0 { 0 } else { start + halo }..end)
    }
}

impl Tiling {
    /// The tiling for rules over `N`, with at most `depth` fused steps if the rule's author chose.
    pub const fn of<N: Neighbours>(depth: Option<usize>) -> Self {
        let bytes = size_of::<N::Cell>();
        Self {
            rank: N::RANK,
            step_width: packet_len(&[bytes]),
            sizes: Fused::of(N::RANK, bytes, N::CORNERS).within(depth),
        }
    }

    /// The threads in the largest block of the fused kernel.
    pub const fn max_threads(&self) -> u32 {
        self.sizes.most_warps as u32 * WARP_SIZE
    }

    /// The most steps in a pass whose blocks have so many `warps`.
    #[inline(always)]
    pub const fn depth(&self, warps: usize) -> usize {
        self.sizes.levels * if self.rank == 2 { warps } else { 1 }
    }

    /// The rows of a 3D tile.
    #[inline(always)]
    pub const fn height(&self, warps: usize) -> usize {
        warps * (WARP_SIZE as usize / self.sizes.lanes) * self.sizes.rows
    }

    /// The shared memory that a launch must provide, for cells of `bytes`.
    pub const fn shared_bytes(&self, warps: usize, bytes: usize) -> usize {
        let Fused { levels, rows, width, .. } = self.sizes;
        if self.rank == 3 { levels * (rows + 2) * width * bytes * warps * WARP_SIZE as usize } else { 0 }
    }

    /// Along the rows and the columns. There, halos are whole packets.
    #[inline(always)]
    fn spans(&self, pass: &Pass) -> [Span; 2] {
        let (Fused { width, lanes, .. }, warps) = (self.sizes, pass.warps as usize);
        let (depth, wraps) = (self.depth(warps), self.rank == 1 || pass.edge == Edge::Periodic);
        let (extent, halo) = if self.rank == 3 { (self.height(warps), depth) } else { (1, 0) };
        let cols = Span { len: pass.cols, extent: lanes * width, halo: depth.next_multiple_of(width), wraps };
        [Span { len: pass.rows, extent, halo, wraps }, cols]
    }

    /// The counts for a pass, if they fit their type.
    ///
    /// A 2D strip whose packets cross a side is slower. Its chunks are cut into `pieces`, so that the other blocks do
    /// not wait for it.
    pub fn count(&self, pass: &Pass, pieces: u32) -> Option<Counts> {
        let [rows, cols] = self.spans(pass);
        let strips = cols.count();
        let inside = match cols.wraps {
            true => (cols.len.saturating_sub(cols.halo) / cols.own()).saturating_sub(1),
            false => strips - 1,
        };
        let is_ragged = self.rank == 2 && !cols.len.is_multiple_of(self.sizes.width);
        let cut = if is_ragged && inside > 0 { (strips - inside) as u32 } else { 0 };
        let (strips, bands) =
            (u32::try_from(strips).ok().filter(|&strips| strips < 1 << 31)?, rows.count().try_into().ok()?);
        let counts = Counts { strips, cut, pieces, bands, tasks: 0 };
        let tasks = counts.per_chunk().checked_mul((pass.end - pass.first + pass.shortfall).div_ceil(pass.chunk))?;
        (tasks < 1 << 31).then_some(Counts { tasks: tasks as u32, ..counts })
    }

    #[inline(always)]
    pub(super) fn tile(&self, pass: &Pass, task: u32) -> Tile {
        let (Counts { strips, cut, pieces, bands, .. }, [rows, cols]) = (pass.counts, self.spans(pass));
        let (whole, pieces, across, bands) = (strips - cut, pieces.max(1), pass.counts.across().max(1), bands.max(1));
        let (place, band, chunk) = (task % across, task / across % bands, task / across / bands);
        let start = pass.first + (chunk as usize * pass.chunk).saturating_sub(pass.shortfall);
        let len = (pass.end.min(pass.first + (chunk as usize + 1) * pass.chunk - pass.shortfall) - start) as u32;
        // The whole strips come first. The cut ones follow, and in a periodic field wrap around to the first strip.
        let (nth, part) = match place.checked_sub(whole) {
            None => (place, 0..len),
            Some(piece) => {
                let bound = |piece: u32| len.min(piece * len.div_ceil(pieces));
                (whole + piece / pieces, bound(piece % pieces)..bound(piece % pieces + 1))
            }
        };
        let nth = nth + u32::from(cols.wraps & (cut > 0));
        let ((row, own_rows), (col, own_cols)) =
            (rows.tile(band, bands), cols.tile(if nth == strips { 0 } else { nth }, strips));
        let end = col + cols.extent as isize;
        Tile {
            slices: start + part.start as usize..start + part.end as usize,
            row,
            col,
            own_rows,
            own_cols,
            is_inside: (col > 0) & (end < pass.cols as isize),
            has_whole_packets: (col >= 0) & (end <= pass.cols as isize) | pass.cols.is_multiple_of(self.sizes.width),
        }
    }
}
