//! Multiplies f64s with [`warp::mma_m16n8k4`].
//!
//! Half a warp reads 4 lines by 4 of k at a time. So a tile is kept as such squares, each of which fills the banks once
//! whichever way its operand runs.

use cuda_std::__private::inline_on_a_gpu;
use cuda_std::shared::Shared;
use cuda_std::{unroll, warp};

use super::{Sizes, Strides, Tile, Unit};

const TURNS: usize = 4;
/// From one square to the next along k, and along the lines. Either way, neighbours start a quarter of the banks apart.
const SQUARE_PITCH: usize = 16 + 4;
const BAND_PITCH: usize = TURNS * SQUARE_PITCH + 4;
/// A warp's sums are this many instructions wide.
const N: usize = 4;

/// 2 × `WARPS_ACROSS` warps, each with `16 * M` × 32 sums.
pub struct TensorCores<const M: usize, const WARPS_ACROSS: usize>;

impl<const M: usize, const WARPS_ACROSS: usize> TensorCores<M, WARPS_ACROSS> {
    /// Where the sums of a thread's warp start.
    #[inline(always)]
    fn corner(rank: usize) -> [usize; 2] {
        [rank / 32 / WARPS_ACROSS * 16 * M, rank / 32 % WARPS_ACROSS * 8 * N]
    }
}

impl<const M: usize, const WARPS_ACROSS: usize> Unit<f64> for TensorCores<M, WARPS_ACROSS> {
    const SIZES: Sizes = {
        let tile = [2 * 16 * M, WARPS_ACROSS * 8 * N];
        let rooms = [tile[0] / 4 * BAND_PITCH, tile[1] / 4 * BAND_PITCH];
        Sizes { tile, threads: 2 * WARPS_ACROSS * 32, k_step: 4 * TURNS, rooms }
    };
    const TURNS: usize = TURNS;
    type Sums = [[[f64; 4]; N]; M];
    type Fragments = ([[f64; 2]; M], [f64; N]);

    #[inline(always)]
    fn slot(_: usize, strides: Strides, [line, k]: [usize; 2]) -> usize {
        let within = if strides.run_along_k() { line % 4 * 4 + k % 4 } else { k % 4 * 4 + line % 4 };
        line / 4 * BAND_PITCH + k / 4 * SQUARE_PITCH + within
    }

    #[inline(always)]
    fn first_read(side: usize, rank: usize) -> [usize; 2] {
        [Self::corner(rank)[side] + rank % 32 / 4, rank % 4]
    }

    #[inline_on_a_gpu]
    unsafe fn read(shared: Shared<f64>, firsts: [usize; 2], turn: usize) -> Self::Fragments {
        let (mut a, mut b) = ([[0.0; 2]; M], [0.0; N]);
        // SAFETY: the caller's condition.
        unsafe {
            unroll!(2 * M, |i| a[i / 2][i % 2] = shared.read(firsts[0] + turn * SQUARE_PITCH + 2 * i * BAND_PITCH));
            unroll!(N, |j| b[j] = shared.read(firsts[1] + turn * SQUARE_PITCH + 2 * j * BAND_PITCH));
        }
        (a, b)
    }

    #[inline_on_a_gpu]
    unsafe fn multiply(sums: &mut Self::Sums, (a, b): Self::Fragments) {
        unroll!(M, |i| unroll!(N, |turn| {
            let j = if i.is_multiple_of(2) { turn } else { N - 1 - turn };
            // SAFETY: the caller's condition.
            sums[i][j] = unsafe { warp::mma_m16n8k4(a[i], b[j], sums[i][j]) };
        }));
    }

    #[inline_on_a_gpu]
    unsafe fn store(sums: &Self::Sums, rank: usize, tile: &Tile<f64>) {
        let [top, left] = Self::corner(rank);
        unroll!(2 * M, |i| unroll!(N, |j| {
            let pair = [sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]];
            // SAFETY: each sum is one thread's.
            unsafe { tile.store(top + 8 * i + rank % 32 / 4, left + 8 * j + rank % 4 * 2, pair) };
        }));
    }
}
