//! The memory pool, and what it does not wait for.

use gridstride::cust::event::{Event, EventFlags, EventStatus};
use gridstride::cust::memory::mem_get_info;
use gridstride::{Device, Error, Launch, Result, View, ViewMut, kernels};
use gridstride_kernels::lessons::divergence;

/// Of 4 kB. `statm` would be quicker, but it lags by some tens of pages for each core.
fn resident_pages() -> usize {
    let totals = std::fs::read_to_string("/proc/self/smaps_rollup").unwrap();
    totals.split_whitespace().skip_while(|&word| word != "Rss:").nth(1).unwrap().parse::<usize>().unwrap() / 4
}

fn free_bytes(device: &Device) -> usize {
    device.cust_stream().unwrap();
    mem_get_info().unwrap().0
}

/// Queues a kernel that takes a good part of a second, and gives the event at its end.
pub fn start_long_kernel(device: &Device, x: View<'_, f32>, y: ViewMut<'_, f32>) -> Result<Event> {
    let kernel = device.load(kernels::PTX, divergence::branch_on_bit())?;
    // SAFETY: the callers' arrays are of one length.
    unsafe { kernel.launch(Launch::covering(x.len(), 256), (x, y, 0, 1 << 26))? };
    let stream = device.cust_stream()?;
    let end = Event::new(EventFlags::DEFAULT).unwrap();
    end.record(stream).unwrap();
    Ok(end)
}

pub fn running_out_of_memory_is_survivable(device: &Device) -> Result<()> {
    let (x, all) = (device.upload(&[1i32, 2, 3])?, device.info().memory_bytes);
    let error = device.zeros::<u8>(all).unwrap_err();
    assert!(matches!(error, Error::OutOfMemory { bytes, .. } if bytes == all as u128), "{error}");
    assert_eq!(device.sum(&x)?, 6);
    Ok(())
}

pub fn rounds_of_allocation_leak_nothing(device: &Device) -> Result<()> {
    let x = device.upload(&[1f32; 1024])?;
    let rounds = |count: usize| {
        (0..count).try_for_each(|_| device.axpy(1.0, &x, &mut device.zeros(1024)?))?;
        Ok::<_, Error>((free_bytes(device), device.usage().allocated_bytes, resident_pages()))
    };
    let (before, after) = (rounds(1000)?, rounds(100_000)?);
    assert_eq!((after.0, after.1), (before.0, before.1));
    assert!(after.2 < before.2 + 256, "the process grew from {} pages to {}", before.2, after.2);
    Ok(())
}

pub fn dropped_streams_leak_nothing(device: &Device) -> Result<()> {
    let x = device.upload(&[1f32; 1024])?;
    let rounds = |count: usize| {
        for _ in 0..count {
            assert_eq!(device.new_stream()?.sum(&x)?, 1024.0);
        }
        Ok::<_, Error>((free_bytes(device), device.usage().allocated_bytes, resident_pages()))
    };
    let (before, after) = (rounds(1000)?, rounds(20_000)?);
    assert_eq!((after.0, after.1), (before.0, before.1));
    assert!(after.2 < before.2 + 64, "the process grew from {} pages to {}", before.2, after.2);
    Ok(())
}

pub fn a_drop_does_not_wait(device: &Device) -> Result<()> {
    let (other, x, mut y) = (device.new_stream()?, device.zeros(256)?, device.zeros(256)?);
    let unused = [device.zeros::<u8>(1 << 24)?, other.zeros(1 << 24)?];
    let end = start_long_kernel(&other, View::from(&x), ViewMut::from(&mut y))?;
    drop((other, x, y, unused));
    // Nor does the stream that made them.
    drop(device.zeros::<u8>(1 << 24)?);
    device.synchronize()?;
    assert_eq!(end.query().unwrap(), EventStatus::NotReady);
    Ok(())
}

pub fn streams_on_two_parts_of_a_buffer_do_not_wait(device: &Device) -> Result<()> {
    let (other, x, mut y) = (device.new_stream()?, device.zeros(256)?, device.zeros::<f32>(512)?);
    // Compiling a kernel may wait for the GPU.
    device.sum(&y)?;
    let (front, back) = y.split_at_mut(256)?;
    let end = start_long_kernel(device, View::from(&x), front)?;
    other.clear(back)?;
    other.synchronize()?;
    assert_eq!(end.query().unwrap(), EventStatus::NotReady);
    other.sum(&y)?;
    assert_eq!(end.query().unwrap(), EventStatus::Ready);
    Ok(())
}

pub fn the_work_of_a_dropped_stream_is_waited_for(device: &Device) -> Result<()> {
    let (x, mut y) = (device.zeros(256)?, device.zeros::<f32>(256)?);
    device.sum(&y)?;
    let end = start_long_kernel(&device.new_stream()?, View::from(&x), ViewMut::from(&mut y))?;
    assert_eq!(end.query().unwrap(), EventStatus::NotReady);
    device.sum(&y)?;
    assert_eq!(end.query().unwrap(), EventStatus::Ready);
    Ok(())
}

pub fn what_the_pool_holds_is_given_back(device: &Device) -> Result<()> {
    let (free, spare, slack) = (free_bytes(device), device.info().memory_bytes / 8, 1 << 28);
    let pieces = (0..free / (1 << 30) - 1).map(|_| device.zeros::<u8>(1 << 30));
    drop(pieces.collect::<Result<Vec<_>>>()?);
    // Those frees are still queued, on a stream of another `Device`.
    let other = Device::auto()?;
    drop(other.zeros::<u8>(free - slack)?);
    other.synchronize()?;
    assert!(free_bytes(device) + spare + slack > free, "{} of {free} bytes are free", free_bytes(device));
    assert!(other.zeros::<u8>(free + slack).is_err());
    assert!(free_bytes(device) + slack > free, "{} of {free} bytes are free after a failure", free_bytes(device));
    Ok(())
}
