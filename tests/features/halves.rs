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

            /// Rounding the last sum to f32 first would make a tie of it, and round it down.
            #[test]
            fn a_running_sum_is_rounded_once() -> Result<()> {
                let (large, step) = (1024.0, 1024.0 * $half::EPSILON.to_f32());
                let x = [&[large, step / 2.0][..], &[0.0; 9000], &[2f32.powi(-20)]].concat();
                let mut y = device().upload(&Vec::from_iter(x.iter().copied().map($half::from_f32)))?;
                device().cumsum_in_place(&mut y)?;
                let expected = [&[large; 9002][..], &[large + step]].concat();
                assert!(device().download(&y)?.into_iter().map($half::to_f32).eq(expected));
                Ok(())
            }

            #[test]
            fn every_value_is_sorted_counted_and_selected() -> Result<()> {
                let device = device();
                let x = Vec::from_iter((0..70_000u32).map(|i| $half::from_bits(i.wrapping_mul(40_503) as u16)));
                let (mut stored, mut indices, mut counts) = (device.upload(&x)?, device.zeros(x.len())?, device.zeros(9)?);
                device.histogram(&stored, -3.0..=100.0, &mut counts)?;
                let wide = Vec::from_iter(x.iter().map(|x| x.to_f32()));
                assert_eq!(device.download(&counts)?, reference::histogram(&wide, -3.0..=100.0, 9));
                let (flags, mut kept) = (Vec::from_iter(x.iter().map(|x| u8::from(x.is_normal()))), device.zeros(x.len())?);
                let count = device.select(&stored, &device.upload(&flags)?, &mut kept)?;
                assert!(device.download(kept.slice(..count)?)? == reference::select(&x, &flags)?);
                device.argsort_descending(&stored, &mut indices)?;
                assert!(device.download(&indices)?.into_iter().map(|i| i as usize).eq(reference::argsort_descending(&wide)));
                device.sort(&mut stored)?;
                let sorted = reference::argsort(&wide).into_iter().map(|i| x[i].to_bits());
                assert!(device.download(&stored)?.into_iter().map($half::to_bits).eq(sorted));
                Ok(())
            }

            #[test]
            fn axes_match_plain_loops() -> Result<()> {
                let device = device();
                for shape in [[1100, 16], [2, 9001]] {
                    let x = Vec::from_iter(values::<f32>(1, shape[0] * shape[1]).iter().map(|x| (64.0 * x).round() / 64.0));
                    let stored = device.upload(&Vec::from_iter(x.iter().copied().map($half::from_f32)))?;
                    for axis in 0..2 {
                        let (mut sums, mut least) = (device.zeros(shape[1 - axis])?, device.zeros(shape[1 - axis])?);
                        device.sum_axis(&stored, &shape, axis, &mut sums).and(device.min_axis(&stored, &shape, axis, &mut least))?;
                        assert!(device.download(&sums)? == reference::along_axis(&x, &shape, axis, |x| reference::sum(x) as f32)?);
                        let expected = reference::along_axis(&x, &shape, axis, |x| $half::from_f32(reference::min(x).unwrap()))?;
                        assert!(bits(device.download(&least)?) == bits(expected));
                    }
                }
                Ok(())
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
