use cuda_std::__private::Reducer;
use cuda_std::GpuFloat;

use crate::number::Float;

const fn two_to_the(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Between these, squares neither underflow nor, 2⁶³ at a time, overflow.
const SMALL: f64 = two_to_the(-480);
const LARGE: f64 = two_to_the(480);
/// These bring any other number into that range, exactly.
const UP: f64 = two_to_the(600);
const DOWN: f64 = two_to_the(-600);

/// Adds squares in three bins, by Blue's method: small numbers scaled up, ordinary ones, and large
/// ones scaled down. Every f32 is ordinary.
#[derive(Clone, Copy)]
pub struct Squares;

impl<T: Float> Reducer<T> for Squares {
    type Accumulator = [f64; 3];

    #[inline(always)]
    fn identity(&self) -> [f64; 3] {
        [0.0; 3]
    }

    #[inline(always)]
    fn fold(&self, [small, ordinary, large]: [f64; 3], _: usize, x: &mut T) -> [f64; 3] {
        let x = x.widen();
        let add_if = |belongs: bool, x: f64, bin: f64| if belongs { GpuFloat::mul_add(x, x, bin) } else { bin };
        let is_wide = size_of::<T>() == 8;
        let (is_small, is_large) = (is_wide & (x.abs() < SMALL), is_wide & (x.abs() > LARGE));
        [add_if(is_small, x * UP, small), add_if(!is_small & !is_large, x, ordinary), add_if(is_large, x * DOWN, large)]
    }

    #[inline(always)]
    fn combine(&self, a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
        // The bins that stay empty then cost no shuffles.
        if size_of::<T>() < 8 { [0.0, a[1] + b[1], 0.0] } else { [a[0] + b[0], a[1] + b[1], a[2] + b[2]] }
    }
}

impl Squares {
    /// The sum of the squares.
    #[inline(always)]
    pub fn total<T: Float>([small, ordinary, large]: [f64; 3]) -> T {
        T::narrow(small * DOWN * DOWN + ordinary + large * UP * UP)
    }

    /// Its square root, taken at the scale of the highest bin in use.
    #[inline(always)]
    pub fn norm<T: Float>([small, ordinary, large]: [f64; 3]) -> T {
        let (sum, scale) = if large != 0.0 {
            (large + ordinary * DOWN * DOWN, UP)
        } else if ordinary != 0.0 {
            (ordinary + small * DOWN * DOWN, 1.0)
        } else {
            (small, DOWN)
        };
        T::narrow(GpuFloat::sqrt(sum) * scale)
    }
}
