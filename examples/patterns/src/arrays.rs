//! Checks a scan, and a reduction along each axis, against the built-in ones, and times both.

use gridstride::{Device, Result};

use crate::{PTX, kernels, report, time};

/// No size is a multiple of a packet.
pub fn scan_and_axes(device: &Device) -> Result<()> {
    let shape = if device.is_gpu() { [301, 1001, 777] } else { [5, 31, 27] };
    let len = shape.iter().product();
    let (mut x, mut y, mut z) = (device.zeros::<f64>(len)?, device.zeros(len)?, device.zeros(len)?);
    device.fill_random(1, &mut x)?;

    let scan = device.load(PTX, kernels::cumsum())?;
    let (own, other) = (time(device, 5, || scan.run((&x,), &mut y))?, time(device, 5, || device.cumsum(&x, &mut z))?);
    assert_eq!(device.stats(&y)?, device.stats(&z)?);
    report("`#[scan]` cumsum", own, "built in", other);

    let sum = device.load(PTX, kernels::sum())?;
    for axis in 0..3 {
        let (mut y, mut z) = (y.slice_mut(..len / shape[axis])?, z.slice_mut(..len / shape[axis])?);
        let own = time(device, 5, || sum.run_axis((&x,), &shape, axis, &mut y))?;
        let other = time(device, 5, || device.sum_axis(&x, &shape, axis, &mut z))?;
        assert_eq!(device.stats(&y)?, device.stats(&z)?);
        report(&format!("`#[reduce]` sum along axis {axis}"), own, "built in", other);
    }
    Ok(())
}
