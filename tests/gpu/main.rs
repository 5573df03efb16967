//! Tests that need a GPU.

mod harness;
mod neighbours;
mod pool;
mod primitives;

use gridstride::{Boundary, Device, Error, Launch, Ptx, Result, Solver, Stencil, SumMethod, kernels, reference};
use gridstride_kernels::lessons::{divergence, stride};

fn main() {
    harness::run(harness::named![
        arrays_beyond_32_bits,
        fields_beyond_32_bits,
        large_fields_match_the_reference,
        plates_whose_tiles_wait_for_each_other_share_a_gpu,
        large_products_match_f64_on_sampled_rows,
        copies_overlap_kernels,
        rows_that_are_far_apart_are_copied_in_a_graph,
        neighbours::cust_shares_buffers_and_streams,
        neighbours::a_thread_is_left_as_it_was_found,
        neighbours::borrowed_memory_and_streams_are_in_order_and_stay_their_owners,
        neighbours::what_is_not_this_gpu_s_is_not_borrowed,
        refused_ptx_carries_the_log,
        a_fault_is_named_and_remembered,
        primitives::scans_and_counts_beyond_32_bits,
        primitives::sorts_beyond_32_bits,
        primitives::a_long_sort_is_stable_in_bounded_scratch,
        primitives::other_scratch_is_under_two_percent,
        pool::running_out_of_memory_is_survivable,
        pool::rounds_of_allocation_leak_nothing,
        pool::dropped_streams_leak_nothing,
        pool::a_drop_does_not_wait,
        pool::streams_on_two_parts_of_a_buffer_do_not_wait,
        pool::the_work_of_a_dropped_stream_is_waited_for,
        pool::what_the_pool_holds_is_given_back,
    ]);
}

/// Needs 33 GiB.
fn arrays_beyond_32_bits(device: &Device) -> Result<()> {
    let len = (1 << 32) + 3;
    let (mut x, mut y) = (device.zeros::<f32>(len)?, device.zeros(len)?);
    device.fill(1.0, &mut x)?;
    assert_eq!(device.exact_sum(&x)?.to_f64(), len as f64);
    device.axpy(2.0, &x, &mut y)?;
    // SAFETY: the lengths are equal.
    unsafe { device.load(kernels::PTX, kernels::axpy())?.launch(Launch::covering(len, 256), (1f32, &x, &mut y))? };
    assert_eq!((device.min(&y)?, device.max(&y)?), (Some(3.0), Some(3.0)));
    // The last element cancels 2³² of the others, so that f32 can tell whether all were counted.
    device.upload_into(&[-4_294_967_296.0], x.slice_mut(len - 1..)?)?;
    for method in [SumMethod::Tree, SumMethod::Atomic, SumMethod::Exact] {
        assert_eq!(device.sum_with(method, &x)?, 2.0);
    }
    assert_eq!((device.dot(&x, &y)?, device.stats(&x)?.argmin()), (6.0, Some(len - 1)));
    device.upload_into(&[9.0], x.slice_mut(len - 1..)?)?;
    assert_eq!(device.argmax(&x)?, Some(len - 1));
    Ok(())
}

/// Each wants nearly every multiprocessor. Had two a part of their blocks running, both would wait for ever.
fn plates_whose_tiles_wait_for_each_other_share_a_gpu(device: &Device) -> Result<()> {
    let (shape, heat) = ([1700, 1800], Stencil::heat(2, 0.2f32)?);
    let start: Vec<f32> = (0..shape[0] * shape[1]).map(|i| reference::random(1, i)).collect();
    let solver_on = |stream: &Device| -> Result<_> {
        let mut solver = Solver::new(stream, &heat, &shape, Boundary::Periodic)?;
        solver.write_all(&start).map(|()| solver)
    };
    let mut singly = solver_on(device)?;
    singly.set_fused_steps(1);
    singly.step(20 * 100)?;
    let mut runs = Vec::new();
    for is_recorded in [false, true, false, true] {
        let stream = device.new_stream()?;
        let mut solver = solver_on(&stream)?;
        let graph = is_recorded.then(|| stream.record(|_| solver.step(100))).transpose()?;
        runs.push((solver, graph));
    }
    for _ in 0..20 {
        for (solver, graph) in &mut runs {
            graph.as_ref().map_or_else(|| solver.step(100), |graph| graph.replay())?;
        }
    }
    let expected = singly.read_all()?;
    runs.iter().try_for_each(|(solver, _)| solver.read_all().map(|found| assert!(found == expected)))
}

/// Heat in the last corner spreads as it does in a small field. Needs 33 GiB.
fn fields_beyond_32_bits(device: &Device) -> Result<()> {
    for shape in [&[(1 << 32) + 77][..], &[65_601, 65_537], &[1630, 1627, 1629]] {
        let (small, steps) = (vec![60; shape.len()], 25);
        let corner: Vec<_> = shape.iter().map(|&len| len - 60..len).collect();
        let mut field = vec![0f32; small.iter().product()];
        *field.last_mut().unwrap() = 1.0;
        let mut solver = Solver::new(device, &Stencil::heat(shape.len(), 0.15)?, shape, Boundary::Insulated)?;
        solver.write(&corner, &field)?;
        solver.step(steps)?;
        assert!(
            solver.read(&corner)? == reference::heat(&field, &small, Boundary::Insulated, 0.15, steps)?,
            "{shape:?}"
        );
        approx::assert_relative_eq!(solver.stats()?.sum(), 1.0, max_relative = 1e-5);
    }
    Ok(())
}

/// Large enough for many waves of tiles and long sweeps.
fn large_fields_match_the_reference(device: &Device) -> Result<()> {
    fn check<T: gridstride::Float>(device: &Device, shape: &[usize], boundary: Boundary) -> Result<()> {
        let (r, steps) = (T::from_f64(0.15), if shape.len() == 2 { 27 } else { 8 });
        let field: Vec<T> = (0..shape.iter().product()).map(|i| reference::random(1, i)).collect();
        let mut solver = Solver::new(device, &Stencil::heat(shape.len(), r)?, shape, boundary)?;
        solver.write_all(&field)?;
        solver.step(steps)?;
        assert!(solver.read_all()? == reference::heat(&field, shape, boundary, r, steps)?, "{shape:?}, {boundary:?}");
        Ok(())
    }
    for shape in [&[3001, 4099][..], &[200, 203, 301]] {
        for boundary in [Boundary::Fixed, Boundary::Insulated, Boundary::Periodic] {
            check::<f32>(device, shape, boundary).and(check::<f64>(device, shape, boundary))?;
        }
    }
    Ok(())
}

fn large_products_match_f64_on_sampled_rows(device: &Device) -> Result<()> {
    for n in [4095, 4096] {
        let (mut a, mut b, mut c) = (device.zeros::<f32>(n * n)?, device.zeros(n * n)?, device.zeros(n * n)?);
        device.fill_random(1, &mut a).and(device.fill_random(2, &mut b))?;
        device.matmul([n; 3], 1.0, &a, &b, 0.0, &mut c)?;
        let widened =
            |view| device.download(view).map(|values: Vec<f32>| values.into_iter().map(f64::from).collect::<Vec<_>>());
        let b = widened(b.slice(..)?)?;
        for row in [0, 2049, n - 1] {
            let mut expected = vec![0.0; n];
            reference::matmul([1, n, n], 1.0, &widened(a.slice(row * n..(row + 1) * n)?)?, &b, 0.0, &mut expected)?;
            approx::assert_relative_eq!(
                widened(c.slice(row * n..(row + 1) * n)?)?[..],
                expected[..],
                max_relative = 1e-5
            );
        }
    }
    Ok(())
}

fn copies_overlap_kernels(device: &Device) -> Result<()> {
    let (copier, len) = (device.new_stream()?, 1 << 26);
    let (mut staging, mut target) = (device.pinned::<f32>(len)?, device.zeros(len)?);
    let (x, mut y) = (device.zeros::<f32>(1 << 16)?, device.zeros(1 << 16)?);
    let kernel = device.load(kernels::PTX, divergence::branch_on_bit())?;
    device.synchronize()?;
    copier.upload_async(&mut staging, &mut target)?;
    copier.synchronize()?;
    let start = device.event()?;
    // SAFETY: the lengths are equal.
    unsafe { kernel.launch(Launch::covering(x.len(), 256), (&x, &mut y, 0, 1 << 24))? };
    let kernel_done = device.event()?;
    copier.upload_async(&mut staging, &mut target)?;
    let (copy, kernel) = (copier.event()?.since(&start)?, kernel_done.since(&start)?);
    assert!(copy < kernel / 2, "the copy was queued second and should end first: {copy:?} against {kernel:?}");
    Ok(())
}

/// The driver takes pitches below 2 GiB. Needs 20 GiB.
fn rows_that_are_far_apart_are_copied_in_a_graph(device: &Device) -> Result<()> {
    // Rows of these lengths are padded, so copying them together is a 2D copy.
    for cols in [(1 << 27) - 3, (1 << 27) + 1, (1 << 28) + 1] {
        let mut solver = Solver::new(device, &Stencil::heat(2, 0.2f64)?, &[2, cols], Boundary::Insulated)?;
        let (mut from, mut to) = (device.zeros(2 * cols)?, device.zeros(2 * cols)?);
        let graph = device.record(|device| {
            solver.copy_from(&from)?;
            device.copy(solver.view()?, &mut to)
        })?;
        device.fill_random(1, &mut from)?;
        graph.replay()?;
        assert_eq!(solver.read(&[1..2, cols - 1..cols])?, [reference::random::<f64>(1, 2 * cols - 1)]);
        device.axpy(-1.0, &from, &mut to)?;
        assert_eq!(device.norm(&to)?, 0.0, "{cols} columns");
    }
    Ok(())
}

fn refused_ptx_carries_the_log(device: &Device) -> Result<()> {
    let text = ".version 6.3\n.target sm_70\n.address_size 64\n\
                .visible .entry square_once(.param .u64 a, .param .u64 b, .param .u64 c)\n{\nfrobnicate;\n}\n";
    // SAFETY: nothing can be loaded from it.
    let message = device.load(unsafe { Ptx::new(text) }, stride::square_once()).unwrap_err().to_string();
    assert!(message.contains("frobnicate"), "{message}");
    Ok(())
}

fn a_fault_is_named_and_remembered(device: &Device) -> Result<()> {
    let (x, mut y) = (device.upload(&[0f32; 4])?, device.zeros(10_000)?);
    device.sum(&x)?;
    // SAFETY: `y` is large enough. The plate is not, which is a panic.
    unsafe {
        device.load(kernels::PTX, kernels::heat())?.launch(Launch::new(1, [8, 8]), (&x, &mut y, 100, 100, 0.2f32))?
    };
    let first = device.synchronize().unwrap_err().to_string();
    assert!(first.starts_with("kernel `heat_plain`") && first.contains("CPU device"), "{first}");
    let later =
        [device.sum(&x).err(), device.zeros::<f32>(1).err(), device.fill(1.0, &mut y).err(), Device::auto().err()];
    assert!(
        later.iter().all(|error| matches!(error, Some(Error::DeviceLost(message)) if *message == first)),
        "{later:?}"
    );
    Ok(())
}
