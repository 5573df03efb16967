//! Plain loops on the CPU that give the results the library promises, to test against.
//!
//! They share no code with the kernels.

mod arrays;
mod domain;
mod stencil;

use std::cmp::Ordering;

pub use self::arrays::{along_axis, argsort, argsort_descending, cumsum, histogram, over_segments, select};
pub use self::domain::{Cell, Domain};
pub use self::stencil::{heat, weighted};
use crate::types::{Float, Number, Result, require};

/// `y = a * x + y`. [`Device::axpy`](crate::Device::axpy) gives the same bits.
///
/// # Errors
/// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
pub fn axpy<T: Float>(a: T, x: &[T], y: &mut [T]) -> Result<()> {
    require!(x.len() == y.len(), "`x` has {} elements, and `y` has {}", x.len(), y.len());
    y.iter_mut().zip(x).for_each(|(y, &x)| *y = a.fused_multiply_add(x, *y));
    Ok(())
}

/// Neumaier's compensated sum, which is about as good as one in twice the precision.
#[derive(Default)]
struct Compensated {
    sum: f64,
    lost: f64,
}

impl Compensated {
    /// Returns the sum so far.
    #[inline]
    fn add(&mut self, term: f64) -> f64 {
        let (large, small) = if self.sum.abs() >= term.abs() { (self.sum, term) } else { (term, self.sum) };
        self.sum += term;
        self.lost += small - (self.sum - large);
        if self.sum.is_finite() { self.sum + self.lost } else { self.sum }
    }
}

fn compensated(terms: impl Iterator<Item = f64>) -> f64 {
    let mut sum = Compensated::default();
    terms.fold(0.0, |_, term| sum.add(term))
}

/// The sum, compensated in f64. A device's is within its error bound of this.
pub fn sum<T: Float>(x: &[T]) -> f64 {
    compensated(x.iter().map(|&x| x.into()))
}

/// The dot product, compensated in f64.
///
/// # Errors
/// [`Error::InvalidInput`](crate::Error::InvalidInput) if the lengths differ.
pub fn dot<T: Float>(x: &[T], y: &[T]) -> Result<f64> {
    require!(x.len() == y.len(), "`x` has {} elements, and `y` has {}", x.len(), y.len());
    Ok(compensated(x.iter().zip(y).map(|(&x, &y)| x.into() * y.into())))
}

/// The sum of squares, compensated in f64.
pub fn sum_squares<T: Float>(x: &[T]) -> f64 {
    compensated(x.iter().map(|&x| x.into() * x.into()))
}

/// The L2 norm in f64, scaled by the largest magnitude so that no square overflows.
pub fn norm<T: Float>(x: &[T]) -> f64 {
    let scale = x.iter().map(|&x| f64::abs(x.into())).fold(0.0, f64::max);
    if scale == 0.0 || scale.is_infinite() {
        return sum_squares(x);
    }
    scale * compensated(x.iter().map(|&x| (x.into() / scale).powi(2))).sqrt()
}

fn position<T: Number>(x: &[T], wanted: Ordering) -> Option<usize> {
    let first_nan = x.iter().position(|x| x.partial_cmp(x).is_none());
    first_nan
        .or_else(|| (0..x.len()).reduce(|best, i| if x[i].partial_cmp(&x[best]) == Some(wanted) { i } else { best }))
}

/// The index of the first NaN, or else of the first smallest element.
pub fn argmin<T: Number>(x: &[T]) -> Option<usize> {
    position(x, Ordering::Less)
}

/// The index of the first NaN, or else of the first largest element.
pub fn argmax<T: Number>(x: &[T]) -> Option<usize> {
    position(x, Ordering::Greater)
}

/// Equal values have the same bytes unless they are zeros, of which only -0 has a bit set.
fn has_bits<T: Number>(x: &T) -> bool {
    bytemuck::bytes_of(x).iter().any(|&byte| byte != 0)
}

/// The smallest element. NaN wins, and -0 is below +0.
pub fn min<T: Number>(x: &[T]) -> Option<T> {
    let least = x[argmin(x)?];
    Some(x.iter().copied().find(|x| *x == least && has_bits(x)).unwrap_or(least))
}

/// The largest element. NaN wins, and -0 is below +0.
pub fn max<T: Number>(x: &[T]) -> Option<T> {
    let most = x[argmax(x)?];
    Some(x.iter().copied().find(|x| *x == most && !has_bits(x)).unwrap_or(most))
}

/// `c = alpha * a * b + beta * c`. [`Device::matmul`](crate::Device::matmul) gives the same bits.
///
/// # Errors
/// [`Error::InvalidInput`](crate::Error::InvalidInput) if an array's length is not its matrix's.
pub fn matmul<T: Float>([m, n, k]: [usize; 3], alpha: T, a: &[T], b: &[T], beta: T, c: &mut [T]) -> Result<()> {
    let lens = [a.len(), b.len(), c.len()];
    require!(
        lens.map(Some) == [m.checked_mul(k), k.checked_mul(n), m.checked_mul(n)],
        "arrays of {lens:?} elements are not matrices of {m} × {k}, {k} × {n} and {m} × {n}"
    );
    for (index, c) in c.iter_mut().enumerate() {
        let (row, col) = (index / n, index % n);
        let sum = (0..k).fold(T::zeroed(), |sum, i| a[row * k + i].fused_multiply_add(b[i * n + col], sum));
        *c = if beta == T::zeroed() { alpha * sum } else { alpha.fused_multiply_add(sum, beta * *c) };
    }
    Ok(())
}

/// Element `index` of what [`Device::fill_random`](crate::Device::fill_random) writes: the top bits
/// of that output of Vigna's SplitMix64, as a fraction.
pub fn random<T: Float>(seed: u64, index: usize) -> T {
    let state = 0x9e37_79b9_7f4a_7c15u64.wrapping_mul((index as u64).wrapping_add(1)).wrapping_add(seed);
    let rounds = [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1)];
    let output = rounds.iter().fold(state, |z: u64, &(shift, factor)| (z ^ (z >> shift)).wrapping_mul(factor));
    let digits = if size_of::<T>() == 4 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
    T::from_f64((output >> (64 - digits)) as f64 / (1u64 << digits) as f64)
}
