//! A GPU's stacks and heap, which belong to the whole process. So each test gets a process of its own.
//! They are ignored unless `GRIDSTRIDE_DEVICE` asks for a GPU, and then fail without one.

use std::env;
use std::process::Command;

use custom_kernels::stacks::{allocate, describe, nested, recurse};
use gridstride::{Device, Ptx, Result};
use libtest_mimic::{Arguments, Trial};

#[cfg(has_ptx)]
static PTX: Ptx = gridstride::include_ptx!("custom_kernels");
#[cfg(not(has_ptx))]
static PTX: Ptx = Ptx::CPU_ONLY;

/// Names the test that a child process runs.
const CHILD: &str = "GRIDSTRIDE_TEST_CHILD";

fn main() {
    macro_rules! named {
        ($($test:ident),*) => { [$((stringify!($test), $test as fn(&Device) -> Result<()>)),*] };
    }
    let tests = named![
        an_overflow_names_the_stack,
        a_larger_stack_holds_deeper_recursion,
        a_full_heap_is_named,
        a_larger_heap_holds_more,
        the_heap_serves_a_full_gpu
    ];
    if let Ok(name) = env::var(CHILD) {
        let device = Device::auto().unwrap();
        assert!(device.is_gpu(), "this test needs a GPU, and the device is {device}");
        return tests.iter().find(|test| test.0 == name).unwrap().1(&device).unwrap();
    }
    let spawn = |name: &'static str| match Command::new(env::current_exe()?).env(CHILD, name).status()?.success() {
        true => Ok(()),
        false => Err("the child process failed".into()),
    };
    let is_asked_for = env::var("GRIDSTRIDE_DEVICE").is_ok_and(|name| name.trim().to_lowercase().starts_with("gpu"));
    let trials = tests.map(|(name, _)| Trial::test(name, move || spawn(name)).with_ignored_flag(!is_asked_for));
    libtest_mimic::run(&Arguments { test_threads: Some(1), ..Arguments::from_args() }, trials.into()).exit();
}

fn recurse_to(device: &Device, depth: u64) -> Result<Vec<u64>> {
    let mut x = device.upload(&[depth])?;
    device.load(PTX, recurse())?.run((&mut x,))?;
    device.download(&x)
}

fn allocate_bytes(device: &Device, bytes: u64) -> Result<Vec<u64>> {
    let mut x = device.upload(&[bytes])?;
    device.load(PTX, allocate())?.run((&mut x,))?;
    device.download(&x)
}

fn an_overflow_names_the_stack(device: &Device) -> Result<()> {
    device.set_stack_bytes(2048)?;
    let message = recurse_to(device, 1000).unwrap_err().to_string();
    assert!(message.contains("`recurse`") && message.contains("set_stack_bytes"), "{message}");
    Ok(())
}

fn a_larger_stack_holds_deeper_recursion(device: &Device) -> Result<()> {
    device.set_stack_bytes(160 << 10)?;
    assert_eq!(recurse_to(device, 4500)?, [nested(4500)]);
    Ok(())
}

fn a_full_heap_is_named(device: &Device) -> Result<()> {
    let message = allocate_bytes(device, 1 << 29).unwrap_err().to_string();
    assert!(message.contains("`allocate`") && message.contains("set_heap_bytes"), "{message}");
    Ok(())
}

fn a_larger_heap_holds_more(device: &Device) -> Result<()> {
    device.set_heap_bytes(1 << 30)?;
    assert_eq!(allocate_bytes(device, 1 << 29)?, [(1 << 29) + 3]);
    Ok(())
}

fn the_heap_serves_a_full_gpu(device: &Device) -> Result<()> {
    let (x, mut sums) = (device.zeros(1 << 20)?, device.zeros(1 << 20)?);
    device.load(PTX, describe())?.run((&x, &mut sums))?;
    let sum = format!("{:.40} {:>12?} 0e0", 0.0, Some(0)).bytes().map(u32::from).sum();
    assert_eq!((device.min(&sums)?, device.max(&sums)?), (Some(sum), Some(sum)));
    Ok(())
}
