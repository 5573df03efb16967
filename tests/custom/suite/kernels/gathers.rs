use custom_kernels::gathers::*;
use gridstride::{Device, Launch, Result};

use crate::{PTX, device, on_both};

/// The device's own launch, and others that neither cover a shape nor follow it.
fn with_launches(device: &Device) -> [Device; 4] {
    let with = |grid: [u32; 3], block: [u32; 3]| device.with_launch(Launch::new(grid, block));
    [device.clone(), with([3, 1, 1], [33, 1, 1]), with([2, 3, 2], [5, 2, 3]), with([1, 1, 1], [1, 1, 1])]
}

fn check_numbers<const N: usize>(device: &Device, shape: [usize; N]) -> Result<()> {
    let len: usize = shape.iter().product();
    let (numbers, mut y) = (device.upload(&Vec::from_iter(1..=len as u32))?, device.zeros(len)?);
    device.load(PTX, add_numbers::<N>())?.run_over(shape, (shape, &numbers, &mut y))?;
    assert!(device.download(&y)?.into_iter().eq((0..len as u32).map(|i| 2 * i + 1)), "{shape:?} on {device}");
    Ok(())
}

#[test]
fn a_map_that_gathers_takes_each_element_once() -> Result<()> {
    on_both(|device| {
        for device in &with_launches(device) {
            [0, 1, 255, 257, 700].into_iter().try_for_each(|len| check_numbers(device, [len]))?;
            let plates = [[0, 5], [1, 700], [700, 1], [3, 257], [9, 256], [100, 3], [9, 290]];
            plates.into_iter().try_for_each(|shape| check_numbers(device, shape))?;
            let volumes = [[2, 0, 2], [300, 1, 1], [70, 2, 1], [1, 1, 300], [3, 9, 33], [2, 3, 259]];
            volumes.into_iter().try_for_each(|shape| check_numbers(device, shape))?;

            let (first, second) = (device.upload(&[2, 0, 1])?, device.upload(&[7, 8, 9])?);
            let mut y = device.upload(&[0, 1, 2].repeat(100))?;
            device.load(PTX, look_up_twice())?.run((&first, &second, &mut y))?;
            assert_eq!(device.download(&y)?, [9, 7, 8].repeat(100));
        }
        Ok(())
    })
}

#[test]
fn a_shape_may_be_taller_than_a_grid() -> Result<()> {
    check_numbers(&device()?, [65_535 * 64 + 5, 1, 1])
}

#[test]
fn a_reduction_of_four_arrays_updates_each_element_once() -> Result<()> {
    let len = 2 * 4096 + 1030;
    on_both(|device| {
        let ramp = |factor: f64| Vec::from_iter((0..len).map(|i| factor * f64::from(i)));
        let (mut x, mut y) = (device.upload(&ramp(10.0))?, device.upload(&ramp(5.0))?);
        let (p, q) = (device.upload(&ramp(1.0))?, device.upload(&ramp(2.0))?);
        assert_eq!(device.load(PTX, four_arrays())?.run((&p, &q, &mut x, &mut y))?, ramp(3.0).iter().sum());
        assert!([device.download(&x)?, device.download(&y)?] == [ramp(11.0), ramp(3.0)]);
        Ok(())
    })
}
