use std::time::Duration;

use gridstride::{Device, Event, Graph, Pinned, Result};

use crate::support::{PTX, assert_invalid};

#[test]
fn streams_and_threads_share_buffers() -> Result<()> {
    let device = Device::auto()?;
    let (other, mut x) = (device.new_stream()?, device.zeros::<f32>(1000)?);
    let start: Event = device.event()?;
    let _: Duration = device.time(|| device.fill(2.0, &mut x))?;
    assert_eq!(other.sum(&x)?, 2000.0);

    let end = other.event()?;
    device.wait_for(&end)?;
    end.wait()?;
    let _: Duration = end.since(&start)?;
    let clone = device.clone();
    assert_eq!(std::thread::spawn(move || clone.sum(&x)).join().unwrap()?, 2000.0);
    device.synchronize()
}

#[test]
fn pinned_memory_waits_for_its_copies() -> Result<()> {
    let device = Device::auto()?;
    let (mut staging, mut x): (Pinned<f32>, _) = (device.pinned(3)?, device.zeros(3)?);
    assert_eq!(staging.as_slice()?, [0.0; 3]);
    staging.as_mut_slice()?.fill(1.5);
    device.upload_async(&mut staging, &mut x)?;
    device.fill(4.0, x.slice_mut(2..)?)?;
    device.download_async(&x, &mut staging)?;
    assert_eq!(staging.as_slice()?, [1.5, 1.5, 4.0]);
    assert_invalid(device.download_async(x.slice(1..)?, &mut staging));
    Ok(())
}

#[test]
fn a_graph_runs_only_when_it_is_replayed() -> Result<()> {
    let device = Device::auto()?;
    let (x, mut scaled) = (device.upload(&[1f32; 8])?, device.zeros(8)?);
    let (mut y, mut total) = (device.zeros(8)?, device.zeros(1)?);
    let graph: Graph = device.record(|device| {
        device.load(PTX, released_kernels::patterns::scale())?.run((3.0, &x, &mut scaled))?;
        device.axpy(2.0, &scaled, &mut y)?;
        device.sum_into(&y, &mut total)
    })?;
    assert_invalid(device.record(|device| device.download(&x).map(drop)));
    drop((x, scaled));
    for expected in [0.0, 48.0, 96.0] {
        assert_eq!(device.download(&total)?, [expected]);
        graph.replay()?;
    }
    device.synchronize()
}
