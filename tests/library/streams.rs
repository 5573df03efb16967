//! Ordering and ownership: streams, pinned memory and threads.

use std::time::Duration;

use gridstride::{Boundary, Device, Solver, Stencil, reference};

use crate::support::*;

#[test]
fn a_kernel_never_overtakes_an_upload() {
    let (len, rounds) = if device().is_gpu() { (1 << 22, 200) } else { (1 << 16, 20) };
    for k in 1..=rounds {
        let x = device().upload(&vec![k as f32; len]).unwrap();
        assert_eq!((device().min(&x).unwrap(), device().max(&x).unwrap()), (Some(k as f32), Some(k as f32)));
    }
}

#[test]
fn a_buffer_outlives_the_handle_that_made_it() {
    let device = Device::auto().unwrap();
    let (x, reader) = (device.upload(&[1, 2, 3]).unwrap(), device.new_stream().unwrap());
    drop(device);
    let on_another_thread = std::thread::spawn(move || {
        let values = reader.download(&x).unwrap();
        drop(reader);
        drop(x);
        values
    });
    assert_eq!(on_another_thread.join().unwrap(), [1, 2, 3]);
}

#[test]
fn streams_that_share_a_buffer_take_turns() {
    let streams = [0; 3].map(|_| device().new_stream().unwrap());
    let len = if device().is_gpu() { 1 << 24 } else { 1 << 10 };
    let (mut x, mut y) = (device().zeros::<f32>(len).unwrap(), device().zeros(len).unwrap());
    for round in 0..30 {
        streams[round % 3].fill(round as f32, &mut x).unwrap();
        streams[(round + 1) % 3].axpy(1.0, &x, &mut y).unwrap();
    }
    let stats = device().stats(&y).unwrap();
    assert_eq!((stats.min(), stats.max()), (Some(435.0), Some(435.0)));
}

#[test]
fn pinned_memory_waits_for_its_copy() {
    let (other, len) = (device().new_stream().unwrap(), 1 << 20);
    let (mut staging, mut x, mut y) =
        (device().pinned::<f32>(len).unwrap(), device().zeros(len).unwrap(), device().zeros(len).unwrap());
    for k in [1.0, 2.0, 3.0] {
        staging.as_mut_slice().unwrap().fill(k);
        other.upload_async(&mut staging, &mut x).unwrap();
        device().axpy(1.0, &x, &mut y).unwrap();
    }
    device().download_async(&y, &mut staging).unwrap();
    assert!(staging.as_slice().unwrap().iter().all(|&y| y == 6.0));
    assert_refused(device().upload_async(&mut staging, x.slice_mut(1..).unwrap()), &["equal length"]);
}

#[test]
fn events_are_ordered() {
    let mut x = device().zeros::<f32>(1 << 20).unwrap();
    let (start, other) = (device().event().unwrap(), device().new_stream().unwrap());
    assert!(device().time(|| device().fill(1.0, &mut x)).unwrap() > Duration::ZERO);
    other.wait_for(&device().event().unwrap()).unwrap();
    let end = other.event().unwrap();
    assert!(end.since(&start).unwrap() > Duration::ZERO);
    assert_eq!(start.since(&end).unwrap(), Duration::ZERO);
    assert_refused(Device::cpu().wait_for(&end), &["opened separately"]);
}

#[test]
fn eight_threads_share_a_device() {
    std::thread::scope(|scope| {
        for seed in 0..8 {
            scope.spawn(move || {
                let mut field = values::<f64>(seed, 40 * 50);
                let mut solver =
                    Solver::new(device(), &Stencil::heat(2, 0.2).unwrap(), &[40, 50], Boundary::Periodic).unwrap();
                solver.write_all(&field).unwrap();
                for _ in 0..20 {
                    solver.step(3).unwrap();
                    field = reference::heat(&field, &[40, 50], Boundary::Periodic, 0.2, 3).unwrap();
                    assert_eq!(solver.stats().unwrap().max(), reference::max(&field));
                }
            });
        }
    });
}
