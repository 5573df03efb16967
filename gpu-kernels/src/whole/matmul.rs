//! The matrix product, blocked for the caches.
//!
//! A core owns a tile of C, and walks along k. At each turn it packs a block of B for its second cache, and passes
//! strips of A over that, while `M` × `N` sums stay in registers. A sum is carried from turn to turn unchanged, so each
//! element is still one chain of fused multiply-adds in the order of k.

use alloc::vec::Vec;
use core::ops::Range;
use core::slice;

use cuda_std::__private::tuning::PRODUCT;
use cuda_std::__private::whole::{cores, share, vectorised_into};

use crate::matmul::{Product, Shape, Strides, finish};
use crate::number::Float;

const CACHE_LINE: usize = 64;
/// Rows of a strip that are this far apart fall in different sets of the cache.
const A_PITCH: usize = PRODUCT.k_step + 16;
/// The most rows in a strip, which the other count divides.
const MOST_ROWS: usize = 12;

/// # Safety
/// The matrices must be as the shape says.
#[inline(never)]
pub unsafe fn multiply<T: Float>(product: Product<T>) {
    let Shape { lines: [m, n], k, .. } = product.shape;
    let workers = ((m * n).saturating_mul(k.max(1)) / PRODUCT.fewest_terms_per_core).clamp(1, cores());
    let cols = PRODUCT.tile_row_bytes / size_of::<T>();
    let across = n.div_ceil(cols);
    let down = m.div_ceil(PRODUCT.most_rows).max((PRODUCT.tiles_per_core * workers).div_ceil(across));
    let rows = m.div_ceil(down).next_multiple_of(MOST_ROWS);
    // SAFETY: tiles do not overlap.
    unsafe {
        share(m.div_ceil(rows) * across, workers, &|claims| {
            let mut scratch = Vec::new();
            for tile in claims {
                let (top, left) = (tile / across * rows, tile % across * cols);
                let (rows, cols) = (top..m.min(top + rows), left..n.min(left + cols));
                vectorised_into(
                    slice::from_mut(&mut scratch),
                    #[inline(always)]
                    |scratch, has_avx512| match (const { size_of::<T>() == 4 }, has_avx512) {
                        // Two vectors across, and as many rows as leave registers for the operands.
                        (true, false) => multiply_tile::<T, 6, 16>(product, rows, cols, &mut scratch[0]),
                        (false, false) => multiply_tile::<T, 6, 8>(product, rows, cols, &mut scratch[0]),
                        (true, true) => multiply_tile::<T, MOST_ROWS, 32>(product, rows, cols, &mut scratch[0]),
                        (false, true) => multiply_tile::<T, MOST_ROWS, 16>(product, rows, cols, &mut scratch[0]),
                    },
                );
            }
        });
    }
}

#[inline(always)]
unsafe fn multiply_tile<T: Float, const M: usize, const N: usize>(
    Product { shape: Shape { k, strides: [in_a, in_b], c_pitch, .. }, alpha, operands: [a, b], beta, c }: Product<T>,
    rows: Range<usize>,
    cols: Range<usize>,
    scratch: &mut Vec<T>,
) {
    let (panels, most_depth) = (cols.len().div_ceil(N), k.min(PRODUCT.k_step));
    let (b_len, sums_len) = (panels * most_depth * N, rows.len().div_ceil(M) * panels * M * N);
    scratch.resize(CACHE_LINE + b_len + sums_len + M * A_PITCH, T::zeroed());
    let skipped = scratch.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
    let (packed_b, rest) = scratch[skipped..].split_at_mut(b_len);
    let (sums, strip) = rest.split_at_mut(sums_len);
    sums.fill(T::zeroed());
    let (packed_b, sums) = (packed_b.as_chunks_mut::<N>().0, sums.as_chunks_mut::<N>().0.as_chunks_mut::<M>().0);
    // SAFETY: the rows and the columns are within the matrices. Stale padding only reaches sums that are not stored.
    unsafe {
        for first in (0..k).step_by(PRODUCT.k_step) {
            let depth = most_depth.min(k - first);
            pack(b.add(first * in_b.k + cols.start * in_b.line), in_b, [cols.len(), depth], packed_b);
            for (top, sums) in rows.clone().step_by(M).zip(sums.chunks_mut(panels)) {
                gather(a.add(top * in_a.line + first * in_a.k), in_a, [M.min(rows.end - top), depth], strip);
                for (sums, panel) in sums.iter_mut().zip(packed_b.chunks(depth)) {
                    accumulate(sums, strip.as_ptr(), panel);
                }
            }
        }
        for (nth, row) in rows.enumerate() {
            let outputs = slice::from_raw_parts_mut(c.add(row * c_pitch + cols.start), cols.len());
            for (outputs, sums) in outputs.chunks_mut(N).zip(&sums[nth / M * panels..]) {
                for (output, &sum) in outputs.iter_mut().zip(&sums[nth % M]) {
                    *output = finish(alpha, sum, beta, *output);
                }
            }
        }
    }
}

/// Lays out a block of B as panels of `N` columns.
#[inline(always)]
unsafe fn pack<T: Float, const N: usize>(
    b: *const T,
    strides: Strides,
    [cols, depth]: [usize; 2],
    panels: &mut [[T; N]],
) {
    // SAFETY: the caller's condition is that the block is within the matrix.
    unsafe {
        if strides.run_along_k() {
            for col in 0..cols {
                let (column, panel) =
                    (slice::from_raw_parts(b.add(col * strides.line), depth), &mut panels[col / N * depth..]);
                panel.iter_mut().zip(column).for_each(|(row, &value)| row[col % N] = value);
            }
            return;
        }
        for along in 0..depth {
            let (whole, rest) = slice::from_raw_parts(b.add(along * strides.k), cols).as_chunks::<N>();
            whole.iter().enumerate().for_each(|(panel, values)| panels[panel * depth + along] = *values);
            if !rest.is_empty() {
                panels[whole.len() * depth + along][..rest.len()].copy_from_slice(rest);
            }
        }
    }
}

/// Lays out some rows of A as a strip.
#[inline(always)]
unsafe fn gather<T: Float>(a: *const T, strides: Strides, [rows, depth]: [usize; 2], strip: &mut [T]) {
    // SAFETY: as in `pack`.
    unsafe {
        if strides.run_along_k() {
            for (row, to) in (0..rows).zip(strip.chunks_mut(A_PITCH)) {
                to[..depth].copy_from_slice(slice::from_raw_parts(a.add(row * strides.line), depth));
            }
            return;
        }
        for along in 0..depth {
            let column = slice::from_raw_parts(a.add(along * strides.k), rows);
            column.iter().enumerate().for_each(|(row, &value)| strip[row * A_PITCH + along] = value);
        }
    }
}

/// Adds the products of a strip of A and a panel of B.
#[inline(always)]
unsafe fn accumulate<T: Float, const M: usize, const N: usize>(
    stored: &mut [[T; N]; M],
    strip: *const T,
    panel: &[[T; N]],
) {
    let mut sums = *stored;
    for (along, &b) in panel.iter().enumerate() {
        // Only with the rows written out do the sums stay in registers.
        macro_rules! rows {
            ($($row:literal)*) => {$(
                if let Some(sums) = sums.get_mut($row) {
                    // SAFETY: the caller's condition is that the strip has `M` rows, each as long as the panel.
                    let a = unsafe { *strip.add($row * A_PITCH).add(along) };
                    for col in 0..N {
                        sums[col] = a.mul_add(b[col], sums[col]);
                    }
                }
            )*};
        }
        rows!(0 1 2 3 4 5 6 7 8 9 10 11);
    }
    *stored = sums;
}
