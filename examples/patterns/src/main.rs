//! Checks the safe patterns against the built-in operations and plain kernels, and a launch against cust's, and times
//! them.

mod arrays;
mod pairs;
mod stencils;

use gridstride::cust::{self, module::Module};
use gridstride::{Device, Launch, Ptx, Result};
use patterns_kernels as kernels;

static PTX: Ptx = gridstride::include_ptx!("patterns_kernels");

/// Microseconds for each call: the median of nine batches.
fn time(device: &Device, calls: u32, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let calls = if device.is_gpu() { calls } else { 1 };
    let mut times = (0..9).map(|_| device.time(|| (0..calls).try_for_each(|_| call()))).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[4].as_secs_f64() * 1e6 / f64::from(calls))
}

fn report(what: &str, time: f64, other: &str, other_time: f64) {
    println!("| {what} | {time:.2} | {other} | {other_time:.2} | {:.2}× |", other_time / time);
}

fn main() -> Result<()> {
    let device = &Device::auto()?;
    let side = if device.is_gpu() { 16_384 } else { 64 };
    let (mut x, mut y, mut z) = (device.zeros(side * side)?, device.zeros(side * side)?, device.zeros(side * side)?);
    device.fill_random(1, &mut x)?;
    println!("On {device}\n\n| Work | µs | Against | Its µs | Speed |\n|---|--:|---|--:|--:|");

    let axpy = device.load(PTX, kernels::axpy())?;
    axpy.run((0.3, &x, &mut y))?;
    device.axpy(0.3, &x, &mut z)?;
    assert_eq!(device.stats(&y)?, device.stats(&z)?);
    let own = time(device, 5, || axpy.run((0.3, &x, &mut y)))?;
    report("`#[map]` axpy", own, "built in", time(device, 5, || device.axpy(0.3, &x, &mut y))?);

    let (dot, mut wide, mut narrow) = (device.load(PTX, kernels::dot())?, device.zeros(1)?, device.zeros(1)?);
    assert_eq!(dot.run((&x, &y))? as f32, device.dot(&x, &y)?);
    let own = time(device, 5, || dot.run_into((&x, &y), &mut wide))?;
    report("`#[reduce]` dot", own, "built in", time(device, 5, || device.dot_into(&x, &y, &mut narrow))?);

    let others =
        [arrays::scan_and_axes, stencils::heat, stencils::materials, pairs::wave, pairs::sparse, pairs::advance];
    others.iter().try_for_each(|compare| compare(device))?;
    if device.is_gpu() { launches(device) } else { Ok(()) }
}

fn launches(device: &Device) -> Result<()> {
    let (x, mut y) = (device.zeros::<f32>(1)?, device.zeros::<f32>(1)?);
    let (idle, stream) = (device.load(PTX, kernels::idle())?, device.cust_stream()?);
    let module = Module::from_ptx(include_str!(concat!(env!("OUT_DIR"), "/patterns_kernels.ptx")), &[]).unwrap();
    let function = module.get_function("idle").unwrap();
    // SAFETY: the kernel does nothing.
    unsafe {
        let pointer = device.cust_slice(&x)?.as_device_ptr();
        let bare = time(device, 10_000, || {
            cust::launch!(function<<<1, 32, 0, stream>>>(1f32, pointer, 1usize, pointer)).unwrap();
            Ok(())
        })?;
        let typed = time(device, 10_000, || idle.launch(Launch::new(1, 32), (1.0, &x, &mut y)))?;
        report("a typed launch", typed, "cust's `launch!`", bare);
        let graph = device.record(|device| {
            let idle = device.load(PTX, kernels::idle())?;
            (0..100).try_for_each(|_| idle.launch(Launch::new(1, 32), (1.0, &x, &mut y)))
        })?;
        report("a launch in a graph of 100", time(device, 100, || graph.replay())? / 100.0, "cust's `launch!`", bare);
    }
    Ok(())
}
