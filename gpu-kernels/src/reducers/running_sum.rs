use bytemuck::Zeroable;
use cuda_std::__private::Scanner;

/// Floats add up in f64, and each output is rounded once. Integers wrap.
#[derive(Clone, Copy)]
pub struct RunningSum;

macro_rules! running_sums {
    ($($value:ty => $total:ty: $widen:expr, $narrow:expr, $add:expr;)*) => {$(
        impl Scanner<$value> for RunningSum {
            type Accumulator = $total;

            #[inline(always)]
            fn identity(&self) -> $value {
                Zeroable::zeroed()
            }
            #[inline(always)]
            fn widen(&self, value: $value) -> $total {
                $widen(value)
            }
            #[inline(always)]
            fn narrow(&self, total: $total) -> $value {
                $narrow(total)
            }
            #[inline(always)]
            fn combine(&self, earlier: $total, later: $total) -> $total {
                $add(earlier, later)
            }
        }
    )*};
}

running_sums! {
    f32 => f64: f64::from, |total| total as f32, |a, b| a + b;
    f64 => f64: f64::from, f64::from, |a, b| a + b;
    u32 => u32: u32::from, u32::from, u32::wrapping_add;
    u64 => u64: u64::from, u64::from, u64::wrapping_add;
}

#[cfg(any(feature = "for_f16", feature = "for_bf16"))]
mod halves {
    use cuda_std::float::Half;
    use cuda_std::half::{bf16, f16};

    use super::{RunningSum, Scanner, Zeroable};

    /// Rounds toward zero, and sets the last bit if that lost anything. Rounding the result again, to a 16-bit float,
    /// gives what rounding `total` once would.
    #[inline(always)]
    fn to_odd(total: f64) -> f32 {
        let nearest = total as f32;
        let (is_further_out, is_inexact) = (f64::from(nearest).abs() > total.abs(), f64::from(nearest) != total);
        f32::from_bits((nearest.to_bits() - u32::from(is_further_out)) | u32::from(is_inexact))
    }

    running_sums! {
        f16 => f64: |x| f64::from(Half::widen(x)), |total| Half::narrow(to_odd(total)), |a, b| a + b;
        bf16 => f64: |x| f64::from(Half::widen(x)), |total| Half::narrow(to_odd(total)), |a, b| a + b;
    }
}
