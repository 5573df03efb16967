use custom_kernels::stacks::*;
use gridstride::{Device, Launch, Result};

use crate::{PTX, assert_refused, device, on_both};

#[test]
fn one_thread_sorts() -> Result<()> {
    on_both(|device| {
        for (len, is_stable) in [(211, false), (211, true), (5003, false), (5003, true)] {
            let mut x = device.upload(&(0..len).map(|i| i * 89 % len).collect::<Vec<u32>>())?;
            // SAFETY: one thread has all the elements.
            unsafe { device.load(PTX, sort())?.launch(Launch::new(1, 1), (&mut x, len as usize, is_stable))? };
            assert_eq!(device.download(&x)?, (0..len).collect::<Vec<_>>());
        }
        Ok(())
    })
}

#[test]
fn a_function_recurses_a_thousand_deep() -> Result<()> {
    let expected =
        |depth: u64| (1..=depth).fold(1u64, |value, level| value.rotate_left(level as u32).wrapping_mul(31) ^ level);
    on_both(|device| {
        let mut x = device.upload(&[0, 100, 1000])?;
        device.load(PTX, recurse())?.run((&mut x,))?;
        assert_eq!(device.download(&x)?, [0, 100, 1000].map(expected));
        Ok(())
    })
}

#[test]
fn many_threads_format_floats() -> Result<()> {
    on_both(|device| {
        let xs: Vec<f64> = (0..if device.is_gpu() { 20_000 } else { 500 }).map(|i| f64::from(i) / 7.0).collect();
        let mut sums = device.zeros(xs.len())?;
        device.load(PTX, describe())?.run((&device.upload(&xs)?, &mut sums))?;
        let sum = |&x: &f64| format!("{x:.40} {:>12?} {:e}", Some(x as u32), x as f32).bytes().map(u32::from).sum();
        assert_eq!(device.download(&sums)?, xs.iter().map(sum).collect::<Vec<u32>>());
        Ok(())
    })
}

#[test]
fn the_cpu_device_follows_a_larger_stack() -> Result<()> {
    let device = Device::cpu();
    device.set_stack_bytes(500 << 10)?;
    let mut x = device.upload(&[50_000])?;
    device.load(PTX, recurse())?.run((&mut x,))?;
    let on_a_large_stack = std::thread::Builder::new().stack_size(64 << 20).spawn(|| nested(50_000));
    assert_eq!(device.download(&x)?, [on_a_large_stack.unwrap().join().unwrap()]);
    Ok(())
}

#[test]
fn impossible_sizes_are_refused() -> Result<()> {
    assert_refused(device()?.set_stack_bytes(1 << 20), &["1048576", "limit"]);
    assert_refused(device()?.set_heap_bytes(usize::MAX), &["out of memory"]);
    Ok(())
}

#[test]
#[cfg_attr(not(has_ptx), ignore = "needs the feature `ptx`")]
fn the_heap_is_fixed_once_it_may_be_in_use() -> Result<()> {
    on_both(|device| {
        device.load(PTX, allocate())?;
        assert_refused(device.set_heap_bytes(1 << 20), &["before loading"]);
        Ok(())
    })
}
