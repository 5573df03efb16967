//! 16-bit floats, against `half`'s own conversions and plain loops.

use gridstride::half::{bf16, f16};
use gridstride::{Result, reference};
use proptest::prelude::*;

use crate::support::{check, device, devices, lengths, upload_at, values};

macro_rules! for_halves {
    ($($module:ident: $half:ident),*) => {$(
        mod $module {
            use super::*;

            fn bits(values: Vec<$half>) -> Vec<u16> {
                values.into_iter().map(|x| if x.is_nan() { u16::MAX } else { x.to_bits() }).collect()
            }

            /// Every value is widened, and results of every size are narrowed, ties and overflows too.
            #[test]
            fn axpy_rounds_what_f32_gives() -> Result<()> {
                let x: Vec<$half> = (0..=u16::MAX).map($half::from_bits).collect();
                for (a, shift) in [(1.0, 0), (-0.3, 1), (2.5, 1031)] {
                    let (a, y) = ($half::from_f32(a), [&x[shift..], &x[..shift]].concat());
                    let mut found = device().upload(&y)?;
                    device().axpy(a, &device().upload(&x)?, &mut found)?;
                    let wide = std::iter::zip(&x, y).map(|(x, y)| a.to_f32().mul_add(x.to_f32(), y.to_f32()));
                    assert!(bits(device().download(&found)?) == bits(wide.map($half::from_f32).collect()), "{a}");
                }
                Ok(())
            }

            #[test]
            fn sums_go_far_beyond_the_types_own_range_and_precision() -> Result<()> {
                let mut x = device().zeros(100_003)?;
                device().fill($half::from_f32(4.0), &mut x)?;
                assert_eq!([device().sum(&x)?, device().dot(&x, &x)?], [400_012.0, 1_600_048.0]);
                assert_eq!(device().norm(&x)?, 1_600_048f32.sqrt());
                Ok(())
            }

            /// Sixty-fourths add exactly in any order.
            #[test]
            fn reductions_match_plain_loops() {
                check(24, (devices(), lengths(), 0..9usize, any::<u64>()), |(device, len, offset, seed)| {
                    let numbers = |seed| Vec::from_iter(values::<f64>(seed, len).iter().map(|x| (64.0 * x).round() / 64.0));
                    let (x, y) = (numbers(seed), numbers(!seed));
                    let narrow = |x: &[f64]| Vec::from_iter(x.iter().copied().map($half::from_f64));
                    let (stored, other) = (upload_at(offset, &narrow(&x)), upload_at(0, &narrow(&y)));
                    let view = stored.slice(offset..).unwrap();
                    let total = |y: &[f64]| std::iter::zip(&x, y).map(|(x, y)| x * y).sum::<f64>();
                    let stats = device.stats(view).unwrap();
                    assert_eq!([device.sum(view).unwrap(), stats.sum()], [total(&vec![1.0; len]) as f32; 2]);
                    assert_eq!([device.sum_squares(view).unwrap(), stats.sum_squares()], [total(&x) as f32; 2]);
                    assert_eq!(device.dot(view, &other).unwrap(), total(&y) as f32);
                    assert_eq!([device.argmin(view).unwrap(), stats.argmin()], [reference::argmin(&x); 2]);
                    assert_eq!([device.argmax(view).unwrap(), stats.argmax()], [reference::argmax(&x); 2]);
                    assert_eq!(device.min(view).unwrap().map($half::to_f64), reference::min(&x));
                    assert_eq!(device.max(view).unwrap().map($half::to_f64), reference::max(&x));
                });
            }

            #[test]
            fn nan_wins_and_minus_zero_is_below_zero() -> Result<()> {
                let x = device().upload(&[$half::ZERO, $half::NEG_ZERO, $half::NAN])?;
                assert!(device().max(&x)?.unwrap().is_nan() && device().argmin(&x)? == Some(2));
                assert_eq!(device().min(x.slice(..2)?)?.unwrap().to_bits(), 0x8000);
                Ok(())
            }
        }
    )*};
}

for_halves!(ieee: f16, brain: bf16);
