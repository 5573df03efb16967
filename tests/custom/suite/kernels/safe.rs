#![forbid(unsafe_code)]

use custom_kernels::safe::*;
use gridstride::{Device, Launch, Result};

use crate::{PTX, accesses_of, assert_refused, on_both};

fn launches() -> [Launch; 5] {
    let shapes = [([1, 1, 1], [1, 1, 1]), ([3, 1, 1], [7, 1, 1]), ([2, 3, 1], [4, 2, 1]), ([2, 1, 2], [3, 2, 2])];
    let [a, b, c, d] = shapes.map(|(grid, block): ([u32; 3], [u32; 3])| Launch::new(grid, block));
    [a, b, c, d, Launch::new([2, 2, 2], [16, 8, 4])]
}

#[test]
fn saxpy_and_a_histogram_take_any_launch() -> Result<()> {
    on_both(|device| {
        let x = device.upload(&(0..100).map(|i| i as f32).collect::<Vec<_>>())?;
        let digits = device.upload(&(0..100u32).map(|i| i * i % 10).collect::<Vec<_>>())?;
        for launch in launches() {
            let (mut y, mut bins) = (device.upload(&[1f32; 102])?, device.zeros::<u32>(10)?);
            device.load(PTX, safe_saxpy())?.launch(launch, (2.0, &x, y.slice_mut(1..101)?))?;
            let expected = [1.0].into_iter().chain((0..100).map(|i| (2 * i + 1) as f32)).chain([1.0]);
            assert_eq!(device.download(&y)?, expected.collect::<Vec<f32>>());
            device.load(PTX, safe_histogram())?.launch(launch, (&digits, &mut bins))?;
            assert_eq!(device.download(&bins)?, [10, 20, 0, 0, 20, 10, 20, 0, 0, 20]);
        }
        Ok(())
    })
}

#[test]
fn a_heat_step_indexes_by_row_and_column() -> Result<()> {
    on_both(|device| {
        let u = device.upload(&[[0.0, 0.0, 8.0, 0.0, 0.0], [4.0, 0.0, 16.0, 0.0, 0.0], [0.0f32; 5]].concat())?;
        let mut next = device.upload(&[-1f32; 15])?;
        let heat = device.load(PTX, safe_heat())?;
        heat.launch(Launch::new([2, 2], [4, 2]), (0.25, (&u, [3, 5]), (&mut next, [3, 5])))?;
        assert_eq!(device.download(&next)?, [[-1.0; 5], [-1.0, 5.0, 2.0, 4.0, -1.0], [-1.0; 5]].concat());
        Ok(())
    })
}

#[test]
fn every_element_has_one_owner() -> Result<()> {
    fn check<const N: usize>(device: &Device, shape: [usize; N]) -> Result<()> {
        for launch in launches() {
            let mut y = device.zeros::<u64>(shape.iter().product())?;
            device.load(PTX, number_own::<N>())?.launch(launch, ((&mut y, shape),))?;
            assert_eq!(device.download(&y)?, (1..=y.len() as u64).collect::<Vec<_>>(), "{shape:?}, {launch:?}");
        }
        Ok(())
    }
    on_both(|device| {
        [[0], [1], [131]].into_iter().try_for_each(|shape| check(device, shape))?;
        [[0, 3], [3, 0], [1, 1], [19, 11]].into_iter().try_for_each(|shape| check(device, shape))?;
        [[2, 0, 2], [9, 1, 1], [5, 7, 13]].into_iter().try_for_each(|shape| check(device, shape))
    })
}

#[test]
fn a_thread_writes_its_own_elements_in_any_order_and_no_others() -> Result<()> {
    let write = |device: &Device, places: &[[usize; 2]]| {
        let (places, value, mut y) = (device.upload(places)?, device.upload(&[7])?, device.zeros(6 * 10)?);
        device.load(PTX, write_at())?.launch(Launch::new([2, 1], [2, 2]), (&places, &value, (&mut y, [6, 10])))?;
        Ok((0..).zip(device.download(&y)?).filter(|cell| cell.1 == 7).map(|cell| cell.0).collect::<Vec<u32>>())
    };
    on_both(|device| {
        write(device, &[[5, 9], [3, 5], [3, 5], [1, 1], [5, 1]]).map(|at| assert_eq!(at, [11, 35, 51, 59]))
    })?;
    let refused = |places: &[[usize; 2]], words: &[&str]| assert_refused(write(&Device::cpu(), places), words);
    refused(
        &[[1, 5], [1, 7]],
        &["[1, 7]", "another thread's", "start at [1, 1], and are [2, 4] apart", "kernels/src/safe.rs"],
    );
    refused(&[[0, 1]], &["[0, 1]", "another thread's"]);
    // In a flat array this would be the thread's own [3, 1].
    refused(&[[1, 21]], &["[1, 21] is outside the shape [6, 10]", "kernels/src/safe.rs"]);
    refused(&[[usize::MAX, 1]], &["outside the shape"]);
    Ok(())
}

#[test]
fn arrays_that_do_not_fit_are_refused_before_the_launch() -> Result<()> {
    on_both(|device| {
        let (u, mut next, launch) = (device.zeros(12)?, device.upload(&[1f32; 12])?, Launch::new(1, [4, 4]));
        let heat = device.load(PTX, safe_heat())?;
        let mut step = |launch, from, to| heat.launch(launch, (0.25, (&u, from), (&mut next, to)));
        assert_refused(step(launch, [3, 5], [3, 4]), &["`safe_heat`", "argument 2 has 12 elements", "[3, 5]"]);
        assert_refused(step(launch, [3, 4], [(1 << 63) + 3, 4]), &["argument 3 has 12 elements"]);
        assert_refused(step(Launch::new([1 << 30, 65_535, 65_535], 4), [3, 4], [3, 4]), &["2^62"]);
        assert_eq!(device.download(&next)?, [1.0; 12]);

        let (places, no_value, mut y) = (device.zeros(0)?, device.zeros(0)?, device.zeros(1)?);
        let outcome = device.load(PTX, write_at())?.launch(launch, (&places, &no_value, (&mut y, [1, 1])));
        assert_refused(outcome, &["argument 2", "empty"]);

        let (from, mut to) = (device.zeros(5)?, device.zeros(0)?);
        let outcome = device.load(PTX, one_plane_back())?.run_over([0; 3], ((&from, [1, 2, 3]), &mut to));
        assert_refused(outcome, &["argument 1 has 5 elements", "[1, 2, 3]"]);
        Ok(())
    })
}

#[test]
fn maps_take_shaped_arrays_and_atomics() -> Result<()> {
    on_both(|device| {
        let (from, mut to) = (device.upload(&(0..12).map(|i| i * i).collect::<Vec<i32>>())?, device.zeros(12)?);
        device.load(PTX, one_plane_back())?.run_over([2, 2, 3], ((&from, [2, 2, 3]), &mut to))?;
        assert_eq!(device.download(&to)?, [-1, -1, -1, -1, -1, -1, -36, -48, -60, -72, -84, -96]);

        let (cells, charges) = (device.upload(&[2u32, 0, 2, 2, 0])?, device.upload(&[5, -1, -7, 4, 3])?);
        let (mut totals, mut lowest) = (device.zeros::<f64>(3)?, device.zeros::<i64>(3)?);
        device.load(PTX, deposit())?.run((&cells, &charges, &mut totals, &mut lowest))?;
        assert_eq!((device.download(&totals)?, device.download(&lowest)?), (vec![2.0, 0.0, 2.0], vec![-1, 0, -7]));
        Ok(())
    })
}

#[test]
#[cfg_attr(not(has_ptx), ignore = "needs the feature `ptx`")]
fn the_arrays_stay_in_registers_and_use_global_instructions() {
    for kernel in ["safe_saxpy", "safe_heat", "safe_histogram", "number_own__3", "one_plane_back", "draw__f64"] {
        let accesses = accesses_of(kernel);
        let is_direct = |name: &&str| [".global", ".param", ".const"].iter().any(|space| name.contains(space));
        assert!(!accesses.is_empty() && accesses.iter().all(is_direct), "{kernel}: {accesses:#?}");
    }
}
