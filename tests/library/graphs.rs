//! Recording: nothing is left out of a graph without an error.

use gridstride::{Boundary, Device, Launch, Result, Solver, Stencil, kernels, reference};

use crate::support::*;

#[test]
fn a_graph_replays_and_keeps_its_buffers() {
    let (x, mut y, mut total) =
        (upload_at(0, &[1f32; 9000]), device().zeros(9000).unwrap(), device().zeros(1).unwrap());
    let mut kept = None;
    let graph = device().record(|device| {
        kept = Some(device.clone());
        let mut copy = device.zeros(9000)?;
        device.copy(&x, &mut copy)?;
        device.axpy(2.0, &copy, &mut y)?;
        device.clear(y.slice_mut(..1000)?)?;
        device.sum_into(&y, &mut total)
    });
    let graph = graph.unwrap();
    drop(x);
    assert_eq!(device().download(&total).unwrap(), [0.0]);
    (0..3).for_each(|_| graph.replay().unwrap());
    assert_eq!(device().download(&total).unwrap(), [48_000.0]);
    assert_refused(device().record(|device| device.sum(&y).map(drop)), &["graph cannot download"]);
    kept.unwrap().fill(1.0, &mut y).unwrap();
    assert_eq!(device().sum(&y).unwrap(), 9000.0);
    device().record(|_| Ok(())).unwrap().replay().unwrap();
}

#[test]
fn earlier_launchers_handles_and_graphs_are_recorded() -> Result<()> {
    let (ones, mut x, mut total) = (upload_at(0, &[1f32; 4]), device().zeros::<f32>(4)?, device().zeros(1)?);
    let (axpy, other_stream) = (device().load(kernels::PTX, kernels::axpy())?, device().new_stream()?);
    let earlier = device().record(|device| device.axpy(100.0, &ones, &mut x))?;
    let graph = device().record(|recording| {
        // SAFETY: the lengths are equal.
        unsafe { axpy.launch(Launch::new(1, 4), (1f32, &ones, &mut x))? };
        other_stream.axpy(10.0, &device().upload(&device().download(&ones)?)?, &mut x)?;
        earlier.replay()?;
        recording.sum_into(&x, &mut total)
    })?;
    assert_eq!(device().sum(&x)?, 0.0);
    for replays in [1.0, 2.0, 3.0] {
        graph.replay()?;
        assert_eq!(device().download(&total)?, [444.0 * replays]);
    }
    Ok(())
}

#[test]
fn an_earlier_handle_refuses_what_the_graph_would_miss() -> Result<()> {
    let mut x = upload_at(0, &[1f32; 4]);
    let graph = device().record(|recording| {
        assert_refused(device().upload_into(&[5.0; 4], &mut x), &["graph cannot upload"]);
        assert_eq!(device().sum(&x)?, 4.0);
        recording.fill(2.0, &mut x)?;
        assert_refused(device().sum(&x), &["graph cannot download"]);
        assert_refused(device().download(&x), &["graph cannot download"]);
        assert_refused(device().record(|_| Ok(())), &["record another"]);
        Ok(())
    })?;
    assert_eq!(device().download(&x)?, [1.0; 4]);
    graph.replay()?;
    assert_eq!(device().download(&x)?, [2.0; 4]);
    Ok(())
}

#[test]
fn a_solver_s_unpadded_rows_are_copied_as_one_run() -> Result<()> {
    let device = Device::auto()?;
    let mut plate = Solver::new(&device, &Stencil::heat(2, 0.2f32)?, &[3, 5], Boundary::Fixed)?;
    let values: Vec<f32> = (0..15).map(|i| i as f32).collect();
    let start = device.upload(&values)?;
    device.record(|_| plate.copy_from(&start))?.replay()?;
    assert_eq!(plate.read_all()?, values);
    Ok(())
}

#[test]
fn other_threads_and_a_panic_leave_no_recording_behind() -> Result<()> {
    let (mut x, device) = (upload_at(0, &[0f32; 4]), device());
    device.record(|_| std::thread::scope(|scope| scope.spawn(|| device.fill(1.0, &mut x)).join().unwrap()))?;
    assert_eq!(device.sum(&x)?, 4.0);
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| device.record(|_| panic!("on purpose")))).is_err()
    );
    device.fill(2.0, &mut x)?;
    assert_eq!(device.sum(&x)?, 8.0);
    Ok(())
}

const SHAPE: [usize; 2] = [20, 70];

fn plate(device: &Device) -> Result<Solver<f32>> {
    Solver::new(device, &Stencil::heat(2, 0.2)?, &SHAPE, Boundary::Insulated)
}

#[track_caller]
fn assert_has_taken(solver: &Solver<f32>, steps: usize) {
    let expected = reference::heat(&values(1, 1400), &SHAPE, Boundary::Insulated, 0.2, steps);
    assert_same_bits(&solver.read_all().unwrap(), &expected.unwrap());
}

#[test]
fn each_replay_steps_a_solver_further() -> Result<()> {
    for (steps, fused) in [(1, 1), (2, 1), (7, 4), (9, 4)] {
        let mut solver = plate(device())?;
        solver.write_all(&values(1, 1400))?;
        solver.set_fused_steps(fused);
        let graph = device().record(|_| solver.step(steps))?;
        assert_has_taken(&solver, 0);
        graph.replay().and(graph.replay())?;
        solver.step(1)?;
        graph.replay()?;
        assert_has_taken(&solver, 3 * steps + 1);
    }
    Ok(())
}

#[test]
fn a_solver_that_was_made_in_a_recording_works_afterwards() -> Result<()> {
    let mut made = None;
    let graph = device().record(|device| made.insert(plate(device)?).step(3))?;
    let mut solver = made.unwrap();
    solver.write_all(&values(1, 1400))?;
    solver.step(5)?;
    graph.replay()?;
    assert_has_taken(&solver, 8);
    assert_eq!(solver.stats()?.max(), reference::max(&solver.read_all()?));
    Ok(())
}

#[test]
fn a_solver_takes_the_same_launches_on_every_device() -> Result<()> {
    for launch in [Launch::new(3, 32), Launch::new(2, 100), Launch::new([2, 2], [16, 16])] {
        for fused_steps in [None, Some(12)] {
            let mut solver = plate(&device().with_launch(launch))?;
            fused_steps.inspect(|&steps| solver.set_fused_steps(steps));
            solver.write_all(&values(1, 1400))?;
            solver.step(13)?;
            assert_has_taken(&solver, 13);
        }
    }
    assert_refused(plate(&device().with_launch(Launch::new(1, 512)))?.step(13), &["512 threads", "256"]);
    Ok(())
}

#[test]
fn a_reduction_that_is_replayed_on_another_stream_disturbs_none_on_its_own() -> Result<()> {
    let (len, rounds) = if device().is_gpu() { (1 << 20, 3000) } else { (1 << 14, 5) };
    let (own, other) = (device().new_stream()?, device().new_stream()?);
    let (ones, twos, mut total) = (own.upload(&vec![1u32; len])?, own.upload(&vec![2u32; len])?, own.zeros(1)?);
    let inner = own.record(|own| own.sum_into(&twos, &mut total))?;
    let outer = other.record(|_| inner.replay())?;
    std::thread::scope(|scope| {
        scope.spawn(|| (0..rounds).for_each(|_| assert_eq!(own.sum(&ones).unwrap(), len as u64)));
        for _ in 0..rounds {
            outer.replay()?;
            assert_eq!(other.download(&total)?, [2 * len as u64]);
        }
        Ok(())
    })
}
