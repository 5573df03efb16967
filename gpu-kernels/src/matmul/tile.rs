//! A block's tile of C: where it lies, and how it is written.

use cuda_std::__private::inline_on_a_gpu;
use cuda_std::__private::tuning::MATMUL;
use cuda_std::{global, unroll};

use super::{Product, Sizes, finish};
use crate::number::Float;

/// Its first row and column. Tiles are numbered down the columns of a band, so those at work together share operands.
#[inline(always)]
pub(super) fn corner(sizes: &Sizes, [down, across]: [usize; 2], number: usize) -> [usize; 2] {
    // Memory holds far fewer than 2³² tiles.
    let (number, down, in_band) = (number as u32, down as u32, (MATMUL.band_tiles * across as u32).max(1));
    let (top, within) = (number / in_band * MATMUL.band_tiles, number % in_band);
    let height = (down - top).clamp(1, MATMUL.band_tiles);
    [(top + within % height) as usize * sizes.tile[0], (within / height) as usize * sizes.tile[1]]
}

/// The elements of C for which a block has sums.
pub struct Tile<T> {
    product: Product<T>,
    /// The element of the first sum.
    origin: *mut T,
    /// The rows and the columns that are the block's to write, each from a first to an end.
    own: [[u32; 2]; 2],
    has_packets: bool,
}

impl<T: Float> Tile<T> {
    /// The sums start at `origin`, and the block owns those from `corner` on.
    #[inline(always)]
    pub(super) fn new(product: Product<T>, sizes: &Sizes, origin: [usize; 2], corner: [usize; 2]) -> Self {
        let (shape, mut own) = (product.shape, [[0; 2]; 2]);
        unroll!(2, |side| {
            let end = (shape.lines[side] - origin[side]).min(sizes.tile[side]);
            own[side] = [(corner[side] - origin[side]) as u32, end as u32];
        });
        let has_packets = global::is_aligned::<T, 4>(product.c) & (shape.c_pitch | shape.lines[1]).is_multiple_of(4);
        Self { product, origin: product.c.wrapping_add(origin[0] * shape.c_pitch + origin[1]), own, has_packets }
    }

    #[inline(always)]
    fn owns(&self, row: usize, col: usize) -> bool {
        let [[top, bottom], [left, right]] = self.own;
        (row as u32 >= top) & ((row as u32) < bottom) & (col as u32 >= left) & ((col as u32) < right)
    }

    /// Finishes `W` neighbouring elements, of which the first is in a column that `W` divides.
    ///
    /// # Safety
    /// No other thread may use them.
    #[inline_on_a_gpu]
    pub(super) unsafe fn store<const W: usize>(&self, row: usize, col: usize, mut sums: [T; W]) {
        let (Product { shape, alpha, beta, .. }, mut old) = (self.product, [T::zeroed(); W]);
        let (first, reads) = (self.origin.wrapping_add(row * shape.c_pitch + col), beta != T::zeroed());
        // SAFETY: what the block owns is inside C, and with packets it owns all of one or none.
        unsafe {
            if !self.has_packets {
                unroll!(W, |i| if self.owns(row, col + i) {
                    let old = if reads { global::read(first, i) } else { T::zeroed() };
                    global::write(first, i, finish(alpha, sums[i], beta, old));
                });
            } else if self.owns(row, col) {
                if reads {
                    old = global::read_packet(first, 0);
                }
                unroll!(W, |i| sums[i] = finish(alpha, sums[i], beta, old[i]));
                global::write_packet(first, 0, sums);
            }
        }
    }
}
