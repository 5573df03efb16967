//! Multiplies with each lane's own fused multiply-adds.

use cuda_std::__private::inline_on_a_gpu;
use cuda_std::shared::Shared;
use cuda_std::unroll;

use super::{Sizes, Strides, Tile, Unit};
use crate::number::Float;

/// The lines of a tile for each block of 4 × 4 that a thread has along that axis.
const SPAN: usize = 64;
/// A tile lies with k outermost. This much padding puts a warp's stores in different banks.
const PADDING: usize = 4;

/// 16 × 16 threads, each with `M` × `N` blocks of 4 × 4 sums. A step takes `K` of k, one in each turn.
pub struct Lanes<const M: usize, const N: usize, const K: usize>;

impl<const M: usize, const N: usize, const K: usize> Lanes<M, N, K> {
    const PITCHES: [usize; 2] = [M * SPAN + PADDING, N * SPAN + PADDING];

    /// Where a thread's first block lies. A warp covers 4 × 8 blocks, so that its lanes share what they read.
    #[inline(always)]
    fn corner(rank: usize) -> [usize; 2] {
        let (warp, lane) = (rank / 32, rank % 32);
        [4 * (warp / 2 * 4 + lane / 16 * 2 + lane % 2), 4 * (warp % 2 * 8 + lane / 2 % 8)]
    }
}

impl<T: Float, const M: usize, const N: usize, const K: usize> Unit<T> for Lanes<M, N, K> {
    const SIZES: Sizes = Sizes {
        tile: [M * SPAN, N * SPAN],
        threads: 256,
        k_step: K,
        rooms: [K * Self::PITCHES[0], K * Self::PITCHES[1]],
    };
    const TURNS: usize = K;
    type Sums = [[[[T; 4]; N]; 4]; M];
    type Fragments = ([[T; 4]; M], [[T; 4]; N]);

    #[inline(always)]
    fn slot(side: usize, _: Strides, [line, k]: [usize; 2]) -> usize {
        k * Self::PITCHES[side] + line
    }

    #[inline(always)]
    fn first_read(side: usize, rank: usize) -> [usize; 2] {
        [Self::corner(rank)[side], 0]
    }

    #[inline_on_a_gpu]
    unsafe fn read(shared: Shared<T>, firsts: [usize; 2], turn: usize) -> Self::Fragments {
        let (mut a, mut b) = ([[T::zeroed(); 4]; M], [[T::zeroed(); 4]; N]);
        // SAFETY: the caller's condition.
        unsafe {
            unroll!(M, |i| a[i] = shared.read_packet(firsts[0] + turn * Self::PITCHES[0] + i * SPAN));
            unroll!(N, |j| b[j] = shared.read_packet(firsts[1] + turn * Self::PITCHES[1] + j * SPAN));
        }
        (a, b)
    }

    #[inline_on_a_gpu]
    unsafe fn multiply(sums: &mut Self::Sums, (a, b): Self::Fragments) {
        // Going back and forth lets each instruction reuse an operand of the last.
        unroll!(4 * N, |col| unroll!(4 * M, |turn| {
            let row = if col.is_multiple_of(2) { turn } else { 4 * M - 1 - turn };
            let sum = &mut sums[row / 4][row % 4][col / 4][col % 4];
            *sum = a[row / 4][row % 4].mul_add(b[col / 4][col % 4], *sum);
        }));
    }

    #[inline_on_a_gpu]
    unsafe fn store(sums: &Self::Sums, rank: usize, tile: &Tile<T>) {
        let [row, col] = Self::corner(rank);
        // SAFETY: each sum is one thread's.
        unroll!(4 * M, |i| unroll!(N, |j| unsafe {
            tile.store(row + i / 4 * SPAN + i % 4, col + j * SPAN, sums[i / 4][i % 4][j]);
        }));
    }
}
