//! The plain loops, at sizes that are shared among cores. Where the order matters, they must give the kernels' bits.

use gridstride::{Device, Number, Pod, Ptx, Result, SumMethod, reference};
use gridstride_std::{Index, map, reduce, scan, select};

use super::{grid, loops};
use crate::support::*;

#[track_caller]
fn assert_agree<T: Pod + std::fmt::Debug>(work: impl Fn(&Device) -> Result<Vec<T>>) -> Result<()> {
    assert_same_bytes(&work(loops())?, &work(&grid())?);
    Ok(())
}

#[reduce(identity = 0.0, combine = |a, b| a + b)]
fn weighted(Index([row, col]): Index<2>, x: &mut f32) -> f32 {
    *x += 1.0;
    *x * (row + 2 * col) as f32
}

#[test]
fn reductions_keep_their_order() -> Result<()> {
    // The last has more tiles than blocks, and more blocks than a block has threads.
    for len in [1, 7, 1023, 4097, 70_001, 528 * 4096 + 5003] {
        let values = spread_values::<f64>(1, len, 30.0);
        assert_agree(|device| Ok(vec![device.sum(&device.upload(&values)?)?]))?;
    }
    let values = spread_values::<f32>(2, 131 * 307, 10.0);
    assert_agree(|device| {
        let mut x = device.upload(&values)?;
        let totals = [device.dot(&x, &x)?, device.norm(&x)?, device.sum_with(SumMethod::Exact, &x)?];
        let total = device.load(Ptx::CPU_ONLY, weighted())?.run_over([131, 307], (&mut x,))?;
        Ok([&totals[..], &[total], &device.download(&x)?].concat())
    })
}

#[test]
fn segments_and_axes_keep_their_order() -> Result<()> {
    let values = spread_values::<f64>(3, 240_000, 30.0);
    // Short ones, one of a few chunks and one of many. The second offsets are out of order.
    for offsets in
        [[0, 0, 3, 12, 50, 400, 2448, 9000, 9001, 240_000], [9, 5, 70_000, 3, 3, 100, 99, 1 << 40, 7, 50_000]]
    {
        assert_agree(|device| {
            let mut sums = device.zeros(offsets.len() - 1)?;
            device.sum_segments(&device.upload(&values)?, &device.upload(&offsets)?, &mut sums)?;
            device.download(&sums)
        })?;
    }
    for (shape, axis) in [([4, 20_000, 3], 1), ([30, 4, 2000], 0), ([50, 48, 100], 2), ([2, 1, 120_000], 2)] {
        assert_agree(|device| {
            let mut sums = device.zeros(values.len() / shape[axis])?;
            device.sum_axis(&device.upload(&values)?, &shape, axis, &mut sums)?;
            device.download(&sums)
        })?;
    }
    Ok(())
}

/// Its identity is none, so every use of that shows.
#[scan(identity = 3, combine = |a, b| a.wrapping_mul(31).wrapping_add(b))]
fn tangled(x: &u64) -> u64 {
    *x
}

#[select]
fn odd_places(Index([i]): Index<1>, x: &u64) -> Option<[u32; 2]> {
    (x % 2 == 1).then_some([i as u32, *x as u32])
}

#[test]
fn scans_and_selections_pass_their_totals_on() -> Result<()> {
    let words = noise::<u64>(4, 23 * 4096 + 77);
    assert_agree(|device| {
        let (x, mut y) = (device.upload(&words)?, device.zeros(words.len())?);
        device.load(Ptx::CPU_ONLY, tangled())?.run_exclusive((&x,), &mut y)?;
        device.download(&y)
    })?;
    let mut kept = loops().zeros(words.len())?;
    let count = loops().load(Ptx::CPU_ONLY, odd_places())?.run((&loops().upload(&words)?,), &mut kept)?;
    let odd = (0..).zip(&words).filter(|(_, word)| *word % 2 == 1);
    assert_eq!(loops().download(kept.slice(..count)?)?, Vec::from_iter(odd.map(|(i, &word)| [i, word as u32])));
    Ok(())
}

#[map]
fn number(Index(at): Index<3>, x: &mut [u16; 3]) {
    *x = at.map(|place| place as u16);
}

#[test]
fn a_map_knows_its_position_in_every_task() -> Result<()> {
    let mut x = loops().zeros(37 * 101 * 53)?;
    loops().load(Ptx::CPU_ONLY, number())?.run_over([37, 101, 53], (&mut x,))?;
    let expected = (0..x.len()).map(|i| [i / (101 * 53), i / 53 % 101, i % 53].map(|place| place as u16));
    assert!(loops().download(&x)?.into_iter().eq(expected));
    Ok(())
}

fn check_sorts<T: Number + std::fmt::Debug>(keys: &[T]) -> Result<()> {
    let (device, order) = (loops(), reference::argsort(keys));
    let (mut x, mut indices) = (device.upload(keys)?, device.zeros(keys.len())?);
    device.argsort_descending(&x, &mut indices)?;
    assert!(device.download(&indices)?.into_iter().map(|i| i as usize).eq(reference::argsort_descending(keys)));
    let payload = |i: usize| [i as u8, (i >> 8) as u8, (i >> 16) as u8];
    let mut values = device.upload(&Vec::from_iter((0..keys.len()).map(payload)))?;
    device.sort_by_key(&mut device.upload(keys)?, &mut values)?;
    assert!(device.download(&values)?.into_iter().eq(order.iter().copied().map(payload)));
    device.sort(&mut x)?;
    assert_same_bytes(&device.download(&x)?, &Vec::from_iter(order.iter().map(|&i| keys[i])));
    Ok(())
}

#[test]
fn sorts_deal_keys_of_any_spread() -> Result<()> {
    let words = noise::<u64>(5, 70_000);
    check_sorts(&noise::<f32>(6, words.len()))?;
    // Most share their high bits, so buckets are dealt again. Then they tie in both digits, and then outright.
    check_sorts(&Vec::from_iter(words.iter().map(|word| word >> if word % 50 == 0 { 0 } else { 30 })))?;
    check_sorts(&Vec::from_iter(words.iter().map(|word| (word & 0xff00_0ff0_0000_00ff) as i64)))?;
    check_sorts(&Vec::from_iter(words.iter().map(|word| [-0.0, 0.0, f64::NAN][*word as usize % 3])))
}

#[test]
fn cores_add_up_their_histograms() -> Result<()> {
    let (values, mut counts) = (values::<f32>(7, 200_003), loops().zeros(77)?);
    loops().histogram(&loops().upload(&values)?, -0.9..=0.7, &mut counts)?;
    assert_eq!(loops().download(&counts)?, reference::histogram(&values, -0.9..=0.7, 77));
    Ok(())
}

#[test]
fn a_product_has_ragged_tiles_and_several_turns() -> Result<()> {
    let [m, n, k] = [43, 269, 515];
    let (a, b, mut c) = (values::<f64>(8, m * k), values(9, k * n), values(10, m * n));
    let mut found = loops().upload(&c)?;
    loops().matmul([m, n, k], 0.7, &loops().upload(&a)?, &loops().upload(&b)?, -1.3, &mut found)?;
    reference::matmul([m, n, k], 0.7, &a, &b, -1.3, &mut c)?;
    assert_same_bits(&loops().download(&found)?, &c);
    Ok(())
}

#[test]
fn borrowed_host_memory_is_used_in_place_at_any_offset() -> Result<()> {
    for device in [Device::cpu(), Device::open("cpu:grid")?, Device::cpu_checked()] {
        let mut values: Vec<f32> = (0..103).map(|i| i as f32).collect();
        let ones = device.upload(&[1.0; 101])?;
        // SAFETY: `values` is left alone until the buffer is dropped, and the others are refused.
        unsafe {
            let start = values.as_mut_ptr();
            let mut borrowed = device.borrow_raw(start.add(1), 101)?;
            device.axpy(2.0, &ones, &mut borrowed)?;
            assert_eq!(device.sum(&borrowed)?, 5353.0);
            assert_eq!(device.raw_pointer(borrowed.slice(2..)?)?, start.add(3));
            for (pointer, len) in [(std::ptr::null_mut(), 1), (start.byte_add(1), 1), (start, usize::MAX / 4)] {
                assert_eq!(device.borrow_raw(pointer, len).unwrap_err().kind(), gridstride::ErrorKind::InvalidInput);
            }
            assert!(device.borrow_raw(std::ptr::null_mut::<f32>(), 0)?.is_empty() && device.raw_stream().is_err());
        }
        assert_eq!([values[0], values[1], values[101], values[102]], [0.0, 3.0, 103.0, 102.0]);
    }
    Ok(())
}
