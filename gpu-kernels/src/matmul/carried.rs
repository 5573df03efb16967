//! Carries the operands through registers, to one half of shared memory while the other is read.

use cuda_std::__private::{aligned_barrier, inline_on_a_gpu};
use cuda_std::shared::Shared;
use cuda_std::{block, global, grid, unroll};

use super::{Lanes, Product, Sizes, Strides, Tile, Unit, first_slots, tile};
use crate::number::Float;

/// The elements in a packet.
pub const WIDTH: usize = 4;
/// The most slabs in an operand's tile.
const MOST_SLABS: usize = 2;

/// One thread's part in carrying an operand.
struct Feed<T, const M: usize, const N: usize, const K: usize, const SIDE: usize, const ALIGNED: bool> {
    strides: Strides,
    /// Its packet in the next step's first slab.
    source: *const T,
    k: u32,
    /// How much of its packet in each slab is not past the last line.
    counts: [u32; MOST_SLABS],
    slot: usize,
    carried: [[T; WIDTH]; MOST_SLABS],
}

impl<T: Float, const M: usize, const N: usize, const K: usize, const SIDE: usize, const ALIGNED: bool>
    Feed<T, M, N, K, SIDE, ALIGNED>
{
    const SIZES: Sizes = <Lanes<M, N, K> as Unit<T>>::SIZES;
    const SLAB: usize = Self::SIZES.slab(WIDTH);
    const SLABS: usize = Self::SIZES.tile[SIDE] / Self::SLAB;

    #[inline(always)]
    fn slot(strides: Strides, at: [usize; 2]) -> usize {
        <Lanes<M, N, K> as Unit<T>>::slot(SIDE, strides, at)
    }

    #[inline(always)]
    fn new(product: &Product<T>, corner: [usize; 2], rank: usize) -> Self {
        let (strides, mut counts) = (product.shape.strides[SIDE], [0; MOST_SLABS]);
        let [line, k] = Self::SIZES.packet_of(rank, WIDTH, strides);
        unroll!(Self::SLABS, |slab| {
            let lines = product.shape.lines[SIDE].saturating_sub(corner[SIDE] + line + slab * Self::SLAB);
            counts[slab] = lines.min(WIDTH) as u32 * if strides.run_along_k() { WIDTH as u32 } else { 1 };
        });
        let source = product.operands[SIDE].wrapping_add((corner[SIDE] + line) * strides.line + k * strides.k);
        let slot = SIDE * Self::SIZES.rooms[0] + Self::slot(strides, [line, k]);
        Self { strides, source, k: k as u32, counts, slot, carried: [[T::zeroed(); WIDTH]; MOST_SLABS] }
    }

    /// Starts to load the next tile, which has `depth` of k. Past that, the product is -0, which changes no sum.
    #[inline_on_a_gpu]
    unsafe fn fetch(&mut self, depth: u32) {
        let most = depth.saturating_sub(self.k) * if self.strides.run_along_k() { 1 } else { WIDTH as u32 };
        unroll!(Self::SLABS, |slab| {
            let (count, at) = (most.min(self.counts[slab]), slab * Self::SLAB * self.strides.line);
            self.carried[slab] = [if SIDE == 0 { -T::zeroed() } else { T::zeroed() }; WIDTH];
            // SAFETY: the count keeps each read inside the matrix. In an aligned one it is 0, or a whole packet or
            // more.
            unsafe {
                if !ALIGNED {
                    unroll!(WIDTH, |i| if (i as u32) < count {
                        self.carried[slab][i] = global::read(self.source, at + i);
                    });
                } else if count > 0 {
                    self.carried[slab] = global::read_packet(self.source, at);
                }
            }
        });
        self.source = self.source.wrapping_add(K * self.strides.k);
    }

    /// Stores that tile in the half of shared memory that starts at `half`.
    #[inline_on_a_gpu]
    unsafe fn stash(&self, shared: Shared<T>, half: usize) {
        // SAFETY: each slot has one writer, and the caller's barriers keep readers away.
        unroll!(Self::SLABS, |slab| unsafe {
            let first = half + self.slot + slab * Self::SLAB;
            match self.strides.run_along_k() {
                true => {
                    unroll!(WIDTH, |k| shared.write(first + Self::slot(self.strides, [0, k]), self.carried[slab][k]))
                }
                false => shared.write_packet(first, self.carried[slab]),
            }
        });
    }
}

/// Computes the product.
///
/// # Safety
/// The matrices must be as the shape says. `shared` must hold two stages, and blocks must have the unit's threads. If
/// `ALIGNED`, A and B must be made of whole, aligned packets.
#[inline(always)]
pub unsafe fn multiply<T: Float, const M: usize, const N: usize, const K: usize, const ALIGNED: bool>(
    product: Product<T>,
    shared: Shared<T>,
) {
    let (shape, sizes) = (product.shape, <Lanes<M, N, K> as Unit<T>>::SIZES);
    let (tiles, rank) = (sizes.tiles(&shape), block::thread_rank() as usize % sizes.threads);
    let [in_a, in_b] = first_slots::<T, Lanes<M, N, K>>(&shape, rank);
    for number in grid::block_stride(tiles[0] * tiles[1]) {
        let corner = tile::corner(&sizes, tiles, number);
        let mut a = Feed::<T, M, N, K, 0, ALIGNED>::new(&product, corner, rank);
        let mut b = Feed::<T, M, N, K, 1, ALIGNED>::new(&product, corner, rank);
        let (mut sums, mut half, mut k_left) = (bytemuck::Zeroable::zeroed(), 0, shape.k);
        // SAFETY: the caller's condition. A half is written only after a barrier that follows its
        // last reads, and read only after a barrier that follows its writes.
        unsafe {
            a.fetch(k_left.min(K) as u32);
            b.fetch(k_left.min(K) as u32);
            aligned_barrier();
            a.stash(shared, half);
            b.stash(shared, half);
            aligned_barrier();
            let mut next = Lanes::<M, N, K>::read(shared, [in_a, in_b], 0);
            while k_left > 0 {
                k_left = k_left.saturating_sub(K);
                a.fetch(k_left.min(K) as u32);
                b.fetch(k_left.min(K) as u32);
                unroll!(K, |k| {
                    let fragments = next;
                    if k == K - 1 {
                        half = sizes.stage_len() - half;
                        a.stash(shared, half);
                        b.stash(shared, half);
                        aligned_barrier();
                    }
                    next = Lanes::<M, N, K>::read(shared, [half + in_a, half + in_b], (k + 1) % K);
                    <Lanes<M, N, K> as Unit<T>>::multiply(&mut sums, fragments);
                });
            }
            Lanes::<M, N, K>::store(&sums, rank, &Tile::new(product, &sizes, corner, corner));
        }
    }
}
