use std::sync::LazyLock;

pub use gridstride::testing::{assert_same_bits, assert_same_bits_or_nan};
use gridstride::{Buffer, Device, Float, Pod, reference, testing};
use proptest::prelude::*;

/// Shared by all tests, so that each kernel is compiled once.
pub fn device() -> &'static Device {
    static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::auto().unwrap());
    &DEVICE
}

/// Set where `cargo test` runs these tests again on `cpu:grid`. To keep that short, it leaves out the checker, and half of
/// the slow properties' cases. CI runs them all.
pub const IS_A_REPEAT: &str = "GRIDSTRIDE_TEST_IS_A_REPEAT";

fn is_a_repeat() -> bool {
    std::env::var_os(IS_A_REPEAT).is_some()
}

/// A property that is too slow for the checked device.
#[track_caller]
pub fn check<S: Strategy<Value: Clone>>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    testing::check_on(&[device()], if is_a_repeat() { cases.div_ceil(2) } else { cases }, strategy, |_, value| {
        test(value);
        Ok(())
    });
}

/// Declares a test for f32 and one for f64.
macro_rules! for_floats {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[test]
            fn f32() {
                super::$name::<f32>();
            }
            #[test]
            fn f64() {
                super::$name::<f64>();
            }
        }
    )*};
}
pub(crate) use for_floats;

/// Numbers in [-1, 1).
pub fn values<T: Float>(seed: u64, len: usize) -> Vec<T> {
    (0..len).map(|i| T::from_f64(2.0 * reference::random::<f64>(seed, i) - 1.0)).collect()
}

/// The same, each scaled by a power of two within `±spread`.
pub fn spread_values<T: Float>(seed: u64, len: usize, spread: f64) -> Vec<T> {
    let pairs = values::<f64>(seed, len).into_iter().zip(values::<f64>(!seed, len));
    pairs.map(|(value, exponent)| T::from_f64(value * (exponent * spread).round().exp2())).collect()
}

pub fn floats<T: Float>(values: &[f64]) -> Vec<T> {
    values.iter().map(|&value| T::from_f64(value)).collect()
}

/// A buffer whose elements from `offset` on are `values`.
pub fn upload_at<T: Pod>(offset: usize, values: &[T]) -> Buffer<T> {
    device().upload(&[&vec![T::zeroed(); offset], values].concat()).unwrap()
}

pub fn lengths() -> impl Strategy<Value = usize> {
    prop_oneof![3 => testing::lengths(30_000), 1 => 4090..4100usize]
}

/// The tuned launch, or another of one or three dimensions.
pub fn devices() -> impl Strategy<Value = Device> {
    prop::option::of(testing::launches())
        .prop_map(|launch| launch.map_or_else(|| device().clone(), |launch| device().with_launch(launch)))
}

/// All NaNs count as the same.
pub fn bits<T: Float>(value: T) -> u64 {
    let value: f64 = value.into();
    if value.is_nan() { u64::MAX } else { value.to_bits() }
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: gridstride::Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "`{message}` should have {words:?}");
}

/// Runs a property on the checked device, and then on the usual one.
#[track_caller]
pub fn check_both<S: Strategy<Value: Clone>>(
    cases: u32,
    strategy: S,
    test: impl Fn(&Device, S::Value) -> gridstride::Result<()>,
) {
    let first = usize::from(is_a_repeat());
    testing::check_on(&[&Device::cpu_checked(), device()][first..], cases, strategy, test);
}

/// A buffer with `offset` zeros on each side of `values`.
pub fn padded<T: Pod>(device: &Device, offset: usize, values: &[T]) -> Buffer<T> {
    let padding = vec![T::zeroed(); offset];
    device.upload(&[&padding, values, &padding].concat()).unwrap()
}

/// Random bits.
pub fn noise<T: Pod>(seed: u64, len: usize) -> Vec<T> {
    let byte = |i| (256.0 * reference::random::<f64>(seed, i)) as u8;
    let mut values = vec![T::zeroed(); len];
    bytemuck::cast_slice_mut(&mut values).iter_mut().enumerate().for_each(|(i, slot)| *slot = byte(i));
    values
}

#[track_caller]
pub fn assert_same_bytes<T: Pod + std::fmt::Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    let differs = |&i: &usize| bytemuck::bytes_of(&found[i]) != bytemuck::bytes_of(&expected[i]);
    if let Some(i) = (0..found.len()).find(differs) {
        panic!("element {i} of {} is {:?}, and should be {:?}", found.len(), found[i], expected[i]);
    }
}
