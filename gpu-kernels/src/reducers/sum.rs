use bytemuck::Zeroable;
use cuda_std::__private::Reducer;
use cuda_std::GpuFloat;

use crate::number::{Float, Number};

/// Adds the elements in 64 bits.
#[derive(Clone, Copy)]
pub struct Sum;

impl<T: Number> Reducer<T> for Sum {
    type Accumulator = T::Wide;

    #[inline(always)]
    fn identity(&self) -> T::Wide {
        T::Wide::zeroed()
    }

    #[inline(always)]
    fn fold(&self, total: T::Wide, _: usize, x: &mut T) -> T::Wide {
        T::add_wide(total, x.widen())
    }

    #[inline(always)]
    fn combine(&self, a: T::Wide, b: T::Wide) -> T::Wide {
        T::add_wide(a, b)
    }
}

/// Adds the products of pairs in f64.
#[derive(Clone, Copy)]
pub struct Dot;

impl<T: Float> Reducer<(T, T)> for Dot {
    type Accumulator = f64;

    #[inline(always)]
    fn identity(&self) -> f64 {
        0.0
    }

    #[inline(always)]
    fn fold(&self, total: f64, _: usize, (x, y): &mut (T, T)) -> f64 {
        GpuFloat::mul_add(x.widen(), y.widen(), total)
    }

    #[inline(always)]
    fn combine(&self, a: f64, b: f64) -> f64 {
        a + b
    }
}
