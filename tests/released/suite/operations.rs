//! The results that docs/numerics.md promises for arrays and matrices.

use std::any::type_name;

use gridstride::{Device, ExactSum, Float, Launch, Number, Result, Stats, SumMethod, reference};

use crate::support::{assert_close, assert_golden, assert_invalid, mixed};

/// The last gives work to all 528 blocks of a reduction, in both types.
const LENGTHS: [usize; 6] = [1, 7, 1000, 8193, 100_003, 4_400_003];

/// Numbers of many sizes, then the same times `sign`. With -1, their sum is all rounding error,
/// and so shows the order of the additions even in f32.
fn mirrored<T: Float>(len: usize, sign: f64) -> Vec<T> {
    let half = mixed::<f64>(3, len / 2).into_iter().enumerate().map(|(i, x)| x * (1u64 << (i % 41)) as f64);
    half.clone().chain(half.map(|x| sign * x)).map(T::from_f64).collect()
}

fn reductions<T: Float>() -> Result<()> {
    let device = Device::auto()?;
    for len in LENGTHS {
        let (x, y) = (device.upload(&mixed::<T>(1, len))?, device.upload(&mixed::<T>(2, len))?);
        let golden = |what: &str, value: T| assert_golden(&format!("{what} {} {len}", type_name::<T>()), &[value]);
        golden("sum", device.sum(&x)?);
        golden("dot", device.dot(&x, &y)?);
        golden("sum_squares", device.sum_squares(&x)?);
        golden("norm", device.norm(&x)?);
        golden("exact", device.sum_with(SumMethod::Exact, &x)?);
        let (opposite, same) = (device.upload(&mirrored::<T>(len, -1.0))?, device.upload(&mirrored::<T>(len, 1.0))?);
        golden("cancelling sum", device.sum(&opposite)?);
        golden("cancelling dot", device.dot(&opposite, &same)?);

        let stats: Stats<T> = device.stats(&x)?;
        golden("sum", stats.sum());
        golden("sum_squares", stats.sum_squares());
        golden("norm", stats.norm());
        let values = device.download(&x)?;
        assert_eq!((stats.min(), stats.max()), (reference::min(&values), reference::max(&values)));
        assert_eq!((stats.argmin(), stats.argmax()), (reference::argmin(&values), reference::argmax(&values)));
    }
    Ok(())
}

#[test]
fn reductions_of_f32_have_their_bits() -> Result<()> {
    reductions::<f32>()
}

#[test]
fn reductions_of_f64_have_their_bits() -> Result<()> {
    reductions::<f64>()
}

#[test]
fn sums_are_near_their_references_at_any_offset() -> Result<()> {
    let (device, values) = (Device::auto()?, mixed::<f64>(1, 1000));
    let padded = device.upload(&[&[0.0], &values[..]].concat())?;
    let x = padded.slice(1..)?;
    assert_golden("sum f64 1000", &[device.sum_with(SumMethod::Tree, x)?]);
    assert_close(device.sum_with(SumMethod::Atomic, x)?, reference::sum(&values), 1e-10);
    assert_close(device.with_launch(Launch::new(3, 64)).sum(x)?, reference::sum(&values), 1e-10);
    assert_close(device.dot(x, x)?, reference::dot(&values, &values)?, 1e-13);
    assert_close(device.sum_squares(x)?, reference::sum_squares(&values), 1e-13);
    assert_close(device.norm(x)?, reference::norm(&values), 1e-13);
    assert_close(device.norm(&device.upload(&[3e300, 4e300])?)?, 5e300, 1e-15);
    assert_eq!(SumMethod::default(), SumMethod::Tree);
    assert_invalid(device.dot(x, &padded));
    Ok(())
}

#[test]
fn results_can_stay_on_the_device() -> Result<()> {
    let device = Device::auto()?;
    let x = device.upload(&[4.0f32, -3.0, 12.0])?;
    let (mut floats, mut indices) = (device.zeros::<f32>(7)?, device.zeros::<u64>(2)?);
    device.sum_into(&x, floats.slice_mut(0..1)?)?;
    device.sum_with_into(SumMethod::Exact, &x, floats.slice_mut(1..2)?)?;
    device.dot_into(&x, &x, floats.slice_mut(2..3)?)?;
    device.sum_squares_into(&x, floats.slice_mut(3..4)?)?;
    device.norm_into(&x, floats.slice_mut(4..5)?)?;
    device.min_into(&x, floats.slice_mut(5..6)?)?;
    device.max_into(&x, floats.slice_mut(6..7)?)?;
    device.argmin_into(&x, indices.slice_mut(0..1)?)?;
    device.argmax_into(&x, indices.slice_mut(1..2)?)?;
    assert_eq!(device.download(&floats)?, [13.0, 13.0, 169.0, 169.0, 13.0, -3.0, 12.0]);
    assert_eq!(device.download(&indices)?, [1, 2]);

    let (mut stats, mut exact) = (device.zeros::<Stats<f32>>(1)?, device.zeros::<ExactSum>(1)?);
    device.stats_into(&x, &mut stats)?;
    device.exact_sum_into(&x, &mut exact)?;
    assert_eq!(device.download(&stats)?, [device.stats(&x)?]);
    assert_eq!(device.download(&exact)?[0].to_f32(), 13.0);
    assert_invalid(device.sum_into(&x, &mut floats));
    Ok(())
}

#[test]
fn exact_sums_merge_and_round_once() -> Result<()> {
    let device = Device::auto()?;
    let mut sum: ExactSum = device.exact_sum(&device.upload(&[f64::MAX, f64::MAX, 1.0])?)?;
    assert_eq!(sum.to_f64(), f64::INFINITY);
    let mut rest = ExactSum::default();
    for term in [-f64::MAX, -f64::MAX, 1.0 / 16_777_216.0, 5e-324] {
        rest.add(term);
    }
    sum.merge(&rest);
    assert_eq!((sum.to_f64(), sum.to_f32()), (1.0 + 1.0 / 16_777_216.0, 1.0 + f32::EPSILON));
    assert_eq!(device.sum_with(SumMethod::Exact, &device.upload(&[-0.0f64])?)?.to_bits(), 0);
    Ok(())
}

fn extremes<T: Number>(values: [T; 4], sum: T::Sum) -> Result<()> {
    let device = Device::auto()?;
    let x = device.upload(&values)?;
    assert_eq!(device.sum(&x)?, sum);
    assert_eq!((device.min(&x)?, device.max(&x)?), (Some(values[1]), Some(values[0])));
    assert_eq!((device.argmin(&x)?, device.argmax(&x)?), (Some(1usize), Some(0usize)));
    Ok(())
}

#[test]
fn every_number_has_a_sum_and_extremes() -> Result<()> {
    extremes([5f32, -2.0, 5.0, -2.0], 6f32)?;
    extremes([5f64, -2.0, 5.0, -2.0], 6f64)?;
    extremes([i32::MAX, -2, i32::MAX, -2], (1i64 << 32) - 6)?;
    extremes([u32::MAX, 2, u32::MAX, 2], (1u64 << 33) + 2)?;
    extremes([i64::MAX, -2, i64::MAX, -2], -6i64)?;
    extremes([u64::MAX, 2, u64::MAX, 2], 2u64)
}

#[test]
fn nan_zeros_and_empty_arrays_follow_their_rules() -> Result<()> {
    let device = Device::auto()?;
    let (with_nan, zeros) = (device.upload(&[1.0, f32::NAN, f32::NAN])?, device.upload(&[0f32, -0.0])?);
    assert!(device.min(&with_nan)?.unwrap().is_nan() && device.max(&with_nan)?.unwrap().is_nan());
    assert_eq!((device.argmin(&with_nan)?, device.argmax(&with_nan)?), (Some(1), Some(1)));
    assert_eq!([device.min(&zeros)?, device.max(&zeros)?].map(|zero| zero.unwrap().to_bits()), [1 << 31, 0]);
    assert_eq!(device.argmin(&zeros)?, Some(0));

    let empty = device.zeros::<f32>(0)?;
    assert_eq!((device.sum(&empty)?, device.norm(&empty)?), (0.0, 0.0));
    assert_eq!((device.min(&empty)?, device.argmax(&empty)?, device.stats(&empty)?.max()), (None, None, None));
    device.axpy(2.0, &empty, &mut device.zeros(0)?)
}

fn elementwise<T: Float>() -> Result<()> {
    let (tuned, name, len) = (Device::auto()?, type_name::<T>(), 10_007);
    let (a, x, mut expected) = (T::from_f64(0.3), mixed::<T>(1, len), mixed::<T>(2, len));
    for device in [tuned.with_launch(Launch::new(3, 96)), tuned] {
        let mut y = device.upload(&expected)?;
        device.axpy(a, &device.upload(&x)?, &mut y)?;
        assert_golden(&format!("axpy {name}"), &device.download(&y)?);
        device.fill_random(42, &mut y)?;
        assert_golden(&format!("fill_random {name}"), &device.download(&y)?);
        device.fill(a, &mut y)?;
        assert_eq!(device.download(&y)?, vec![a; len]);
        assert_invalid(device.axpy(a, &device.zeros(1)?, &mut y));
    }
    reference::axpy(a, &x, &mut expected)?;
    assert_golden(&format!("axpy {name}"), &expected);
    assert_golden(&format!("fill_random {name}"), &Vec::from_iter((0..len).map(|i| reference::random::<T>(42, i))));
    Ok(())
}

#[test]
fn elementwise_operations_have_their_bits() -> Result<()> {
    elementwise::<f32>().and(elementwise::<f64>())
}

fn products<T: Float>() -> Result<()> {
    let device = Device::auto()?;
    // The last two are wide enough for a GPU's large tiles, aligned and not.
    for [m, n, k] in [[1, 1, 1], [37, 29, 53], [64, 128, 96], [1152, 1024, 8], [1151, 1023, 5]] {
        for (alpha, beta) in [(1.5, 0.0), (0.7, -0.3)] {
            let name = format!("matmul {} {m}x{n}x{k} beta {beta}", type_name::<T>());
            let (a, b) = (mixed::<T>(1, m * k), mixed::<T>(2, k * n));
            let mut expected = if beta == 0.0 { vec![T::from_f64(f64::NAN); m * n] } else { mixed(3, m * n) };
            let (alpha, beta, mut c) = (T::from_f64(alpha), T::from_f64(beta), device.upload(&expected)?);
            device.matmul([m, n, k], alpha, &device.upload(&a)?, &device.upload(&b)?, beta, &mut c)?;
            assert_golden(&name, &device.download(&c)?);
            reference::matmul([m, n, k], alpha, &a, &b, beta, &mut expected)?;
            assert_golden(&name, &expected);
        }
    }
    let (one, x) = (T::from_f64(1.0), device.zeros(3)?);
    assert_invalid(device.matmul([2, 2, 2], one, &x, &x, one, &mut device.zeros(4)?));
    Ok(())
}

#[test]
fn matrix_products_have_their_bits() -> Result<()> {
    products::<f32>().and(products::<f64>())
}
