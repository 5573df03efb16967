use gridstride::handle::{Map, Ptr, PtrMut, Reduce, Slice, Value};
use gridstride::{Device, Launcher, Result};
use released_kernels::patterns;

use crate::support::{PTX, assert_golden, assert_invalid, devices, mixed};

#[test]
fn maps_run_over_arrays_and_ranges() -> Result<()> {
    const SCALE: Map<(Value<f32>, Ptr<f32>, PtrMut<f32>), 1> = patterns::scale();
    for device in devices()? {
        let (x, mut y) = (device.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?, device.zeros(6)?);
        let scale = device.load(PTX, SCALE)?;
        scale.run((2.0, &x, &mut y))?;
        assert_eq!(device.download(&y)?, [2.0, 4.0, 6.0, 8.0, 10.0, 12.0]);
        assert_invalid(scale.run((2.0, x.slice(1..)?, &mut y)));

        let transpose: Launcher<Map<(Slice<f32>, Value<usize>, PtrMut<f32>), 2>> =
            device.load(PTX, patterns::transpose())?;
        transpose.run_over([3, 2], (&x, 3, &mut y))?;
        assert_eq!(device.download(&y)?, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);

        let (mut numbers, mut labels) = (device.zeros(3)?, device.zeros(4)?);
        device.load(PTX, patterns::count_up())?.run((&mut numbers,))?;
        device.load(PTX, patterns::label())?.run_over([2, 1, 2], (&mut labels,))?;
        assert_eq!(device.download(&numbers)?, [0, 1, 2]);
        assert_eq!(device.download(&labels)?, [[0, 0, 0], [0, 0, 1], [1, 0, 0], [1, 0, 1]]);
    }
    Ok(())
}

#[test]
fn reductions_return_or_leave_their_results() -> Result<()> {
    const HALVE: Reduce<(Value<f32>, PtrMut<f32>), u32, 1> = patterns::halve();
    for device in devices()? {
        let (mut x, mut count, mut sum) = (device.upload(&[4.0, 8.0, 12.0, 16.0])?, device.zeros(1)?, device.zeros(1)?);
        let halve = device.load(PTX, HALVE)?;
        assert_eq!(halve.run((2.5, &mut x))?, 3);
        halve.run_into((2.5, &mut x), &mut count)?;
        assert_eq!((device.download(&count)?, device.download(&x)?), (vec![2], vec![1.0, 2.0, 3.0, 4.0]));

        let trace: Launcher<Reduce<(Ptr<f32>,), f32, 2>> = device.load(PTX, patterns::trace())?;
        assert_eq!(trace.run_over([2, 2], (&x,))?, 5.0);
        trace.run_over_into([4, 1], (&x,), &mut sum)?;
        assert_eq!(device.download(&sum)?, [1.0]);
        assert_invalid(trace.run_over([3, 3], (&x,)));
    }
    Ok(())
}

#[test]
fn a_reduction_of_ones_own_has_its_bits() -> Result<()> {
    let device = Device::auto()?;
    let x = device.upload(&mixed::<f32>(1, 100_003))?;
    assert_golden("total_and_peak", &device.load(PTX, patterns::total_and_peak())?.run((&x,))?);
    Ok(())
}
