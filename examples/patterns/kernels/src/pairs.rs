//! Three jobs, each as a safe pattern and as a plain kernel.

#![allow(clippy::missing_safety_doc, reason = "each array that is written is as long as those that are read")]

use gridstride_std::{Index, atomic, block, grid, kernel, map, reduce, thread};

/// An eighth-order second derivative.
const WEIGHTS: [f32; 5] = [-205.0 / 72.0, 8.0 / 5.0, -1.0 / 5.0, 8.0 / 315.0, -1.0 / 560.0];

#[inline(always)]
fn wave_at(now: &[f32], [row, col]: [usize; 2], side: usize, before: f32, speed: f32) -> f32 {
    if row < 4 || col < 4 || row + 4 >= side || col + 4 >= side {
        return 0.0;
    }
    let i = row * side + col;
    let mut curvature = 2.0 * WEIGHTS[0] * now[i];
    for k in 1..5 {
        curvature += WEIGHTS[k] * (now[i - k] + now[i + k] + now[i - k * side] + now[i + k * side]);
    }
    2.0 * now[i] - before + speed * curvature
}

#[map]
pub fn wave(Index(index): Index<2>, now: &[f32], side: usize, speed: &f32, before: &mut f32) {
    *before = wave_at(now, index, side, *before, *speed);
}

#[kernel]
pub unsafe fn plain_wave(now: &[f32], side: usize, speed: &[f32], before: *mut f32) {
    let row = (thread::block_idx_y() * thread::block_dim_y() + thread::thread_idx_y()) as usize;
    let col = (thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x()) as usize;
    if row < side && col < side {
        let i = row * side + col;
        unsafe { *before.add(i) = wave_at(now, [row, col], side, *before.add(i), speed[i]) };
    }
}

#[inline(always)]
fn row_times(row: usize, starts: &[u32], columns: &[u32], values: &[f64], x: &[f64]) -> f64 {
    (starts[row] as usize..starts[row + 1] as usize).map(|k| values[k] * x[columns[k] as usize]).sum()
}

#[map]
pub fn sparse(Index([row]): Index<1>, starts: &[u32], columns: &[u32], values: &[f64], x: &[f64], y: &mut f64) {
    *y = row_times(row, starts, columns, values, x);
}

#[kernel]
pub unsafe fn plain_sparse(starts: &[u32], columns: &[u32], values: &[f64], x: &[f64], y: *mut f64) {
    for row in grid::stride(x.len()) {
        unsafe { *y.add(row) = row_times(row, starts, columns, values, x) };
    }
}

/// The update of a conjugate-gradient iteration.
#[reduce(identity = 0.0, combine = |a, b| a + b)]
pub fn advance(step: f64, p: &f64, q: &f64, x: &mut f64, residual: &mut f64) -> f64 {
    *x += step * p;
    *residual -= step * q;
    *residual * *residual
}

#[kernel]
pub unsafe fn plain_advance(step: f64, p: &[f64], q: &[f64], x: *mut f64, residual: *mut f64, total: *mut f64) {
    let mut sum = 0.0;
    unsafe {
        for i in grid::stride(p.len()) {
            let (moved, rest) = (*x.add(i) + step * p[i], *residual.add(i) - step * q[i]);
            (*x.add(i), *residual.add(i)) = (moved, rest);
            sum += rest * rest;
        }
        if let Some(sum) = block::reduce(sum, |a, b| a + b) {
            atomic::add(total, sum);
        }
    }
}
