//! The ports of programs.cuh. Indices become `usize`, and every read of a slice is checked.

use gridstride_std::thread::{self, sync_threads};
use gridstride_std::{GpuFloat, atomic, kernel, shared_array, warp};

use crate::{index_x, index_y};

macro_rules! programs {
    ($(fn $name:ident($x:tt, $picks:tt, $y:tt, $size:tt) $body:block)*) => {
        $(
            #[kernel]
            pub unsafe fn $name($x: &[f32], $picks: &[u32], $y: *mut f32, $size: u32) {
                unsafe { $body }
            }
        )*

        #[cfg(not(target_os = "cuda"))]
        pub const ALL: &[crate::Port<f32>] = &[$((stringify!($name), $name)),*];
    };
}

fn stride() -> usize {
    (thread::grid_dim_x() * thread::block_dim_x()) as usize
}

programs! {
    fn saxpy(x, _, y, _) {
        let mut i = index_x();
        while i < x.len() {
            *y.add(i) += 0.5 * x[i];
            i += stride();
        }
    }

    fn matmul(x, _, y, size) {
        let (n, row, col) = (size as usize, index_y(), index_x());
        let (a, b) = x.split_at(n * n);
        let mut sum = 0.0;
        for k in 0..n {
            sum += a[row * n + k] * b[k * n + col];
        }
        *y.add(row * n + col) = sum;
    }

    fn tiled_matmul(x, _, y, size) {
        let (left, right) = (shared_array![f32; 16 * 16], shared_array![f32; 16 * 16]);
        let (n, row, col) = (size as usize, index_y(), index_x());
        let (tx, ty) = (thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
        let (a, b) = x.split_at(n * n);
        let mut sum = 0.0;
        for tile in 0..n / 16 {
            *left.add(ty * 16 + tx) = a[row * n + tile * 16 + tx];
            *right.add(ty * 16 + tx) = b[(tile * 16 + ty) * n + col];
            sync_threads();
            for k in 0..16 {
                sum += *left.add(ty * 16 + k) * *right.add(k * 16 + tx);
            }
            sync_threads();
        }
        *y.add(row * n + col) = sum;
    }

    fn tiled_transpose(x, _, y, size) {
        let tile = shared_array![f32; 32 * 33];
        let (n, tx, ty) = (size as usize, thread::thread_idx_x() as usize, thread::thread_idx_y() as usize);
        let (left, top) = (thread::block_idx_x() as usize * 32, thread::block_idx_y() as usize * 32);
        for j in (0..32).step_by(8) {
            *tile.add((ty + j) * 33 + tx) = x[(top + ty + j) * n + left + tx];
        }
        sync_threads();
        for j in (0..32).step_by(8) {
            *y.add((left + ty + j) * n + top + tx) = *tile.add(tx * 33 + ty + j);
        }
    }

    fn tiled_n_body(x, _, y, size) {
        let bodies = shared_array![f32; 256 * 4];
        let (n, i, t) = (size as usize, index_x(), thread::thread_idx_x() as usize);
        let (px, py, pz) = (x[4 * i], x[4 * i + 1], x[4 * i + 2]);
        let (mut ax, mut ay, mut az) = (0.0f32, 0.0f32, 0.0f32);
        for tile in 0..n / 256 {
            for c in 0..4 {
                *bodies.add(4 * t + c) = x[4 * (tile * 256 + t) + c];
            }
            sync_threads();
            for j in 0..256 {
                let (dx, dy, dz) = (*bodies.add(4 * j) - px, *bodies.add(4 * j + 1) - py, *bodies.add(4 * j + 2) - pz);
                let inverse = 1.0 / GpuFloat::sqrt(dx * dx + dy * dy + dz * dz + 0.01);
                let pull = *bodies.add(4 * j + 3) * inverse * inverse * inverse;
                (ax, ay, az) = (ax + dx * pull, ay + dy * pull, az + dz * pull);
            }
            sync_threads();
        }
        (*y.add(3 * i), *y.add(3 * i + 1), *y.add(3 * i + 2)) = (ax.abs(), ay.abs(), az.abs());
    }

    fn gather(x, picks, y, size) {
        let (n, i) = (size as usize, index_x());
        let mut sum = 0.0;
        for k in 0..n {
            sum += x[picks[i * n + k] as usize];
        }
        *y.add(i) = sum;
    }

    fn mandelbrot(_, _, y, size) {
        let (n, row, col, mut count) = (size as usize, index_y(), index_x(), 0);
        let (cr, ci) = (3.0 * col as f32 / n as f32 - 2.0, 3.0 * row as f32 / n as f32 - 1.5);
        let (mut re, mut im) = (0.0, 0.0);
        while count < 256 && re * re + im * im < 4.0 {
            (re, im) = (re * re - im * im + cr, 2.0 * re * im + ci);
            count += 1;
        }
        *y.add(row * n + col) = count as f32;
    }

    fn tree_sum(x, _, y, _) {
        let partial = shared_array![f32; 256];
        let t = thread::thread_idx_x() as usize;
        *partial.add(t) = x[index_x()];
        sync_threads();
        let mut gap = 128;
        while gap > 0 {
            if t < gap {
                *partial.add(t) += *partial.add(t + gap);
            }
            sync_threads();
            gap /= 2;
        }
        if t == 0 {
            *y.add(thread::block_idx_x() as usize) = *partial;
        }
    }

    fn block_scan(x, _, y, _) {
        let (mut from, mut to) = (shared_array![f32; 256], shared_array![f32; 256]);
        let t = thread::thread_idx_x() as usize;
        *from.add(t) = x[index_x()];
        sync_threads();
        let mut gap = 1;
        while gap < thread::block_dim_x() as usize {
            *to.add(t) = if t >= gap { *from.add(t) + *from.add(t - gap) } else { *from.add(t) };
            sync_threads();
            (from, to) = (to, from);
            gap *= 2;
        }
        *y.add(index_x()) = *from.add(t);
    }

    fn bitonic_sort(x, _, y, _) {
        let keys = shared_array![f32; 256];
        let t = thread::thread_idx_x() as usize;
        *keys.add(t) = x[index_x()];
        sync_threads();
        let mut run = 2;
        while run <= 256 {
            let mut gap = run / 2;
            while gap > 0 {
                let other = t ^ gap;
                if other > t {
                    let (a, b) = (*keys.add(t), *keys.add(other));
                    if (a > b) == (t & run == 0) {
                        (*keys.add(t), *keys.add(other)) = (b, a);
                    }
                }
                sync_threads();
                gap /= 2;
            }
            run *= 2;
        }
        *y.add(index_x()) = *keys.add(t);
    }

    fn histogram(_, picks, y, _) {
        let counts = shared_array![u32; 256];
        let (t, mut i) = (thread::thread_idx_x() as usize, index_x());
        *counts.add(t) = 0;
        sync_threads();
        while i < picks.len() {
            atomic::add(counts.add(picks[i] as usize % 256), 1);
            i += stride();
        }
        sync_threads();
        atomic::add(y.add(t), *counts.add(t) as f32);
    }

    fn tiled_filter(x, _, y, _) {
        let window = shared_array![f32; 256 + 32];
        let (t, i) = (thread::thread_idx_x() as usize, index_x());
        *window.add(t) = x[i];
        if t < 32 {
            *window.add(256 + t) = if i + 256 < x.len() { x[i + 256] } else { 0.0 };
        }
        sync_threads();
        let mut sum = 0.0;
        for k in 0..33 {
            sum += *window.add(t + k) * (k + 1) as f32;
        }
        *y.add(i) = sum;
    }

    fn blur(x, _, y, size) {
        let (n, row, col) = (size as usize, index_y(), index_x());
        if row < 2 || row >= n - 2 || col < 2 || col >= n - 2 {
            return;
        }
        let mut sum = 0.0;
        for i in 0..5 {
            for j in 0..5 {
                sum += x[(row + i - 2) * n + col + j - 2];
            }
        }
        *y.add(row * n + col) = sum * 0.04;
    }

    fn heat_3d(x, _, y, size) {
        let (n, row, col) = (size as usize, index_y(), index_x());
        if row < 1 || row >= n - 1 || col < 1 || col >= n - 1 {
            return;
        }
        for slice in 1..n - 1 {
            let i = (slice * n + row) * n + col;
            *y.add(i) = 0.4 * x[i] + 0.1 * (x[i - 1] + x[i + 1] + x[i - n] + x[i + n] + x[i - n * n] + x[i + n * n]);
        }
    }

    fn softmax(x, _, y, size) {
        let n = size as usize;
        let (start, lane) = (index_x() / 32 * n, thread::thread_idx_x() as usize % 32);
        let (mut top, mut sum) = (f32::NEG_INFINITY, 0.0);
        for k in (lane..n).step_by(32) {
            top = top.max(x[start + k]);
        }
        for gap in [16, 8, 4, 2, 1] {
            top = top.max(warp::warp_shuffle_xor(!0, top, gap, 32).0);
        }
        for k in (lane..n).step_by(32) {
            sum += (x[start + k] - top).exp();
        }
        for gap in [16, 8, 4, 2, 1] {
            sum += warp::warp_shuffle_xor(!0, sum, gap, 32).0;
        }
        for k in (lane..n).step_by(32) {
            *y.add(start + k) = (x[start + k] - top).exp() / sum;
        }
    }

    fn darts(_, picks, y, size) {
        let (mut state, mut hits) = (picks[index_x()] + 1, 0);
        for _ in 0..size {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            let (u, v) = ((state >> 16) as f32 / 65536.0, (state & 65535) as f32 / 65536.0);
            hits += u32::from(u * u + v * v < 1.0);
        }
        *y.add(index_x()) = hits as f32;
    }
}
