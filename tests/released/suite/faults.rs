//! The bugs that the CPU device reports. These kernels are never compiled for a GPU.

use gridstride::handle::{Kernel, PtrMut};
use gridstride::{Device, Error, Fault, FaultKind, Launch, Ptx, Result};
use gridstride_std::{kernel, shared, thread, traced};

#[traced]
unsafe fn put(cell: *mut u32) {
    unsafe { *cell = thread::thread_idx_x() };
}

#[kernel]
unsafe fn races(cell: *mut u32) {
    unsafe { put(cell) };
}

#[kernel]
unsafe fn reads_unwritten(cell: *mut u32) {
    if thread::first() {
        unsafe { *cell = shared![u32; 1].read(0) };
    }
}

#[kernel]
unsafe fn diverges(_: *mut u32) {
    if thread::first() {
        thread::sync_threads();
    }
}

#[kernel]
unsafe fn strays(cell: *mut u32) {
    unsafe { *cell.add(thread::thread_idx_x() as usize) = 1 };
}

#[kernel]
unsafe fn panics(_: *mut u32) {
    assert!(thread::first(), "planted");
}

/// Launches two threads on one cell, and checks that the device still works afterwards.
fn fault_of(device: Device, kernel: Kernel<(PtrMut<u32>,)>) -> Result<Fault> {
    let mut cell = device.zeros(1)?;
    let outcome = unsafe { device.load(Ptx::CPU_ONLY, kernel)?.launch(Launch::new(1, 2), (&mut cell,)) };
    let Err(Error::Kernel(fault)) = outcome else { panic!("{outcome:?} is no fault") };
    assert_eq!(device.sum(&device.upload(&[1i32, 2])?)?, 3);
    let fault: Box<Fault> = fault;
    Ok(*fault)
}

#[test]
fn each_bug_has_its_kind() -> Result<()> {
    assert_eq!(fault_of(Device::cpu_checked(), reads_unwritten())?.kind, FaultKind::UnwrittenRead);
    assert_eq!(fault_of(Device::cpu_checked(), diverges())?.kind, FaultKind::Divergence);
    assert_eq!(fault_of(Device::cpu_checked(), strays())?.kind, FaultKind::OutOfBounds);
    assert_eq!(fault_of(Device::cpu(), panics())?.kind, FaultKind::Panic);
    assert_ne!(FaultKind::Resources, FaultKind::Panic);
    Ok(())
}

#[test]
fn a_race_names_its_kernel_and_threads() -> Result<()> {
    let Fault { kind, kernel, block, mut threads, .. } = fault_of(Device::cpu_checked(), races())?;
    threads.sort();
    assert_eq!((kind, kernel, block), (FaultKind::Race, "races", [0u32; 3]));
    assert_eq!(threads, vec![[0u32, 0, 0], [1, 0, 0]]);
    Ok(())
}

/// It names the variants that no test can safely cause, with the types of their fields.
fn message_of(error: Error) -> Option<String> {
    match error {
        Error::InvalidInput(message) | Error::InvalidLaunch(message) => Some(message),
        Error::Ptx(message) | Error::DeviceLost(message) => Some(message),
        Error::Driver { code: 0u32.., message, .. } | Error::Rank { rank: 0usize.., message, .. } => Some(message),
        _ => None,
    }
}

#[test]
fn an_error_prints_its_message() {
    for variant in [Error::InvalidInput, Error::InvalidLaunch, Error::Ptx, Error::DeviceLost] {
        let error: Error = variant("the reason".to_owned());
        assert!(error.to_string().contains("the reason"));
        assert_eq!(format!("{error:?}"), error.to_string());
        assert_eq!(message_of(error).unwrap(), "the reason");
    }
}
