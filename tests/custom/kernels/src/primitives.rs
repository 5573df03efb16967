//! Scans, selections and reductions of parts, and what warps and blocks do together.

use gridstride_std::float::Real;
use gridstride_std::warp::{self, FULL_MASK};
use gridstride_std::{Index, block, grid, kernel, reduce, scan, select, shared};

/// Composes the maps `y -> a * y + b`, which do not commute.
pub fn compose(f: [u32; 2], g: [u32; 2]) -> [u32; 2] {
    [g[0].wrapping_mul(f[0]), g[0].wrapping_mul(f[1]).wrapping_add(g[1])]
}

#[scan(identity = [1, 0], combine = compose)]
pub fn recurrence(a: &u32, b: &u32) -> [u32; 2] {
    [*a, *b]
}

/// Values of odd sizes. It also clears what it has read.
#[scan(N = [3, 61], identity = [0; N], combine = |a, b| core::array::from_fn(|i| a[i].wrapping_add(b[i])))]
pub fn running_bytes<const N: usize>(Index([i]): Index<1>, x: &mut u8) -> [u8; N] {
    let x = core::mem::take(x);
    core::array::from_fn(|byte| x ^ (i + byte) as u8)
}

#[select(T = [f32, f64])]
pub fn above<T: Real>(limit: T, x: &T) -> bool {
    *x > limit
}

/// Runs over no array of its own.
#[select]
pub fn changes(Index([i]): Index<1>, x: &[u32]) -> Option<[u32; 3]> {
    (i == 0 || x[i] != x[i - 1]).then(|| [i as u32, x[i], 7])
}

#[reduce(identity = [0; 2], combine = |a, b| [a[0] + b[0], a[1].max(b[1])])]
pub fn weighted_and_peak(x: &u32, weights: &u8) -> [u64; 2] {
    [u64::from(*x) * u64::from(*weights), u64::from(*x)]
}

struct Counter;

/// Sums the elements' positions, and counts its visits. Its `impl` could not stand in each of its kernels.
#[reduce(identity = 0, combine = |a, b| a + b)]
pub fn positions(Index([row, col]): Index<2>, visits: &mut u32) -> u32 {
    #[allow(non_local_definitions)]
    impl Counter {
        const STEP: u32 = 1;
    }
    *visits += Counter::STEP;
    (1000 * row + col) as u32
}

/// Each thread's exclusive, inclusive and total in its warp and in its block, and the block's sum of the `b`s.
#[kernel]
pub unsafe fn prefixes(maps: &[[u32; 2]], found: *mut [[u32; 2]; 7]) {
    let (map, none) = (maps[grid::thread_rank()], [0; 2]);
    // SAFETY: the whole block is here.
    unsafe {
        let (lanes, threads) = (warp::scan(map, compose), block::scan(map, compose));
        let sum = block::all_reduce(map[1], u32::wrapping_add);
        *found.add(grid::thread_rank()) = [
            lanes.exclusive.unwrap_or(none),
            lanes.inclusive,
            lanes.total,
            threads.exclusive.unwrap_or(none),
            threads.inclusive,
            threads.total,
            [sum, block::all_reduce(1, u32::wrapping_add)],
        ];
    }
}

/// Sorts `len` elements, at most 1,000, in one block.
#[kernel]
pub unsafe fn sort_in_block(x: *mut i32, len: usize) {
    let tile = shared![i32; 1000];
    // SAFETY: the whole block is here, and the sort waits before and after.
    unsafe {
        block::stride(len).for_each(|i| tile.write(i, *x.add(i)));
        block::sort(tile, len, |a, b| a < b);
        block::stride(len).for_each(|i| *x.add(i) = tile.read(i));
    }
}

/// The lanes that match in 1, 2, 4 and 8 bytes, those that all match, and those that are active in a branch.
#[kernel]
pub unsafe fn matches(x: &[u64], found: *mut [u32; 6]) {
    let x = x[grid::thread_rank()];
    // SAFETY: the whole warp is here, but for the branch.
    unsafe {
        *found.add(grid::thread_rank()) = [
            warp::warp_match_any(FULL_MASK, x as u8),
            warp::warp_match_any(FULL_MASK, x as u16),
            warp::warp_match_any(FULL_MASK, x as u32),
            warp::warp_match_any(FULL_MASK, x),
            warp::warp_match_all(FULL_MASK, (x >> 40) as u8).unwrap_or(0),
            0,
        ];
        if x & 1 == 1 {
            (*found.add(grid::thread_rank()))[5] = warp::activemask();
        }
    }
}

/// One warp's `c += a * b`, for row-major matrices of 16 × 4, 4 × 8 and 16 × 8.
///
/// # Safety
/// A block must be one warp, and `c` must hold its matrix.
#[kernel]
pub unsafe fn small_product(a: &[f64], b: &[f64], c: *mut f64) {
    let (g, t) = (warp::lane_id() as usize / 4, warp::lane_id() as usize % 4);
    let places = [8 * g + 2 * t, 8 * g + 2 * t + 1, 8 * (g + 8) + 2 * t, 8 * (g + 8) + 2 * t + 1];
    // SAFETY: the caller's condition, and each element is one lane's.
    unsafe {
        let sums = warp::mma_m16n8k4([a[4 * g + t], a[4 * (g + 8) + t]], b[8 * t + g], places.map(|at| *c.add(at)));
        places.into_iter().zip(sums).for_each(|(at, sum)| *c.add(at) = sum);
    }
}
