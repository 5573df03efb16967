//! The exact sum, against big integers.

use gridstride::{ExactSum, Float, Launch, SumMethod};
use num_bigint::{BigInt, Sign};
use proptest::prelude::*;

use crate::support::*;

/// A number in units of 2⁻²¹⁴⁸, which holds any product of two f64s.
#[derive(Clone, PartialEq, PartialOrd)]
pub struct Exact(BigInt);

fn in_least_units(value: f64) -> BigInt {
    let (exponent, fraction) = (value.to_bits() >> 52 & 0x7ff, value.to_bits() % (1 << 52));
    let magnitude =
        if exponent == 0 { BigInt::from(fraction) } else { BigInt::from(fraction + (1 << 52)) << (exponent - 1) };
    if value < 0.0 { -magnitude } else { magnitude }
}

impl Exact {
    fn of(value: f64) -> Self {
        Self(in_least_units(value) << 1074)
    }

    pub fn sum<T: Float>(xs: &[T]) -> Self {
        Self(xs.iter().map(|&x| in_least_units(x.into())).sum::<BigInt>() << 1074)
    }

    /// Through all its decimal digits, which the standard library's parser rounds correctly.
    pub fn round<T: Float>(&self) -> T {
        let text = format!("{}e-2148", &self.0 * BigInt::from(5).pow(2148));
        T::from_f64(if size_of::<T>() == 4 { text.parse::<f32>().unwrap().into() } else { text.parse().unwrap() })
    }
}

/// The documented bound on the sum of `xs[i] * ys[i]`, when no term passes through more than
/// `depth` roundings in f64.
#[track_caller]
pub fn assert_within_bound<T: Float>(found: T, xs: &[T], ys: &[T], depth: usize) {
    let (mut sum, mut magnitudes) = (BigInt::ZERO, BigInt::ZERO);
    for (&x, &y) in xs.iter().zip(ys) {
        let product = in_least_units(x.into()) * in_least_units(y.into());
        magnitudes += BigInt::from_biguint(Sign::Plus, product.magnitude().clone());
        sum += product;
    }
    let error = (Exact::of(found.into()).0 - &sum).magnitude().clone();
    let last_rounding = if size_of::<T>() == 4 { Exact::of(found.into()).0.magnitude() >> 24 } else { 0u8.into() };
    let bound = ((magnitudes.magnitude() * (depth + 1)) >> 53) + last_rounding;
    assert!(error <= bound, "{found} is outside its bound around {}", Exact(sum).round::<f64>());
}

for_floats!(matches_big_integers, survives_cancellation, parts_merge_in_any_order, non_finite_terms, full_digits_carry);

fn exact<T: Float>(xs: &[T]) -> T {
    device().sum_with(SumMethod::Exact, &upload_at(0, xs)).unwrap()
}

/// Every packet loses bits, and a few threads add far more than a digit has room for.
fn full_digits_carry<T: Float>() {
    let all_ones = 2.0 - if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
    let scales = if size_of::<T>() == 4 { [1e-30, 1.0, 1e20] } else { [1e-300, 1.0, 1e200] };
    for sign in [1.0, -1.0] {
        let terms = (0..150_000).map(|i| sign * all_ones * f64::log2(scales[i % 3]).round().exp2());
        let xs = floats::<T>(&terms.collect::<Vec<_>>());
        let mut found = device().with_launch(Launch::new(1, 1)).exact_sum(&upload_at(0, &xs)).unwrap();
        assert_eq!(found.to_f64(), Exact::sum(&xs).round::<f64>());
        // What is left shows the lower digits.
        xs.iter().skip(1).for_each(|&x| found.add(-x.into()));
        assert_eq!(found.to_f64(), xs[0].into());
    }
}

/// Any finite bit pattern, or values within a range of exponents.
fn finite<T: Float>() -> impl Strategy<Value = Vec<T>> {
    let patterns = prop::collection::vec(any::<u64>(), 0..300).prop_map(|words| {
        let all = bytemuck::cast_slice::<u64, T>(&words).iter().copied();
        all.filter(|&x| f64::is_finite(x.into())).collect()
    });
    let least = if size_of::<T>() == 4 { 1e-42 } else { 1e-320 };
    let subnormal = (any::<u64>(), 0..200usize)
        .prop_map(move |(seed, len)| values::<f64>(seed, len).iter().map(|x| T::from_f64(x * least)).collect());
    let spread = (any::<u64>(), lengths(), 0.0..100.0).prop_map(|(seed, len, spread)| spread_values(seed, len, spread));
    prop_oneof![patterns, subnormal, spread]
}

fn matches_big_integers<T: Float>() {
    check(90, (devices(), finite::<T>(), 0..4usize), |(on, xs, at)| {
        let x = upload_at(at, &xs);
        let found = on.sum_with(SumMethod::Exact, x.slice(at..).unwrap()).unwrap();
        assert_same_bits(&[found], &[Exact::sum(&xs).round()]);
    });
}

fn survives_cancellation<T: Float>() {
    check(30, (finite::<T>(), finite::<T>()), |(cancelled, mut kept)| {
        kept.truncate(3);
        let negated = cancelled.iter().rev().map(|&x| x * T::from_f64(-1.0)).collect();
        assert_same_bits(&[exact(&[cancelled, kept.clone(), negated].concat())], &[Exact::sum(&kept).round()]);
    });
}

fn parts_merge_in_any_order<T: Float>() {
    check(30, (finite::<T>(), 0.0..1.0), |(xs, share)| {
        let (x, cut) = (upload_at(0, &xs), (share * xs.len() as f64) as usize);
        let mut merged = device().exact_sum(x.slice(cut..).unwrap()).unwrap();
        let mut on_host = ExactSum::default();
        xs[..cut].iter().for_each(|&x| on_host.add(x.into()));
        merged.merge(&on_host);
        assert_same_bits(&[merged.to_f64()], &[Exact::sum(&xs).round()]);
        assert_same_bits(&[merged.to_f32()], &[Exact::sum(&xs).round()]);
    });
}

fn non_finite_terms<T: Float>() {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    for (terms, sum) in
        [([1.0, inf], inf), ([-inf, 1.0], -inf), ([inf, -inf], nan), ([nan, inf], nan), ([1.0, -1.0], 0.0)]
    {
        assert_same_bits_or_nan(&[exact::<T>(&floats(&terms))], &floats(&[sum]));
    }
}

#[test]
fn known_sums() {
    assert_eq!(exact(&[1e100, 1.0, -1e100]), 1.0);
    assert_eq!(exact(&[f64::MAX, f64::MAX, -f64::MAX]), f64::MAX);
    assert_eq!(exact(&[f64::MAX, f64::MAX]), f64::INFINITY);
    assert_eq!(exact(&[-f32::MAX; 9000]), f32::NEG_INFINITY);
    let half = f64::EPSILON / 2.0;
    assert_eq!(exact(&[1.0, half]), 1.0);
    assert_eq!(exact(&[1.0, half, 5e-324]), 1.0 + f64::EPSILON);
    assert_eq!(exact(&[1.0 + f64::EPSILON, half]), 1.0 + 2.0 * f64::EPSILON);
    // Rounding to f64 first would make this a tie, and lose it.
    assert_eq!(exact(&[1.0, f32::EPSILON / 2.0, 1e-30]), 1.0 + f32::EPSILON);
}

/// The first two terms fill one thread's floats, so that the run of ones goes to the long accumulator.
#[test]
fn a_carry_crosses_many_digits() {
    let ones = (0..6).map(|part| (2f64.powi(53) - 1.0) * 2f64.powi(53 * part));
    let terms: Vec<f64> = [1e300, 1e-300].into_iter().chain(ones).chain([1.0, -(2f64.powi(318)), -1e300]).collect();
    let alone = device().with_launch(gridstride::Launch::new(1, 1));
    assert_eq!(alone.sum_with(SumMethod::Exact, &upload_at(0, &terms)).unwrap(), 1e-300);
}
