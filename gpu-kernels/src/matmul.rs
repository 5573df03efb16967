//! The tuned matrix product.
//!
//! A block of 16 × 16 threads owns a tile of C, and each thread keeps `M` × `N` blocks of 4 × 4 of
//! it in registers. The block walks along k, `K` at a time. While it multiplies from one half of
//! shared memory, the next tiles of A and B are on their way to the other half.

use cuda_std::__private::aligned_barrier;
use cuda_std::__private::tuning::MatmulTile;
use cuda_std::shared::Shared;
use cuda_std::{block, global, grid, unroll};

use crate::number::Float;

/// The threads in a block.
pub const THREADS: usize = 256;
/// The rows or columns of a tile for each block of 4 × 4 that a thread has along that axis.
pub const SPAN: usize = 64;
/// A is stored transposed. This much padding puts a warp's stores in different banks.
const PADDING: usize = 4;

/// The rows and columns of C that a block owns in a large product.
pub const fn large_tile_shape<T>() -> [usize; 2] {
    [MatmulTile::large::<T>().down * SPAN, MatmulTile::large::<T>().across * SPAN]
}

/// The elements of shared memory that [`multiply`] needs.
pub const fn shared_len(m: usize, n: usize, k: usize) -> usize {
    2 * k * ((m + n) * SPAN + PADDING)
}

/// `c = alpha * a * b + beta * c`, where `a` is `m` × `k` and `b` is `k` × `n`.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Product<T> {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub alpha: T,
    pub a: *const T,
    pub b: *const T,
    pub beta: T,
    pub c: *mut T,
}

/// The most packets of either matrix that a thread carries to shared memory in one step.
const CARRIED: usize = 4;

/// One thread's part in moving tiles from global to shared memory, and from there to registers.
struct Feed<T, const M: usize, const N: usize, const K: usize, const ALIGNED: bool> {
    product: Product<T>,
    shared: Shared<T>,
    rank: usize,
    /// The index of this thread's next packet in each of its rows of A, and in B.
    a_at: [usize; CARRIED],
    b_at: usize,
    /// How many of this thread's four columns of B exist.
    b_cols: u32,
    /// How much of k has yet to be fetched.
    k_left: usize,
    carried: [[[T; 4]; CARRIED]; 2],
}

impl<T: Float, const M: usize, const N: usize, const K: usize, const ALIGNED: bool> Feed<T, M, N, K, ALIGNED> {
    const A_PITCH: usize = M * SPAN + PADDING;
    const B_PITCH: usize = N * SPAN;
    const HALF: usize = shared_len(M, N, K) / 2;
    const A_PACKETS: usize = M * SPAN * K / 4 / THREADS;
    const B_PACKETS: usize = N * SPAN * K / 4 / THREADS;

    /// The row and k of this thread's `i`th packet in A's tile.
    #[inline(always)]
    fn in_a(rank: usize, i: usize) -> (usize, usize) {
        (rank / (K / 4) + i * (THREADS * 4 / K), rank % (K / 4) * 4)
    }

    /// The k and column of this thread's `i`th packet in B's tile.
    #[inline(always)]
    fn in_b(rank: usize, i: usize) -> (usize, usize) {
        (rank / (Self::B_PITCH / 4) + i * (THREADS * 4 / Self::B_PITCH), rank % (Self::B_PITCH / 4) * 4)
    }

    /// Rows past the end of A repeat its last. Their results are never stored.
    #[inline(always)]
    fn new(product: Product<T>, shared: Shared<T>, top: usize, left: usize) -> Self {
        let rank = block::thread_rank() as usize % THREADS;
        let mut a_at = [0; CARRIED];
        unroll!(Self::A_PACKETS, |i| {
            let (row, k) = Self::in_a(rank, i);
            a_at[i] = (top + row).min(product.m - 1) * product.k + k;
        });
        let (k, col) = Self::in_b(rank, 0);
        let (b_at, b_cols) = (k * product.n + left + col, product.n.saturating_sub(left + col).min(4) as u32);
        Self { product, shared, rank, a_at, b_at, b_cols, k_left: product.k, carried: [[[T::zeroed(); 4]; CARRIED]; 2] }
    }

    /// Starts to load the next tiles. Past the end of k, the product is -0, which changes no sum.
    #[inline(always)]
    unsafe fn fetch(&mut self) {
        let (Product { a, b, n, .. }, k_left) = (self.product, self.k_left.min(K) as u32);
        // SAFETY: the counts keep each read inside its matrix.
        unsafe {
            unroll!(Self::A_PACKETS, |i| {
                let count = k_left.saturating_sub(Self::in_a(self.rank, i).1 as u32);
                self.carried[0][i] = read::<T, ALIGNED>(a, self.a_at[i], count, -T::zeroed());
                self.a_at[i] += K;
            });
            unroll!(Self::B_PACKETS, |i| {
                let count = if (Self::in_b(self.rank, i).0 as u32) < k_left { self.b_cols } else { 0 };
                self.carried[1][i] = read::<T, ALIGNED>(b, self.b_at + Self::in_b(0, i).0 * n, count, T::zeroed());
            });
        }
        self.b_at += K * n;
        self.k_left = self.k_left.saturating_sub(K);
    }

    /// Stores the fetched tiles in the half of shared memory that starts at `half`.
    #[inline(always)]
    unsafe fn stash(&self, half: usize) {
        // SAFETY: each slot has one writer, and the caller's barriers keep readers away.
        unsafe {
            unroll!(Self::A_PACKETS, |i| {
                let (row, k) = Self::in_a(self.rank, i);
                unroll!(4, |j| self.shared.write(half + (k + j) * Self::A_PITCH + row, self.carried[0][i][j]));
            });
            unroll!(Self::B_PACKETS, |i| {
                let (k, col) = Self::in_b(self.rank, i);
                self.shared.write_packet(half + K * Self::A_PITCH + k * Self::B_PITCH + col, self.carried[1][i]);
            });
        }
    }

    /// Where this thread's first 4 × 4 block lies in the tile. A warp covers 4 × 8 blocks, so that
    /// its lanes share what they read.
    #[inline(always)]
    fn corner(&self) -> (usize, usize) {
        let (warp, lane) = (self.rank / 32, self.rank % 32);
        (4 * (warp / 2 * 4 + lane / 16 * 2 + lane % 2), 4 * (warp % 2 * 8 + lane / 2 % 8))
    }

    /// This thread's part of column `k` of A's tile, and of row `k` of B's.
    #[inline(always)]
    unsafe fn fragments(&self, half: usize, k: usize) -> ([[T; 4]; M], [[T; 4]; N]) {
        let (mut a, mut b, (row, col)) = ([[T::zeroed(); 4]; M], [[T::zeroed(); 4]; N], self.corner());
        // SAFETY: the caller's barriers follow the writes.
        unsafe {
            unroll!(M, |i| a[i] = self.shared.read_packet(half + row + k * Self::A_PITCH + i * SPAN));
            unroll!(N, |j| b[j] =
                self.shared.read_packet(half + col + K * Self::A_PITCH + k * Self::B_PITCH + j * SPAN));
        }
        (a, b)
    }
}

/// Computes the product. Each element is one chain of fused multiply-adds in the order of k.
///
/// # Safety
/// The matrices must have the stated sizes, `m` and `n` not zero, and `c` must overlap neither of
/// the others. `shared` must hold [`shared_len`] elements, and blocks must have [`THREADS`] threads.
/// If `ALIGNED`, `n` and `k` must be multiples of 4, and the matrices aligned to 16 bytes.
#[inline(always)]
pub unsafe fn multiply<T: Float, const M: usize, const N: usize, const K: usize, const ALIGNED: bool>(
    product: Product<T>,
    shared: Shared<T>,
) {
    let across = product.n.div_ceil(N * SPAN).max(1);
    for tile in grid::block_stride(product.m.div_ceil(M * SPAN) * across) {
        let (top, left) = (tile / across * M * SPAN, tile % across * N * SPAN);
        let mut feed = Feed::<T, M, N, K, ALIGNED>::new(product, shared, top, left);
        let mut sums: [[[[T; 4]; N]; 4]; M] = bytemuck::Zeroable::zeroed();
        let mut half = 0;
        // SAFETY: the caller's condition. A half is written only after a barrier that follows its
        // last reads, and read only after a barrier that follows its writes.
        unsafe {
            feed.fetch();
            aligned_barrier();
            feed.stash(half);
            aligned_barrier();
            let mut next = feed.fragments(half, 0);
            for _ in 0..product.k.div_ceil(K) {
                feed.fetch();
                unroll!(K, |k| {
                    let (a, b) = next;
                    if k == K - 1 {
                        half = Feed::<T, M, N, K, ALIGNED>::HALF - half;
                        feed.stash(half);
                        aligned_barrier();
                    }
                    next = feed.fragments(half, (k + 1) % K);
                    unroll!(4 * M, |row| unroll!(4 * N, |turn| {
                        // Going back and forth lets each instruction reuse an operand of the last.
                        let col = if row.is_multiple_of(2) { turn } else { 4 * N - 1 - turn };
                        let sum = &mut sums[row / 4][row % 4][col / 4][col % 4];
                        *sum = a[row / 4][row % 4].mul_add(b[col / 4][col % 4], *sum);
                    }));
                });
            }
            let (row, col) = feed.corner();
            unroll!(4 * M, |i| unroll!(N, |j| {
                store::<T, ALIGNED>(
                    &product,
                    top + row + i / 4 * SPAN + i % 4,
                    left + col + j * SPAN,
                    sums[i / 4][i % 4][j],
                );
            }));
        }
    }
}

/// An element of C, given its `old` value, which counts for nothing if `beta` is zero.
#[inline(always)]
pub(crate) fn finish<T: Float>(alpha: T, sum: T, beta: T, old: T) -> T {
    if beta == T::zeroed() { alpha * sum } else { alpha.mul_add(sum, beta * old) }
}

/// Finishes four neighbouring elements of C. If `beta` is zero, C is not read.
#[inline(always)]
unsafe fn store<T: Float, const ALIGNED: bool>(product: &Product<T>, row: usize, col: usize, sums: [T; 4]) {
    let Product { m, n, alpha, beta, c, .. } = *product;
    let count = if row < m { n.saturating_sub(col).min(4) as u32 } else { 0 };
    // SAFETY: `count` keeps the accesses inside C, and these elements are this thread's.
    unsafe {
        let old_count = if beta == T::zeroed() { 0 } else { count };
        let mut packet = read::<T, ALIGNED>(c, row * n + col, old_count, T::zeroed());
        unroll!(4, |i| packet[i] = finish(alpha, sums[i], beta, packet[i]));
        if !ALIGNED {
            unroll!(4, |i| if (i as u32) < count {
                global::write(c, row * n + col + i, packet[i]);
            });
        } else if count > 0 {
            global::write_packet(c, row * n + col, packet);
        }
    }
}

/// The first `count` of four elements, and then `padding`.
#[inline(always)]
unsafe fn read<T: Float, const ALIGNED: bool>(matrix: *const T, at: usize, count: u32, padding: T) -> [T; 4] {
    let mut packet = [padding; 4];
    // SAFETY: the caller's condition. In aligned matrices, `count` is 0 or at least 4.
    unsafe {
        if !ALIGNED {
            unroll!(4, |i| if (i as u32) < count {
                packet[i] = global::read(matrix, at + i);
            });
        } else if count > 0 {
            packet = global::read_packet(matrix, at);
        }
    }
    packet
}
