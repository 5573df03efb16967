//! Running sums.

use gridstride::{Device, Float, Number, Result, reference, testing};
use proptest::prelude::*;

use crate::support::*;

for_floats!(the_bits_are_those_of_the_documented_order, non_negative_sums_never_fall_and_zeros_change_nothing);

/// Checks all four forms, with the input and the output at these offsets.
fn check_forms<T: Number>(device: &Device, x: &[T], [from, to]: [usize; 2], inclusive: &[T]) -> Result<()> {
    let (len, exclusive) = (x.len(), [&[T::zeroed()], inclusive].concat());
    let source = padded(device, from, x);
    let source = source.slice(from..from + len)?;
    for form in 0..4 {
        let mut y = padded(device, to, x);
        let view = y.slice_mut(to..to + len)?;
        match form {
            0 => device.cumsum(source, view),
            1 => device.cumsum_in_place(view),
            2 => device.cumsum_exclusive(source, view),
            _ => device.cumsum_exclusive_in_place(view),
        }?;
        let expected = padded(device, to, if form < 2 { inclusive } else { &exclusive[..len] });
        assert_same_bytes(&device.download(&y)?, &device.download(&expected)?);
    }
    Ok(())
}

/// Each group's prefixes, after the last prefix of the group before.
fn nested_prefixes(x: &[f64], groups: &[usize]) -> Vec<f64> {
    let (mut carry, mut prefixes) = (0.0, Vec::new());
    for group in x.chunks(groups.iter().product()) {
        let within = if groups.is_empty() { group.to_vec() } else { nested_prefixes(group, &groups[1..]) };
        prefixes.extend(within.iter().map(|prefix| carry + prefix));
        carry = prefixes[prefixes.len() - 1];
    }
    prefixes
}

fn in_documented_order<T: Float>(x: &[T]) -> Vec<T> {
    let wide = Vec::from_iter(x.iter().map(|&x| x.into()));
    nested_prefixes(&wide, &[4, 32, 256 / size_of::<T>()]).into_iter().map(T::from_f64).collect()
}

fn the_bits_are_those_of_the_documented_order<T: Float>() {
    check_both(8, (lengths(), [0..5usize, 0..5], any::<u64>()), |device, (len, offsets, seed)| {
        let x = spread_values::<T>(seed, len, 30.0);
        check_forms(device, &x, offsets, &in_documented_order(&x))
    });
}

fn non_negative_sums_never_fall_and_zeros_change_nothing<T: Float>() {
    check(12, (testing::lengths(600_000), any::<u64>()), |(len, seed)| {
        let or_zero = |x: T| T::from_f64(x.into().max(0.0));
        let x = Vec::from_iter(spread_values(seed, len, 25.0).into_iter().map(or_zero));
        let mut y = device().upload(&x).unwrap();
        device().cumsum_in_place(&mut y).unwrap();
        let y = device().download(&y).unwrap();
        assert!((1..len).all(|i| if x[i] == T::zeroed() { y[i] == y[i - 1] } else { y[i] >= y[i - 1] }));
        let tolerance = if size_of::<T>() == 4 { 6e-8 } else { 1e-14 };
        for (found, exact) in y.into_iter().zip(reference::cumsum(&x)) {
            assert!((found.into() - exact).abs() <= tolerance * exact, "{found} should be {exact}");
        }
    });
}

#[test]
fn integers_wrap() {
    fn check_type<T: Number>(add: fn(T, T) -> T) {
        check_both(3, (lengths(), [0..5usize, 0..5], any::<u64>()), |device, (len, offsets, seed)| {
            let (x, mut sum) = (noise::<T>(seed, len), T::zeroed());
            let sums = x.iter().map(|&x| {
                sum = add(sum, x);
                sum
            });
            check_forms(device, &x, offsets, &Vec::from_iter(sums))
        });
    }
    check_type(i32::wrapping_add);
    check_type(u32::wrapping_add);
    check_type(i64::wrapping_add);
    check_type(u64::wrapping_add);
}

#[test]
fn infinities_stay_and_nothing_is_no_error() -> Result<()> {
    let infinity = f32::INFINITY;
    check_forms(device(), &[1.0, infinity, 1.0], [0, 0], &[1.0, infinity, infinity])?;
    check_forms::<f32>(device(), &[], [1, 1], &[])
}

/// Its chain is too long for the memory that a stream keeps.
#[test]
fn a_long_f32_sum_does_not_stall_in_a_graph() -> Result<()> {
    let (mut x, mut ends) = (device().zeros(1 << 25)?, device().zeros(2)?);
    let graph = device().record(|device| {
        device.fill(1f32, &mut x)?;
        device.cumsum_in_place(&mut x)?;
        device.copy(x.slice((1 << 25) - 2..)?, &mut ends)
    })?;
    for _ in 0..2 {
        graph.replay()?;
        assert_eq!(device().download(&ends)?, [33_554_432.0; 2]);
    }
    Ok(())
}

/// The scans in between leave chains of other lengths behind.
#[test]
fn running_sums_repeat_their_bits() -> Result<()> {
    let values = spread_values::<f64>(1, 1_000_000, 20.0);
    let (x, mut y, expected) = (device().upload(&values)?, device().zeros(values.len())?, in_documented_order(&values));
    for run in 0..if device().is_gpu() { 100 } else { 6 } {
        for len in [values.len(), 5000 * (run % 3 + 1), 9000].into_iter().take(2 + run % 2) {
            device().cumsum(x.slice(..len)?, y.slice_mut(..len)?)?;
            assert_same_bits(&device().download(y.slice(..len)?)?, &expected[..len]);
        }
    }
    Ok(())
}

#[test]
fn bad_arrays_are_refused() -> Result<()> {
    let (x, mut y) = (device().upload(&[1, 2, 3])?, device().upload(&[7, 7])?);
    assert_refused(device().cumsum(&x, &mut y), &["3 elements", "of 2"]);
    assert_refused(device().cumsum(&Device::cpu().upload(&[1, 2])?, &mut y), &["opened separately"]);
    assert_eq!(device().download(&y)?, [7, 7]);
    Ok(())
}
