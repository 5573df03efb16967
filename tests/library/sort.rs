//! Sorting.

use std::fmt::Debug;

use gridstride::{Device, Number, Pod, Result, reference, testing};
use proptest::prelude::*;

use crate::support::*;

fn in_order<T: Copy>(x: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&i| x[i]).collect()
}

/// Checks all three operations, on views at `offset`.
fn check_sorts<K: Number, V: Pod + Debug>(device: &Device, keys: &[K], offset: usize, down: bool) -> Result<()> {
    let order = if down { reference::argsort_descending(keys) } else { reference::argsort(keys) };
    let (range, values) = (offset..offset + keys.len(), noise::<V>(1, keys.len()));
    let [mut alone, mut paired] = [padded(device, offset, keys), padded(device, offset, keys)];
    let (mut moved, mut indices) = (padded(device, offset, &values), padded(device, offset, &vec![0; keys.len()]));
    let (alone_view, paired_view) = (alone.slice_mut(range.clone())?, paired.slice_mut(range.clone())?);
    let (moved_view, indices_view) = (moved.slice_mut(range.clone())?, indices.slice_mut(range)?);
    if down {
        device.argsort_descending(&alone_view, indices_view)?;
        device.sort_descending(alone_view)?;
        device.sort_by_key_descending(paired_view, moved_view)?;
    } else {
        device.argsort(&alone_view, indices_view)?;
        device.sort(alone_view)?;
        device.sort_by_key(paired_view, moved_view)?;
    }
    let sorted = device.download(&padded(device, offset, &in_order(keys, &order)))?;
    assert_same_bytes(&device.download(&alone)?, &sorted);
    assert_same_bytes(&device.download(&paired)?, &sorted);
    assert_same_bytes(
        &device.download(&moved)?,
        &device.download(&padded(device, offset, &in_order(&values, &order)))?,
    );
    let order = Vec::from_iter(order.into_iter().map(|i| i as u64));
    assert_same_bytes(&device.download(&indices)?, &device.download(&padded(device, offset, &order))?);
    Ok(())
}

/// Keys are any bits, or are drawn from a few, so that many are equal.
fn is_stable_and_keeps_bits<K: Number, V: Pod + Debug>(special: &[K]) {
    let cases = |most| (testing::lengths(most), 0..4usize, any::<[bool; 2]>(), any::<u64>());
    let property = |device: &Device, (len, offset, [down, has_ties], seed): (usize, usize, [bool; 2], u64)| {
        let mut keys = noise::<K>(seed, len);
        if has_ties {
            let few = [special, &noise(seed, 5)].concat();
            keys = noise::<u8>(!seed, len).into_iter().map(|i| few[usize::from(i) % few.len()]).collect();
        }
        check_sorts::<K, V>(device, &keys, offset, down)
    };
    check_both(2, cases(2000), property);
    testing::check_on(&[device()], 8, cases(40_000), property);
}

#[test]
fn f32_keys() {
    is_stable_and_keeps_bits::<f32, u32>(&[0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, -f32::INFINITY, -1e-45]);
}

#[test]
fn f64_keys() {
    is_stable_and_keeps_bits::<f64, u32>(&[0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, -f64::INFINITY, -5e-324]);
}

#[test]
fn short_integer_keys() {
    is_stable_and_keeps_bits::<i32, [u8; 3]>(&[i32::MIN, -1, 0, i32::MAX]);
    is_stable_and_keeps_bits::<u32, [f64; 6]>(&[0, u32::MAX]);
}

#[test]
fn long_integer_keys() {
    is_stable_and_keeps_bits::<i64, f64>(&[i64::MIN, -1, 0, i64::MAX]);
    is_stable_and_keeps_bits::<u64, [f32; 3]>(&[0, u64::MAX]);
}

#[test]
fn whole_tiles_are_clean_in_the_checker() -> Result<()> {
    check_sorts::<u32, u32>(&Device::cpu_checked(), &noise(3, 12_288 + 100), 0, false)
}

#[test]
fn the_order_is_numpys() -> Result<()> {
    let device = device();
    let mut x = device.upload(&[3.0, f32::NAN, 1.0, -f32::NAN, 2.0])?;
    device.sort(&mut x)?;
    assert_same_bytes(&device.download(&x)?, &[1.0, 2.0, 3.0, f32::NAN, -f32::NAN]);
    let mut x = device.upload(&[-1.5, f64::NAN, 2.0, -0.25, 0.0])?;
    device.sort_descending(&mut x)?;
    assert_same_bytes(&device.download(&x)?, &[2.0, 0.0, -0.25, -1.5, f64::NAN]);
    let (x, mut indices) = (device.upload(&[1, 0, 1, 0])?, device.zeros(4)?);
    device.argsort(&x, &mut indices)?;
    assert_eq!(device.download(&indices)?, [1, 3, 0, 2]);
    device.argsort_descending(&x, &mut indices)?;
    assert_eq!(device.download(&indices)?, [0, 2, 1, 3]);
    Ok(())
}

#[test]
fn a_graph_sorts_anew_at_each_replay() -> Result<()> {
    let (device, len) = (device(), 30_000);
    let mut keys = device.zeros::<u32>(len)?;
    let graph = device.record(|device| device.sort(&mut keys))?;
    for seed in 0..2 {
        let mut values = noise(seed, len);
        device.upload_into(&values, &mut keys)?;
        graph.replay()?;
        values.sort_unstable();
        assert_same_bytes(&device.download(&keys)?, &values);
    }
    Ok(())
}

#[test]
fn two_graphs_that_share_scratch_take_turns() -> Result<()> {
    let (device, keys) = (device(), noise::<u32>(1, 13_000));
    let (x, mut indices) = (device.upload(&keys)?, device.zeros(keys.len())?);
    let inner = device.record(|device| device.argsort(&x, &mut indices))?;
    let outer = device.new_stream()?.record(|_| inner.replay())?;
    std::thread::scope(|scope| {
        for graph in [&inner, &outer] {
            scope.spawn(|| (0..10).for_each(|_| graph.replay().unwrap()));
        }
    });
    assert!(device.download(&indices)?.into_iter().map(|i| i as usize).eq(reference::argsort(&keys)));
    Ok(())
}

#[test]
fn bad_arrays_are_refused() -> Result<()> {
    let device = device();
    let (mut keys, mut values) = (device.upload(&[3, 2, 1])?, device.upload(&[7u64, 8])?);
    assert_refused(device.sort_by_key(&mut keys, &mut values), &["3 keys", "are 2"]);
    assert_refused(device.argsort(&keys, &mut values), &["3 elements", "are 2"]);
    assert_refused(device.sort_by_key(&mut keys, &mut Device::cpu().zeros::<u8>(3)?), &["opened separately"]);
    assert_eq!((device.download(&keys)?, device.download(&values)?), (vec![3, 2, 1], vec![7, 8]));
    Ok(())
}
