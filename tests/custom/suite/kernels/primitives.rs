use custom_kernels::primitives::*;
use gridstride::{Device, Launch, Result, reference};

use crate::{PTX, assert_refused, on_both};

fn words(seed: u64, len: usize) -> Vec<u32> {
    (0..len).map(|i| (reference::random::<f64>(seed, i) * 4e9) as u32).collect()
}

/// Odd factors, so that no map forgets those before it.
fn maps(len: usize) -> Vec<[u32; 2]> {
    words(1, len).into_iter().zip(words(2, len)).map(|(a, b)| [a | 1, b]).collect()
}

fn running<T: Copy>(values: &[T], combine: impl Fn(T, T) -> T) -> Vec<T> {
    let mut prefixes = values.to_vec();
    (1..values.len()).for_each(|i| prefixes[i] = combine(prefixes[i - 1], values[i]));
    prefixes
}

#[test]
fn a_scan_keeps_its_operands_in_order() -> Result<()> {
    on_both(|device| {
        let scan = device.load(PTX, recurrence())?;
        for len in [0, 1, 33, 4096, 13_001] {
            let [a, b] = [0, 1].map(|i| device.upload(&Vec::from_iter(maps(len).iter().map(|map| map[i]))));
            let (a, b, mut y, expected) = (a?, b?, device.zeros(len)?, running(&maps(len), compose));
            scan.run((&a, &b), &mut y)?;
            assert!(device.download(&y)? == expected, "{len}");
            scan.run_exclusive((&a, &b), &mut y)?;
            assert!(device.download(&y)? == [&[[1, 0]], &expected[..]].concat()[..len], "{len}");
            assert_refused(scan.run((&a, &b), &mut device.zeros(5)?), &["output of 5", &format!("has {len}")]);
        }
        Ok(())
    })
}

#[test]
fn a_scan_takes_values_of_any_size_and_may_update_its_arrays() -> Result<()> {
    fn check<const N: usize>(device: &Device, len: usize) -> Result<()> {
        let bytes = Vec::from_iter(words(1, len).into_iter().map(|word| word as u8));
        let values = Vec::from_iter((0..len).map(|i| std::array::from_fn(|byte| bytes[i] ^ (i + byte) as u8)));
        let (mut x, mut y) = (device.upload(&bytes)?, device.zeros(len)?);
        device.load(PTX, running_bytes::<N>())?.run((&mut x,), &mut y)?;
        assert!(device.download(&y)? == running(&values, |a, b| std::array::from_fn(|i| a[i].wrapping_add(b[i]))));
        assert!(device.download(&x)? == vec![0; len]);
        Ok(())
    }
    on_both(|device| check::<3>(device, 20_001).and(check::<61>(device, 700)))
}

#[test]
fn a_selection_keeps_elements_or_what_it_makes_of_them() -> Result<()> {
    on_both(|device| {
        for len in [0, 5, 9001] {
            let values = Vec::from_iter((0..len).map(|i| reference::random::<f64>(1, i)));
            let (x, mut y) = (device.upload(&values)?, device.zeros(len)?);
            let kept = device.load(PTX, above::<f64>())?.run((0.7, &x), &mut y)?;
            assert!(device.download(y.slice(..kept)?)?.iter().eq(values.iter().filter(|&&x| x > 0.7)));

            let steps = Vec::from_iter((0..len as u32).map(u32::isqrt));
            let (x, mut y, mut count) = (device.upload(&steps)?, device.zeros(len)?, device.upload(&[99])?);
            device.load(PTX, changes())?.run_into((&x,), &mut y, &mut count)?;
            let squares = (0..).map(|root| [root * root, root, 7]).take_while(|square| square[0] < len as u32);
            assert!(device.download(y.slice(..device.download(&count)?[0] as usize)?)?.into_iter().eq(squares));
        }
        Ok(())
    })
}

/// Later tiles wait for the one that panics, and the chain is left half used.
#[test]
fn a_panic_ends_a_chain_and_spoils_no_later_one() -> Result<()> {
    let device = Device::cpu();
    let (x, mut y) = (device.zeros(50_000)?, device.zeros(90_000)?);
    let changes = device.load(PTX, changes())?;
    assert_refused(changes.run((&x,), &mut y), &["index out of bounds"]);
    for _ in 0..2 {
        assert_eq!(changes.run((&x,), y.slice_mut(..50_000)?)?, 1);
    }
    Ok(())
}

#[test]
fn segments_are_refused_to_a_reduction_that_updates() -> Result<()> {
    let device = Device::cpu();
    let ([p, mut x, mut y], offsets) = ([(); 3].map(|()| device.zeros(4).unwrap()), device.upload(&[0, 4])?);
    let reduction = device.load(PTX, custom_kernels::gathers::four_arrays())?;
    assert_refused(reduction.run_segments((&p, &p, &mut x, &mut y), &offsets, &mut device.zeros(1)?), &["`&mut`"]);
    Ok(())
}

#[test]
fn a_reduction_runs_along_axes_and_over_segments() -> Result<()> {
    let (shape, offsets) = ([3, 1100, 4], [5, 5, 6, 40, 9000, 13_200]);
    let pairs = Vec::from_iter(words(1, 13_200).into_iter().map(|x| (x, x as u8)));
    let plain = |pairs: &[(u32, u8)]| {
        let products = pairs.iter().map(|&(x, weight)| u64::from(x) * u64::from(weight));
        [products.sum(), pairs.iter().map(|pair| pair.0.into()).max().unwrap_or(0)]
    };
    on_both(|device| {
        let (x, weights): (Vec<u32>, Vec<u8>) = pairs.iter().copied().unzip();
        let (x, weights, reduction) =
            (device.upload(&x)?, device.upload(&weights)?, device.load(PTX, weighted_and_peak())?);
        for axis in 0..3 {
            let mut y = device.zeros(pairs.len() / shape[axis])?;
            reduction.run_axis((&x, &weights), &shape, axis, &mut y)?;
            assert!(device.download(&y)? == reference::along_axis(&pairs, &shape, axis, plain)?, "{axis}");
        }
        let mut y = device.zeros(5)?;
        reduction.run_segments((&x, &weights), &device.upload(&offsets)?, &mut y)?;
        assert_eq!(device.download(&y)?, reference::over_segments(&pairs, &offsets, plain)?);
        assert_refused(reduction.run_axis((&x, &weights), &[5, 7], 1, &mut y), &["35 elements", "13200"]);
        Ok(())
    })
}

#[test]
fn a_reduction_along_an_axis_visits_each_position_once() -> Result<()> {
    on_both(|device| {
        let reduction = device.load(PTX, positions())?;
        for shape in [[300, 8], [2, 4999]] {
            let len = shape[0] * shape[1];
            let numbers = Vec::from_iter((0..len).map(|i| (1000 * (i / shape[1]) + i % shape[1]) as u32));
            let mut visits = device.zeros(len)?;
            for axis in 0..2 {
                let mut y = device.zeros(shape[1 - axis])?;
                reduction.run_axis((&mut visits,), &shape, axis, &mut y)?;
                assert!(
                    device.download(&y)? == reference::along_axis(&numbers, &shape, axis, |x| x.iter().sum::<u32>())?
                );
            }
            assert!(device.download(&visits)? == vec![2; len]);
            assert_refused(reduction.run_axis((&mut visits,), &[len], 0, &mut device.zeros(1)?), &["Index<2>"]);
        }
        Ok(())
    })
}

#[test]
fn warps_and_blocks_of_any_size_scan() -> Result<()> {
    on_both(|device| {
        for block in [[1, 1, 1], [31, 1, 1], [33, 1, 1], [5, 7, 3], [1024, 1, 1]] {
            let threads = block.iter().product::<u32>() as usize;
            let (maps, mut found) = (maps(2 * threads), device.zeros(2 * threads)?);
            // SAFETY: both arrays have an element for each thread.
            unsafe {
                device.load(PTX, prefixes())?.launch(Launch::new(2, block), (&device.upload(&maps)?, &mut found))?
            };
            let scanned = |group: &[[u32; 2]]| {
                let prefixes = [&[[0; 2]], &running(group, compose)[..]].concat();
                Vec::from_iter(prefixes.windows(2).map(|pair| [pair[0], pair[1], prefixes[group.len()]]))
            };
            for (maps, found) in maps.chunks(threads).zip(device.download(&found)?.chunks(threads)) {
                let totals = [[maps.iter().fold(0, |sum: u32, map| sum.wrapping_add(map[1])), threads as u32]];
                for ((found, lanes), all) in found.iter().zip(maps.chunks(32).flat_map(scanned)).zip(scanned(maps)) {
                    assert_eq!(found[..], [&lanes[..], &all, &totals].concat(), "{block:?}");
                }
            }
        }
        Ok(())
    })
}

#[test]
fn a_block_of_any_size_sorts_any_length() -> Result<()> {
    on_both(|device| {
        for (threads, len) in [(1, 9), (7, 0), (7, 1), (33, 64), (33, 65), (256, 100), (100, 1000)] {
            let mut values = Vec::from_iter(words(3, len).into_iter().map(|word| word as i32 >> 24));
            let mut x = device.upload(&values)?;
            // SAFETY: the length is the array's.
            unsafe { device.load(PTX, sort_in_block())?.launch(Launch::new(1, threads), (&mut x, len))? };
            values.sort();
            assert_eq!(device.download(&x)?, values);
        }
        Ok(())
    })
}

#[test]
fn lanes_find_their_matches() -> Result<()> {
    // The second warp is short, and only the first has a lane that differs in bit 40.
    let value =
        |(i, word): (usize, u32)| u64::from(word & 0x1_0181) | u64::from(word & 2) << 32 | u64::from(i == 3) << 40;
    let values = Vec::from_iter(words(4, 50).into_iter().enumerate().map(value));
    on_both(|device| {
        let mut found = device.zeros(50)?;
        // SAFETY: both arrays have an element for each thread.
        unsafe { device.load(PTX, matches())?.launch(Launch::new(1, 50), (&device.upload(&values)?, &mut found))? };
        for (i, found) in device.download(&found)?.into_iter().enumerate() {
            let warp = values.chunks(32).nth(i / 32).unwrap();
            let alike =
                |bits: u64| warp.iter().rfold(0, |lanes, x| lanes << 1 | u32::from((x ^ values[i]) & bits == 0));
            assert_eq!(found[..4], [0xff, 0xffff, 0xffff_ffff, u64::MAX].map(alike));
            assert_eq!(found[4], if i < 32 { 0 } else { alike(0) });
            // A GPU may split the lanes of a branch.
            let is_odd = values[i] & 1 == 1;
            assert!(found[5] & !alike(1) == 0 && (found[5] >> (i % 32) & 1 == 1) == is_odd);
            assert!(device.is_gpu() || !is_odd || found[5] == alike(1));
        }
        Ok(())
    })
}

#[test]
fn a_warps_product_is_a_chain_of_multiply_adds() -> Result<()> {
    let [a, b, c] =
        [64, 32, 128].map(|len| Vec::from_iter((0..len).map(|i| reference::random::<f64>(len as u64, i) - 0.5)));
    let expected =
        Vec::from_iter((0..128).map(|i| (0..4).fold(c[i], |sum, k| a[i / 8 * 4 + k].mul_add(b[8 * k + i % 8], sum))));
    on_both(|device| {
        let (a, b, mut c) = (device.upload(&a)?, device.upload(&b)?, device.upload(&c)?);
        // SAFETY: it is one warp, and the matrices have their sizes.
        unsafe { device.load(PTX, small_product())?.launch(Launch::new(1, 32), (&a, &b, &mut c))? };
        assert_eq!(device.download(&c)?, expected);
        Ok(())
    })
}
