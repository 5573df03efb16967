use gridstride::{Buffer, Device, Error, Result, View, ViewMut};

use crate::support::assert_invalid;

#[test]
fn arrays_move_to_from_and_within_a_device() -> Result<()> {
    let device = Device::auto()?;
    let (x, mut y): (Buffer<u16>, Buffer<u16>) = (device.upload(&[1, 2, 3, 4])?, device.zeros(6)?);
    device.copy(&x, y.slice_mut(..4)?)?;
    device.upload_into(&[9], y.slice_mut(5..)?)?;
    device.clear(y.slice_mut(1..=1)?)?;
    assert_eq!(device.download(&y)?, [1, 0, 3, 4, 0, 9]);
    let mut middle = [0; 2];
    device.download_into(y.slice(2..4)?, &mut middle)?;
    assert_eq!(middle, [3, 4]);

    assert_invalid(device.copy(&x, &mut y));
    assert_invalid(device.upload_into(&[9], &mut y));
    assert_invalid(device.download_into(&y, &mut middle));
    assert_invalid(Device::cpu_checked().clear(&mut Device::cpu().zeros::<u8>(1)?));
    Ok(())
}

#[test]
fn views_are_parts_of_a_buffer() -> Result<()> {
    let device = Device::auto()?;
    let mut x = device.upload(&[1i32, 2, 3, 4])?;
    assert_eq!((x.len(), x.is_empty()), (4, false));
    assert_invalid(x.slice(..5));

    let mut tail: ViewMut<'_, i32> = x.slice_mut(1..)?;
    assert_eq!((tail.len(), tail.is_empty()), (3, false));
    device.clear(tail.slice_mut(..1)?)?;
    assert_eq!(device.download(tail.slice(..2)?)?, [0, 3]);
    assert_eq!((View::from(&tail).len(), ViewMut::from(&mut tail).len()), (3, 3));

    assert_eq!(ViewMut::from(&mut x).len(), 4);
    let all: View<'_, i32> = View::from(&x);
    // A part of a view outlives that view.
    let part = View::from(&all).slice(2..)?;
    assert_eq!((part.len(), part.is_empty(), all.slice(4..)?.is_empty()), (2, false, true));
    assert_eq!(device.download(part)?, [3, 4]);
    Ok(())
}

#[test]
fn a_device_survives_running_out_of_memory() -> Result<()> {
    let device = Device::auto()?;
    let Err(Error::OutOfMemory { bytes, device: name, .. }) = device.zeros::<f64>(1 << 50) else {
        panic!("8 PiB cannot fit")
    };
    assert_eq!((bytes, String::is_empty(&name)), (1u128 << 53, false));
    assert_eq!(device.download(&device.zeros::<f64>(1)?)?, [0.0]);
    Ok(())
}
