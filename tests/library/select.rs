//! Selection by flags.

use std::fmt::Debug;

use gridstride::{Pod, Result, reference};
use proptest::prelude::*;

use crate::support::*;

fn keeps_order_and_spares_the_rest<T: Pod + Debug>() {
    let shares = prop::sample::select(&[0u16, 1, 128, 255, 256][..]);
    check_both(6, (lengths(), [0..5usize, 0..5], shares, any::<u64>()), |device, (len, [from, to], share, seed)| {
        let (x, mut expected) = (noise::<T>(seed, len), noise::<T>(!seed, to + len));
        let mut flags = noise::<u8>(seed ^ 1, len);
        flags.iter_mut().for_each(|flag| *flag = if u16::from(*flag) < share { flag.saturating_add(1) } else { 0 });
        let (source, marks, mut y) =
            (padded(device, from, &x), padded(device, from, &flags), device.upload(&expected)?);
        let count =
            device.select(source.slice(from..from + len)?, marks.slice(from..from + len)?, y.slice_mut(to..)?)?;
        let kept = reference::select(&x, &flags)?;
        assert_eq!(count, kept.len());
        expected[to..to + count].copy_from_slice(&kept);
        assert_same_bytes(&device.download(&y)?, &expected);
        Ok(())
    });
}

#[test]
fn numbers_keep_their_order() {
    keeps_order_and_spares_the_rest::<f32>();
    keeps_order_and_spares_the_rest::<i64>();
}

#[test]
fn elements_of_any_size_keep_their_order() {
    keeps_order_and_spares_the_rest::<[u8; 3]>();
    keeps_order_and_spares_the_rest::<[f32; 2]>();
    keeps_order_and_spares_the_rest::<[f64; 10]>();
}

#[test]
fn a_graph_selects_anew_at_each_replay() -> Result<()> {
    let (device, len) = (device(), 700_001);
    let (x, mut flags) = (device.upload(&Vec::from_iter(0..len as u32))?, device.zeros(len)?);
    let (mut y, mut count) = (device.zeros(len)?, device.zeros(1)?);
    assert_refused(device.record(|device| device.select(&x, &flags, &mut y).map(drop)), &["graph"]);
    let graph = device.record(|device| device.select_into(&x, &flags, &mut y, &mut count))?;
    for step in [1, 7, 100_000] {
        device.upload_into(&Vec::from_iter((0..len).map(|i| u8::from(i % step == 0))), &mut flags)?;
        graph.replay()?;
        let kept = device.download(&count)?[0] as usize;
        assert!(device.download(y.slice(..kept)?)?.into_iter().eq((0..len as u32).step_by(step)));
    }
    Ok(())
}

#[test]
fn bad_lengths_are_refused() -> Result<()> {
    let device = device();
    let (x, flags, mut y) = (device.upload(&[1, 2, 3])?, device.upload(&[1; 3])?, device.upload(&[7; 3])?);
    assert_refused(device.select(&x, flags.slice(1..)?, &mut y), &["[3, 2, 3]"]);
    assert_refused(device.select(&x, &flags, y.slice_mut(2..)?), &["[3, 3, 1]"]);
    assert_refused(device.select_into(&x, &flags, &mut y, &mut device.zeros(2)?), &["one element", "has 2"]);
    assert_eq!(device.download(&y)?, [7; 3]);
    Ok(())
}
