//! Tests that need a GPU. They are ignored unless `GRIDSTRIDE_DEVICE` asks for one, and then fail
//! without it. They run one at a time, since they measure memory and time.

use std::process::Command;
use std::time::Instant;

use gridstride::cust::memory::{CopyDestination, DeviceBuffer, mem_get_info};
use gridstride::cust::stream::{Stream, StreamFlags};
use gridstride::{Boundary, Device, Error, Launch, Ptx, Result, Solver, Stencil, SumMethod, kernels, reference};
use gridstride_kernels::lessons::{divergence, stride};
use libtest_mimic::{Arguments, Trial};

/// Names the test that a child process runs alone.
const CHILD: &str = "GRIDSTRIDE_TEST_CHILD";

fn main() {
    macro_rules! named {
        ($($test:ident),*) => { [$((stringify!($test), $test as fn(&Device) -> Result<()>)),*] };
    }
    let in_process = named![
        arrays_beyond_32_bits,
        fields_beyond_32_bits,
        large_fields_match_the_reference,
        large_products_match_f64_on_sampled_rows,
        running_out_of_memory_is_survivable,
        rounds_of_allocation_leak_nothing,
        copies_overlap_kernels,
        cust_shares_buffers_and_streams,
        refused_ptx_carries_the_log
    ];
    let in_child = named![a_fault_is_named_and_remembered, the_first_sum_is_quick];
    let run = |test: fn(&Device) -> Result<()>| {
        let device = Device::auto()?;
        assert!(device.is_gpu(), "this test needs a GPU, and the device is {device}");
        test(&device)
    };
    if let Ok(name) = std::env::var(CHILD) {
        return run(in_child.iter().find(|test| test.0 == name).unwrap().1).unwrap();
    }
    let spawn = |name: &'static str| {
        let status = Command::new(std::env::current_exe()?).env(CHILD, name).env("CUDA_CACHE_DISABLE", "1").status()?;
        if status.success() { Ok(()) } else { Err("the child process failed".into()) }
    };
    let trials = in_process.map(|(name, test)| Trial::test(name, move || Ok(run(test)?))).into_iter();
    let trials = trials.chain(in_child.map(|(name, _)| Trial::test(name, move || spawn(name))));
    let is_asked_for =
        std::env::var("GRIDSTRIDE_DEVICE").is_ok_and(|name| name.trim().to_lowercase().starts_with("gpu"));
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials.map(|trial| trial.with_ignored_flag(!is_asked_for)).collect()).exit();
}

/// Needs 33 GiB.
fn arrays_beyond_32_bits(device: &Device) -> Result<()> {
    let len = (1 << 32) + 3;
    let (mut x, mut y) = (device.zeros::<f32>(len)?, device.zeros(len)?);
    device.fill(1.0, &mut x)?;
    assert_eq!(device.exact_sum(&x)?.to_f64(), len as f64);
    device.axpy(2.0, &x, &mut y)?;
    // SAFETY: the lengths are equal.
    unsafe { device.load(kernels::PTX, kernels::axpy())?.launch(Launch::covering(len, 256), (1f32, &x, &mut y))? };
    assert_eq!((device.min(&y)?, device.max(&y)?), (Some(3.0), Some(3.0)));
    // The last element cancels 2³² of the others, so that f32 can tell whether all were counted.
    device.upload_into(&[-4_294_967_296.0], x.slice_mut(len - 1..)?)?;
    for method in [SumMethod::Tree, SumMethod::Atomic, SumMethod::Exact] {
        assert_eq!(device.sum_with(method, &x)?, 2.0);
    }
    assert_eq!((device.dot(&x, &y)?, device.stats(&x)?.argmin()), (6.0, Some(len - 1)));
    device.upload_into(&[9.0], x.slice_mut(len - 1..)?)?;
    assert_eq!(device.argmax(&x)?, Some(len - 1));
    Ok(())
}

/// Heat in the last corner spreads as it does in a small field. Needs 33 GiB.
fn fields_beyond_32_bits(device: &Device) -> Result<()> {
    for shape in [&[(1 << 32) + 77][..], &[65_601, 65_537], &[1630, 1627, 1629]] {
        let (small, steps) = (vec![60; shape.len()], 25);
        let corner: Vec<_> = shape.iter().map(|&len| len - 60..len).collect();
        let mut field = vec![0f32; small.iter().product()];
        *field.last_mut().unwrap() = 1.0;
        let mut solver = Solver::new(device, &Stencil::heat(shape.len(), 0.15)?, shape, Boundary::Insulated)?;
        solver.write(&corner, &field)?;
        solver.step(steps)?;
        assert!(
            solver.read(&corner)? == reference::heat(&field, &small, Boundary::Insulated, 0.15, steps)?,
            "{shape:?}"
        );
        approx::assert_relative_eq!(solver.stats()?.sum(), 1.0, max_relative = 1e-5);
    }
    Ok(())
}

/// Large enough for many waves of tiles and long sweeps.
fn large_fields_match_the_reference(device: &Device) -> Result<()> {
    fn check<T: gridstride::Float>(device: &Device, shape: &[usize], boundary: Boundary) -> Result<()> {
        let (r, steps) = (T::from_f64(0.15), if shape.len() == 2 { 27 } else { 8 });
        let field: Vec<T> = (0..shape.iter().product()).map(|i| reference::random(1, i)).collect();
        let mut solver = Solver::new(device, &Stencil::heat(shape.len(), r)?, shape, boundary)?;
        solver.write_all(&field)?;
        solver.step(steps)?;
        assert!(solver.read_all()? == reference::heat(&field, shape, boundary, r, steps)?, "{shape:?}, {boundary:?}");
        Ok(())
    }
    for shape in [&[3001, 4099][..], &[200, 203, 301]] {
        for boundary in [Boundary::Fixed, Boundary::Insulated, Boundary::Periodic] {
            check::<f32>(device, shape, boundary).and(check::<f64>(device, shape, boundary))?;
        }
    }
    Ok(())
}

fn large_products_match_f64_on_sampled_rows(device: &Device) -> Result<()> {
    for n in [4095, 4096] {
        let (mut a, mut b, mut c) = (device.zeros::<f32>(n * n)?, device.zeros(n * n)?, device.zeros(n * n)?);
        device.fill_random(1, &mut a).and(device.fill_random(2, &mut b))?;
        device.matmul([n; 3], 1.0, &a, &b, 0.0, &mut c)?;
        let widened =
            |view| device.download(view).map(|values: Vec<f32>| values.into_iter().map(f64::from).collect::<Vec<_>>());
        let b = widened(b.slice(..)?)?;
        for row in [0, 2049, n - 1] {
            let mut expected = vec![0.0; n];
            reference::matmul([1, n, n], 1.0, &widened(a.slice(row * n..(row + 1) * n)?)?, &b, 0.0, &mut expected)?;
            approx::assert_relative_eq!(
                widened(c.slice(row * n..(row + 1) * n)?)?[..],
                expected[..],
                max_relative = 1e-5
            );
        }
    }
    Ok(())
}

fn running_out_of_memory_is_survivable(device: &Device) -> Result<()> {
    let x = device.upload(&[1i32, 2, 3])?;
    assert!(matches!(device.zeros::<u8>(device.info().memory_bytes), Err(Error::OutOfMemory { .. })));
    assert_eq!(device.sum(&x)?, 6);
    Ok(())
}

fn rounds_of_allocation_leak_nothing(device: &Device) -> Result<()> {
    // A live buffer keeps the driver from returning its pool to the system in every round.
    let x = device.upload(&[1f32; 1024])?;
    let rounds = |count: usize| {
        (0..count).try_for_each(|_| device.axpy(1.0, &x, &mut device.zeros(1024)?))?;
        let resident_pages: usize =
            std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse().unwrap();
        Ok::<_, Error>((mem_get_info().unwrap().0, device.usage().allocated_bytes, resident_pages))
    };
    let (before, after) = (rounds(1000)?, rounds(100_000)?);
    assert_eq!((after.0, after.1), (before.0, before.1));
    assert!(after.2 < before.2 + 256, "the process grew from {} pages to {}", before.2, after.2);
    Ok(())
}

fn copies_overlap_kernels(device: &Device) -> Result<()> {
    let (copier, len) = (device.new_stream()?, 1 << 26);
    let (mut staging, mut target) = (device.pinned::<f32>(len)?, device.zeros(len)?);
    let (x, mut y) = (device.zeros::<f32>(1 << 16)?, device.zeros(1 << 16)?);
    let kernel = device.load(kernels::PTX, divergence::branch_on_bit())?;
    device.synchronize()?;
    copier.upload_async(&mut staging, &mut target)?;
    copier.synchronize()?;
    let start = device.event()?;
    // SAFETY: the lengths are equal.
    unsafe { kernel.launch(Launch::covering(x.len(), 256), (&x, &mut y, 0, 1 << 24))? };
    let kernel_done = device.event()?;
    copier.upload_async(&mut staging, &mut target)?;
    let (copy, kernel) = (copier.event()?.since(&start)?, kernel_done.since(&start)?);
    assert!(copy < kernel / 2, "the copy was queued second and should end first: {copy:?} against {kernel:?}");
    Ok(())
}

fn cust_shares_buffers_and_streams(device: &Device) -> Result<()> {
    device.cust_stream()?;
    let mut theirs = DeviceBuffer::from_slice(&[1f32, 2.0, 3.0]).unwrap();
    // SAFETY: all belong to this GPU's context, and each use ends before the next begins.
    unsafe {
        let device = device.with_cust_stream(Stream::new(StreamFlags::DEFAULT, None).unwrap())?;
        let mut ours = device.buffer_from_cust(&mut theirs)?;
        assert_eq!((device.sum(&ours)?, theirs.len()), (6.0, 0));
        device.cust_slice_mut(ours.slice_mut(1..)?)?.copy_from(&[5.0, 7.0]).unwrap();
        assert_eq!(device.cust_slice(&ours)?.as_host_vec().unwrap(), [1.0, 5.0, 7.0]);
        assert_eq!(device.sum(&ours)?, 13.0);
    }
    Ok(())
}

fn refused_ptx_carries_the_log(device: &Device) -> Result<()> {
    let text = ".version 6.3\n.target sm_70\n.address_size 64\n\
                .visible .entry square_once(.param .u64 a, .param .u64 b, .param .u64 c)\n{\nfrobnicate;\n}\n";
    // SAFETY: nothing can be loaded from it.
    let message = device.load(unsafe { Ptx::new(text) }, stride::square_once()).unwrap_err().to_string();
    assert!(message.contains("frobnicate"), "{message}");
    Ok(())
}

fn a_fault_is_named_and_remembered(device: &Device) -> Result<()> {
    let (x, mut y) = (device.upload(&[0f32; 4])?, device.zeros(10_000)?);
    device.sum(&x)?;
    // SAFETY: `y` is large enough. The plate is not, which is a panic.
    unsafe {
        device.load(kernels::PTX, kernels::heat())?.launch(Launch::new(1, [8, 8]), (&x, &mut y, 100, 100, 0.2f32))?
    };
    let first = device.synchronize().unwrap_err().to_string();
    assert!(first.starts_with("kernel `heat_plain`") && first.contains("CPU device"), "{first}");
    let later =
        [device.sum(&x).err(), device.zeros::<f32>(1).err(), device.fill(1.0, &mut y).err(), Device::auto().err()];
    assert!(
        later.iter().all(|error| matches!(error, Some(Error::DeviceLost(message)) if *message == first)),
        "{later:?}"
    );
    Ok(())
}

/// The driver's cache of compiled kernels is off in the child.
fn the_first_sum_is_quick(device: &Device) -> Result<()> {
    let start = Instant::now();
    assert_eq!(device.sum(&device.upload(&[1f32, 2.0])?)?, 3.0);
    println!("the first sum took {:?}", start.elapsed());
    assert!(start.elapsed().as_secs_f64() < 0.5);
    Ok(())
}
