use gridstride::cust::memory::{CopyDestination, DeviceBuffer};
use gridstride::cust::stream::{Stream, StreamFlags};
use gridstride::{Device, DeviceInfo, Error, Result, Usage};

use crate::support::assert_invalid;

#[test]
fn devices_open_by_name() -> Result<()> {
    for (name, device) in [("cpu", Device::cpu()), ("cpu:checked", Device::cpu_checked())] {
        assert_eq!([&device.info().id, &Device::open(name)?.info().id], [name; 2]);
        assert!(!device.is_gpu() && device.to_string().contains(name));
    }
    if std::env::var("GRIDSTRIDE_DEVICE").is_ok_and(|name| name.starts_with("gpu")) {
        assert!(Device::auto()?.is_gpu());
    }
    assert_invalid(Device::open("abacus"));
    match Device::gpu_count() {
        Ok(count) => {
            for device in [Device::gpu(0), Device::open("gpu"), Device::open("gpu:0"), Device::open("auto")] {
                assert_eq!(device?.info().id, "gpu:0");
            }
            assert_invalid(Device::gpu(count));
        }
        Err(Error::NoGpu { reason, .. }) => {
            assert!(!String::is_empty(&reason) && !Device::open("auto")?.is_gpu());
            assert!(matches!(Device::gpu(0), Err(Error::NoGpu { .. })));
        }
        Err(other) => return Err(other),
    }
    Ok(())
}

#[test]
fn a_device_describes_itself() -> Result<()> {
    let device = Device::auto()?;
    let DeviceInfo { id, name, memory_bytes, multiprocessors, max_shared_bytes, compute_capability, .. } =
        device.info().clone();
    assert!([id, name].iter().all(|text: &String| !text.is_empty()));
    assert!(memory_bytes > 0usize && multiprocessors > 0usize && max_shared_bytes >= 48usize << 10);
    assert_eq!(compute_capability.is_some_and(|version: (u32, u32)| version >= (7, 0)), device.is_gpu());
    Ok(())
}

#[test]
fn usage_counts_what_moved() -> Result<()> {
    let device = Device::auto()?;
    let before: Usage = device.usage();
    let x = device.upload(&[1f32; 100])?;
    device.download(x.slice(..10)?)?;
    let after = device.usage();
    assert_eq!([after.uploads - before.uploads, after.downloads - before.downloads], [1u64, 1]);
    assert_eq!(after.bytes_to_device - before.bytes_to_device, 400u64);
    assert_eq!(after.bytes_to_host - before.bytes_to_host, 40u64);
    assert!(after.allocations > 0u64 && after.allocated_bytes >= 400usize && after != Usage::default());
    Ok(())
}

#[test]
fn a_device_is_compared_with_the_cpu() -> Result<()> {
    Device::auto()?.compare_with_cpu(0.0, |device| device.download(&device.upload(&[0.1f32, f32::NAN])?))?;
    let differing = |device: &Device| Ok(vec![1.0, if device.info().id == "cpu" { 2.0 } else { 2.5 }]);
    Device::cpu_checked().compare_with_cpu(0.3, differing)?;
    let Err(Error::Mismatch { index, found, expected, .. }) = Device::cpu_checked().compare_with_cpu(0.2, differing)
    else {
        panic!("2.5 is not within 20% of 2")
    };
    assert_eq!((index, found, expected), (1usize, 2.5f64, 2f64));
    Ok(())
}

#[test]
fn cust_shares_a_gpu_s_buffers_and_streams() -> Result<()> {
    let device = Device::auto()?;
    if !device.is_gpu() {
        assert_invalid(device.cust_stream());
        return Ok(());
    }
    let _: &Stream = device.cust_stream()?;
    let mut theirs = DeviceBuffer::from_slice(&[1f32, 2.0, 3.0]).unwrap();
    // SAFETY: all belong to this GPU's context, and each use ends before the next begins.
    unsafe {
        let device = device.with_cust_stream(Stream::new(StreamFlags::DEFAULT, None).unwrap())?;
        let mut ours = device.buffer_from_cust(&mut theirs)?;
        assert_eq!((device.sum(&ours)?, theirs.len()), (6.0, 0));
        device.cust_slice_mut(ours.slice_mut(1..)?)?.copy_from(&[5.0, 7.0]).unwrap();
        assert_eq!(device.cust_slice(&ours)?.as_host_vec().unwrap(), [1.0, 5.0, 7.0]);
    }
    Ok(())
}
