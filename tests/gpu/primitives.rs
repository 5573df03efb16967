//! Scans, selection, sorting, histograms and sums of parts, at sizes that only a GPU has time for.

use gridstride::{Buffer, Device, Result, reference};

const LEN: usize = (1 << 32) + 3;

fn at<T: gridstride::Pod>(device: &Device, x: &Buffer<T>, index: usize) -> Result<T> {
    Ok(device.download(x.slice(index..=index)?)?[0])
}

/// Needs 37 GiB.
pub fn scans_and_counts_beyond_32_bits(device: &Device) -> Result<()> {
    let (mut x, mut y, mut counts) = (device.zeros::<u32>(LEN)?, device.zeros(LEN)?, device.zeros(3)?);
    device.fill(1, &mut x)?;
    device.histogram(&x, 0.0..=3.0, &mut counts)?;
    assert_eq!(device.download(&counts)?, [0, LEN as u64, 0]);

    device.sum_segments(&x, &device.upload(&[0, 1, LEN as u64 - 1, LEN as u64])?, &mut counts)?;
    assert_eq!(device.download(&counts)?, [1, LEN as u64 - 2, 1]);
    device.sum_axis(x.slice(1..)?, &[LEN / 3, 3], 0, &mut counts)?;
    assert_eq!(device.download(&counts)?, [LEN as u64 / 3; 3]);

    device.cumsum(&x, &mut y)?;
    assert_eq!([at(device, &y, LEN - 5)?, at(device, &y, LEN - 1)?], [u32::MAX, 3]);
    assert_eq!(device.sum(&y)?, (1 << 63) - (1 << 31) + 6);
    device.argmin_axis(&y, &[1, LEN], 1, counts.slice_mut(..1)?)?;
    assert_eq!(at(device, &counts, 0)?, LEN as u64 - 4);

    let mut flags = device.zeros(LEN)?;
    device.fill(1, flags.slice_mut(1..)?)?;
    assert_eq!(device.select(&y, &flags, &mut x)?, LEN - 1);
    assert_eq!([at(device, &x, 0)?, at(device, &x, LEN - 2)?, at(device, &x, LEN - 1)?], [2, 3, 1]);
    Ok(())
}

/// The keys are the multiples of an odd number, so they take every value once, and three again. Needs 49 GiB.
pub fn sorts_beyond_32_bits(device: &Device) -> Result<()> {
    let (mut keys, mut values) = (device.zeros::<u32>(LEN)?, device.zeros::<u8>(LEN)?);
    let step = 0x9e37_79b9u32;
    device.fill(step, &mut keys).and(device.cumsum_exclusive_in_place(&mut keys))?;
    device.fill(1, values.slice_mut(1 << 32..)?)?;
    device.sort_by_key(&mut keys, &mut values)?;
    let twice = [0, step.wrapping_mul(2), step];
    let (mut expected, mut found) = (0u64, vec![0; 1 << 26]);
    let mut repeats = twice.iter().peekable();
    for start in (0..LEN).step_by(found.len()) {
        let found = &mut found[..(LEN - start).min(1 << 26)];
        device.download_into(keys.slice(start..start + found.len())?, found)?;
        for &key in &*found {
            assert!(u64::from(key) == expected, "{key} should be {expected}");
            expected += u64::from(repeats.next_if_eq(&&key).is_none());
        }
    }
    for (earlier, key) in twice.into_iter().enumerate() {
        let first = key as usize + earlier;
        assert_eq!(device.download(values.slice(first..first + 2)?)?, [0, 1]);
    }
    Ok(())
}

/// It takes several portions, and many waves of tiles.
pub fn a_long_sort_is_stable_in_bounded_scratch(device: &Device) -> Result<()> {
    let len = 30_000_001;
    let keys = Vec::from_iter((0..len).map(|i| reference::random::<f32>(1, i) - 0.5));
    let (mut x, mut indices) = (device.upload(&keys)?, device.zeros(len)?);
    let mut values = device.upload(&Vec::from_iter(0..len as u32))?;
    let before = device.usage().allocated_bytes;
    device.argsort_descending(&x, &mut indices)?;
    // A graph keeps its scratch.
    let graph = device.record(|device| device.sort_by_key_descending(&mut x, &mut values))?;
    assert!(device.usage().allocated_bytes - before <= 8 * len * 102 / 100);
    graph.replay()?;
    let (order, sorted) = (device.download(&indices)?, device.download(&x)?);
    assert!(order.iter().zip(&sorted).all(|(&index, &key)| keys[index as usize] == key));
    assert!((1..len).all(|i| (sorted[i], order[i - 1]) < (sorted[i - 1], order[i])));
    assert!(device.download(&values)?.into_iter().map(u64::from).eq(order));
    Ok(())
}

pub fn other_scratch_is_under_two_percent(device: &Device) -> Result<()> {
    let len = 1 << 26;
    let (x, mut y, flags) = (device.zeros::<f32>(len)?, device.zeros(len)?, device.zeros(len)?);
    let (offsets, mut places) = (device.upload(&[0, 5, len as u64])?, device.zeros(1 << 13)?);
    let check = |name: &str, work: &mut dyn FnMut(&Device) -> Result<()>| {
        let before = device.usage().allocated_bytes;
        let _graph = device.record(work)?;
        assert!(device.usage().allocated_bytes - before <= 4 * len / 50, "{name}");
        Result::Ok(())
    };
    check("cumsum", &mut |device| device.cumsum(&x, &mut y))?;
    check("select", &mut |device| device.select_into(&x, &flags, &mut y, places.slice_mut(..1)?))?;
    check("segments", &mut |device| device.argmax_segments(&x, &offsets, places.slice_mut(..2)?))?;
    check("tall", &mut |device| device.argmax_axis(&x, &[len / 2, 2], 0, places.slice_mut(..2)?))?;
    check("square", &mut |device| device.argmax_axis(&x, &[1 << 13; 2], 0, &mut places))
}
