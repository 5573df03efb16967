use cuda_std::{GpuFloat, kernel};

use super::{Real, stride_x, stride_y};

/// `c = alpha * a * b + beta * c` for row-major matrices, one thread per element of `c`. Each
/// multiply-add loads two numbers.
///
/// # Safety
/// `a`, `b` and `c` must hold `m * k`, `k * n` and `m * n` elements.
#[kernel]
pub unsafe fn matmul_plain(
    [m, n, k]: [usize; 3],
    alpha: Real,
    a: *const Real,
    b: *const Real,
    beta: Real,
    c: *mut Real,
) {
    for row in stride_y(m) {
        for col in stride_x(n) {
            // SAFETY: the indices are in bounds, and this thread alone has its element of `c`.
            unsafe {
                let mut sum = 0.0;
                for i in 0..k {
                    sum = GpuFloat::mul_add(*a.add(row * k + i), *b.add(i * n + col), sum);
                }
                let c = c.add(row * n + col);
                *c = if beta == 0.0 { alpha * sum } else { GpuFloat::mul_add(alpha, sum, beta * *c) };
            }
        }
    }
}
