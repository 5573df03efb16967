//! Sharing a process with other CUDA code.

use std::ptr::null_mut;

use gridstride::cust::event::EventStatus;
use gridstride::cust::memory::{CopyDestination, DeviceBuffer};
use gridstride::cust::stream::{Stream, StreamFlags};
use gridstride::cust::sys::{self, CUresult::CUDA_SUCCESS};
use gridstride::{Boundary, Device, ErrorKind, Result, Solver, Stencil};

use crate::pool::start_long_kernel;

pub fn cust_shares_buffers_and_streams(device: &Device) -> Result<()> {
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

fn current_context() -> sys::CUcontext {
    let mut context = null_mut();
    // SAFETY: it writes one handle.
    assert_eq!(unsafe { sys::cuCtxGetCurrent(&mut context) }, CUDA_SUCCESS);
    context
}

/// It is made current.
fn another_context() -> sys::CUcontext {
    let mut context = null_mut();
    // SAFETY: it writes one handle.
    assert_eq!(unsafe { sys::cuCtxCreate_v2(&mut context, 0, 0) }, CUDA_SUCCESS);
    context
}

fn make_and_drop_one_of_everything(found: sys::CUcontext) -> Result<()> {
    let device = Device::gpu(0)?;
    let (other, mut x, mut staging) = (device.new_stream()?, device.upload(&[1f32; 100])?, device.pinned(100)?);
    let mut plate = Solver::new(&other, &Stencil::heat(2, 0.2f32)?, &[10, 10], Boundary::Insulated)?;
    let graph = other.record(|_| plate.copy_from(&x).and_then(|()| plate.step(3)))?;
    graph.replay()?;
    device.fill(2.0, x.slice_mut(..50)?)?;
    device.download_async(&x, &mut staging)?;
    let event = other.event()?;
    assert_eq!((plate.stats()?.sum(), device.sum(&x)?, staging.as_slice()?[0]), (100.0, 150.0, 2.0));
    assert!(device.zeros::<u8>(device.info().memory_bytes).is_err());
    assert_eq!(current_context(), found);
    drop((device, other, plate, event, staging, graph, x));
    assert_eq!(current_context(), found);
    Ok(())
}

pub fn a_thread_is_left_as_it_was_found(_: &Device) -> Result<()> {
    make_and_drop_one_of_everything(null_mut())?;
    let (lower, upper) = (another_context(), another_context());
    make_and_drop_one_of_everything(upper)?;
    // SAFETY: it may be given nowhere to write.
    assert_eq!(unsafe { sys::cuCtxPopCurrent_v2(null_mut()) }, CUDA_SUCCESS);
    assert_eq!(current_context(), lower);
    Ok(())
}

pub fn borrowed_memory_and_streams_are_in_order_and_stay_their_owners(device: &Device) -> Result<()> {
    let (x, mut y, mut ours) = (device.zeros::<f32>(256)?, device.zeros(256)?, device.zeros::<u32>(4)?);
    device.fill(0, &mut ours)?;
    device.cust_stream()?;
    let (stream, theirs) =
        (Stream::new(StreamFlags::NON_BLOCKING, None).unwrap(), DeviceBuffer::from_slice(&[0u32; 5]).unwrap());
    // SAFETY: both outlive their borrowers, and all that uses the memory is on the one stream.
    unsafe {
        let guest = device.with_raw_stream(stream.as_inner().cast())?;
        let mut borrowed = guest.borrow_raw(theirs.as_device_ptr().as_mut_ptr().add(1), 4)?;
        let long_kernel = start_long_kernel(&guest, (&x).into(), (&mut y).into())?;
        assert_eq!(sys::cuMemsetD32Async(theirs.as_device_ptr().as_raw(), 7, 5, stream.as_inner()), CUDA_SUCCESS);
        guest.copy(&borrowed, &mut ours)?;
        guest.fill(9, &mut borrowed)?;
        let lent = guest.raw_pointer_mut(ours.slice_mut(3..)?)?;
        assert_eq!(sys::cuMemsetD32Async(lent as u64, 100, 1, guest.raw_stream()?.cast()), CUDA_SUCCESS);
        drop((guest, borrowed));
        assert_eq!(long_kernel.query().unwrap(), EventStatus::NotReady);
    }
    Stream::drop(stream).unwrap();
    assert_eq!(device.download(&ours)?, [7, 7, 7, 100]);
    assert_eq!(theirs.as_host_vec().unwrap(), [7, 9, 9, 9, 9]);
    // SAFETY: the default stream is always there.
    assert_eq!(unsafe { device.with_raw_stream(null_mut())? }.sum(&ours)?, 121);
    Ok(())
}

pub fn what_is_not_this_gpu_s_is_not_borrowed(device: &Device) -> Result<()> {
    let (mut on_the_host, mut x) = ([0f32; 4], device.zeros::<f32>(4)?);
    let own = device.raw_pointer_mut(&mut x)?;
    another_context();
    let foreign = Stream::new(StreamFlags::DEFAULT, None).unwrap();
    // SAFETY: all but the last are refused, and that one is not used.
    let errors = unsafe {
        let errors = [
            device.borrow_raw(on_the_host.as_mut_ptr(), 4).unwrap_err(),
            device.borrow_raw(own, 1 << 40).unwrap_err(),
            device.with_raw_stream(foreign.as_inner().cast()).unwrap_err(),
            device.with_raw_stream(2 as _).unwrap_err(),
        ];
        device.borrow_raw(own, 4)?;
        errors
    };
    assert!(errors.iter().all(|error| error.kind() == ErrorKind::InvalidInput), "{errors:?}");
    Ok(())
}
