//! The CPU device's reports: each planted bug is found, and the shipped kernels are clean.

#![allow(clippy::undocumented_unsafe_blocks, reason = "these kernels are wrong on purpose")]

mod costs;
mod hand_overs;
mod pointers;
mod syntax;

use gridstride::{Device, Error, Fault, FaultKind, Launch, Ptx, Solver, Stencil, SumMethod, kernels};
use gridstride_kernels::lessons::ladder;
use gridstride_std::launch::{Kernel, PtrMut};
use gridstride_std::warp::{FULL_MASK, sync_warp, warp_shuffle_down};
use gridstride_std::{atomic, grid, kernel, reduce, shared, shared_array, thread, traced};

use crate::stencil::BOUNDARIES;
use crate::support::*;

/// Declares a kernel over 128 elements, a test of its report, and the line that the report must name.
macro_rules! planted {
    ($($name:ident: $kind:ident, threads $threads:expr, $marker:literal, |$out:ident, $me:ident| $body:block)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            #[allow(unused_variables, unused_unsafe, unused_braces)]
            unsafe fn $name($out: *mut u32) {
                let $me = thread::thread_idx_x() as usize;
                unsafe { $body }
            }
            let fault = run(Device::cpu_checked(), $name()).unwrap_err();
            assert_eq!((fault.kind, fault.kernel), (FaultKind::$kind, stringify!($name)), "{fault}");
            assert_eq!(fault.threads.iter().map(|thread| thread[0]).collect::<Vec<_>>(), $threads, "{fault}");
            assert!(fault.to_string().contains($marker), "{fault}");
        }
    )*};
}
use planted;

/// Declares a kernel over 128 elements, and a test that it is not reported and leaves this sum.
macro_rules! sound {
    ($($name:ident: sum $sum:expr, |$out:ident, $me:ident| $body:block)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            #[allow(unused_variables, unused_unsafe, unused_braces)]
            unsafe fn $name($out: *mut u32) {
                let $me = thread::thread_idx_x() as usize;
                unsafe { $body }
            }
            for device in [Device::cpu_checked(), Device::cpu()] {
                assert_eq!(run(device, $name()).unwrap_or_else(|fault| panic!("{fault}")), $sum);
            }
        }
    )*};
}
use sound;

/// Runs two blocks of 64, and gives the sum of the elements.
fn run(device: Device, kernel: Kernel<(PtrMut<u32>,)>) -> Result<u64, Fault> {
    let mut out = device.zeros(128).unwrap();
    match unsafe { device.load(Ptx::CPU_ONLY, kernel).unwrap().launch(Launch::new(2, 64), (&mut out,)) } {
        Err(Error::Kernel(fault)) => Err(*fault),
        other => Ok(other.and_then(|()| device.download(&out)).unwrap().into_iter().map(u64::from).sum()),
    }
}

#[traced]
unsafe fn bump(cell: *mut u32) {
    unsafe { *cell += 1 };
}

planted! {
    global_race_across_blocks: Race, threads [0, 0], "of block [0, 0, 0] writes", |out, me| { *out.add(me) = 1 }
    race_in_a_helper: Race, threads [1, 0], "element 0 of argument 1", |out, me| { bump(out) }
    atomic_against_plain: Race, threads [9, 0], "atomically", |out, me| {
        if me == 9 { *out = 0 } else { atomic::add(out, 1); }
    }
    missing_barrier: Race, threads [1, 0], "shared array", |out, me| {
        let tile = shared_array![u32; 64];
        *tile.add(me) = 1;
        *out.add(grid::thread_rank()) = *tile.add(me.saturating_sub(1));
    }
    warp_barrier_across_warps: Race, threads [32, 31], "shared array", |out, me| {
        let tile = shared![u32; 64];
        tile.write(me, 1);
        sync_warp(FULL_MASK);
        tile.read(me.saturating_sub(1));
    }
    unwritten_shared: UnwrittenRead, threads [0], "byte 256", |out, me| {
        let tile = shared_array![u32; 128];
        *tile.add(me) = 1;
        thread::sync_threads();
        *out.add(grid::thread_rank()) = *tile.add(me + 64);
    }
    uncleared_bins: UnwrittenRead, threads [0], "atomically", |out, me| {
        let bins = shared_array![u32; 4];
        atomic::add(bins.add(me % 4), 1);
    }
    return_before_barrier: Divergence, threads [0, 40], "has returned", |out, me| {
        if me < 40 { thread::sync_threads() }
    }
    two_barriers: Divergence, threads [0, 1], "waits at the barrier", |out, me| { split_barrier(me) }
    shuffle_without_all_lanes: Divergence, threads [0, 20], "shuffle", |out, me| {
        if me < 20 { warp_shuffle_down(FULL_MASK, 1u32, 1, 32); }
    }
    shuffle_against_barrier: Divergence, threads [0, 20], "waits at the barrier", |out, me| {
        if me < 20 { warp_shuffle_down(FULL_MASK, 1u32, 1, 32); }
        thread::sync_threads();
    }
    shuffle_from_outside_the_mask: Divergence, threads [15], "lane 16, which is outside the mask 0xffff", |out, me| {
        if me < 16 { warp_shuffle_down(0xffff, 1u32, 1, 32); }
    }
    spin_before_the_barrier_that_would_end_it: Hang, threads [0, 1], "waits at the barrier", |out, me| {
        while me == 0 && atomic::load(out) == 0 {}
        thread::sync_threads();
        atomic::store(out, 1);
    }
    past_the_end: OutOfBounds, threads [63], "element 128 of argument 1 (length 128)", |out, me| {
        *out.add(grid::thread_rank() + 1) = 1;
    }
    before_the_start: OutOfBounds, threads [0], "element -1", |out, me| { out.wrapping_sub(1).write(1) }
    past_a_shared_array: OutOfBounds, threads [8], "shared array of 8", |out, me| { shared![u32; 8].write(me, 1) }
    past_a_slice: OutOfBounds, threads [3], "the len is 3", |out, me| { *out.add(grid::thread_rank()) = [1, 2, 3][me] }
    too_much_shared: Resources, threads [0], "49152", |out, me| { shared![u32; 20_000].write(me, 1) }
}

#[allow(clippy::if_same_then_else)]
fn split_barrier(me: usize) {
    if me == 0 {
        thread::sync_threads();
    } else {
        thread::sync_threads();
    }
}

#[test]
fn a_warp_sum_in_a_short_warp_is_reported() {
    #[kernel]
    unsafe fn sum_ones(total: *mut u32) {
        let sum = [16, 8, 4, 2, 1]
            .iter()
            .fold(1, |sum, &delta| sum + unsafe { warp_shuffle_down(FULL_MASK, sum, delta, 32).0 });
        if thread::thread_idx_x().is_multiple_of(32) {
            unsafe { atomic::add(total, sum) };
        }
    }
    let device = Device::cpu_checked();
    let (mut total, kernel) = (device.zeros(1).unwrap(), device.load(Ptx::CPU_ONLY, sum_ones()).unwrap());
    assert_refused(
        unsafe { kernel.launch(Launch::new(1, 48), (&mut total,)) },
        &["[32, 0, 0]", "lane 16", "outside the block"],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_wait_that_is_not_seen_is_reported_or_ends() {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    /// It counts its turns, so its state never repeats.
    static WAIT: fn(*mut u32) = |flag| {
        let mut turns = 0u64;
        while unsafe { AtomicU32::from_ptr(flag) }.load(Relaxed) == 0 {
            turns = std::hint::black_box(turns + 1);
        }
    };
    static WAIT_PLAINLY: fn(*mut u32) = |flag| while unsafe { AtomicU32::from_ptr(flag) }.load(Relaxed) == 0 {};
    #[kernel]
    unsafe fn ends(out: *mut u32) {
        match grid::thread_rank() {
            0..4 => WAIT(out),
            63 => unsafe { atomic::store(out, 9) },
            _ => {}
        }
    }
    #[kernel]
    unsafe fn never_ends(out: *mut u32) {
        if grid::thread_rank() < 4 {
            WAIT_PLAINLY(out);
        }
    }
    assert_eq!(run(Device::cpu(), ends()).unwrap(), 9);
    assert_eq!(run(Device::cpu(), never_ends()).unwrap_err().kind, FaultKind::Hang);
}

#[test]
fn a_race_names_both_lines() {
    const LINE: u32 = line!();
    #[kernel]
    unsafe fn neighbours(out: *mut u32) {
        let i = grid::thread_rank();
        let seen = unsafe { *out.add((i + 1) % 128) };
        unsafe { *out.add(i) = seen };
    }
    let report = run(Device::cpu_checked(), neighbours()).unwrap_err().to_string();
    assert!([4, 5].iter().all(|offset| report.contains(&format!("{}:{}:", file!(), LINE + offset))), "{report}");
}

#[test]
fn methods_and_functions_name_their_lines() {
    const LINE: u32 = line!();
    #[kernel]
    unsafe fn rivals(out: *mut u32) {
        match grid::thread_rank() {
            0 => unsafe { out.write(1) },
            _ => unsafe { core::ptr::write(out, 2) },
        }
    }
    let report = run(Device::cpu_checked(), rivals()).unwrap_err().to_string();
    assert!([4, 5].iter().all(|offset| report.contains(&format!("{}:{}:", file!(), LINE + offset))), "{report}");
}

#[test]
fn a_panic_before_a_barrier_is_named_in_both_modes() {
    const LINE: u32 = line!();
    #[kernel]
    unsafe fn gives_up(_out: *mut u32) {
        assert!(grid::thread_rank() != 64 + 37, "not today");
        thread::sync_threads();
    }
    for device in [Device::cpu(), Device::cpu_checked()] {
        let fault = run(device, gives_up()).unwrap_err();
        assert_eq!((fault.kind, fault.block, &fault.threads[..]), (FaultKind::Panic, [1, 0, 0], &[[37, 0, 0]][..]));
        assert!(fault.to_string().contains(&format!("not today at {}:{}:", file!(), LINE + 3)), "{fault}");
    }
}

#[test]
fn threads_can_wait_for_each_other() {
    #[kernel]
    unsafe fn relay(out: *mut u32) {
        let (turn, me) = (unsafe { out.add(grid::block_rank()) }, thread::thread_idx_x());
        while unsafe { atomic::load(turn) } != 63 - me {}
        unsafe { atomic::add(turn, 1) };
    }
    assert!(run(Device::cpu_checked(), relay()).is_ok());
}

#[test]
fn reductions_work_after_one_was_cut_short() {
    #[reduce(identity = 0, combine = |a, b| a + b)]
    fn positive(x: &i32) -> i32 {
        assert!(*x > 0);
        *x
    }
    let device = Device::cpu();
    let x = device.upload(&[vec![1; 50_000], vec![0]].concat()).unwrap();
    assert_refused(device.load(Ptx::CPU_ONLY, positive()).unwrap().run((&x,)), &["positive", "panicked"]);
    assert_eq!(device.sum(&x).unwrap(), 50_000);
}

#[test]
fn the_racy_sum_is_caught() {
    let device = Device::cpu_checked();
    let (x, mut total) = (device.upload(&[1f32; 100]).unwrap(), device.zeros(1).unwrap());
    let racy = device.load(kernels::PTX, ladder::racy()).unwrap();
    assert_refused(unsafe { racy.launch(Launch::new(1, 32), (&x, &mut total)) }, &["race", "ladder.rs"]);
}

/// The other lessons are run in this mode by the program's tests.
#[test]
fn the_library_kernels_are_clean() -> gridstride::Result<()> {
    let device = Device::cpu_checked();
    let (x, mut y) = (device.upload(&spread_values::<f32>(1, 40_000, 60.0))?, device.zeros::<f32>(40_000)?);
    let mut wide = device.zeros::<f64>(3)?;
    device.fill([1u8, 2, 3], device.zeros(999)?.slice_mut(1..)?)?;
    device.fill_random(1, &mut y)?;
    device.axpy(2.0, x.slice(1..)?, y.slice_mut(1..)?)?;
    for method in [SumMethod::Tree, SumMethod::Atomic, SumMethod::Exact] {
        device.sum_with(method, &x)?;
    }
    assert_eq!(device.stats(&x)?.argmax(), device.argmax(&x)?);
    assert!(device.dot(&x, &y)? > 0.0 && device.exact_sum(&y)?.to_f64().is_finite());
    for [m, n, k] in [[20, 30, 21], [140, 260, 12], [140, 259, 9]] {
        let (a, b) = (x.slice(..m * k)?, x.slice(..k * n)?);
        device.with_launch(Launch::new(2, 256)).matmul([m, n, k], 1.0, a, b, 1.0, y.slice_mut(..m * n)?)?;
    }
    let (tiles, rows) = (Launch::new(1, [16, 16]), Launch::new(3, 45));
    unsafe {
        device.load(kernels::PTX, kernels::axpy())?.launch(rows, (2f32, &x, &mut y))?;
        device.load(kernels::PTX, kernels::sum_tree())?.launch(rows, (&x, &mut wide))?;
        device.load(kernels::PTX, kernels::sum_atomic())?.launch(rows, (&x, &mut wide))?;
        for kernel in [kernels::heat(), kernels::heat_tiled()] {
            device.load(kernels::PTX, kernel)?.launch(Launch::new([2, 2], [16, 16]), (&x, &mut y, 50, 70, 0.2f32))?;
        }
        for kernel in [kernels::matmul(), kernels::matmul_tiled()] {
            device.load(kernels::PTX, kernel)?.launch(tiles, ([33, 34, 35], 1f32, &x, &x, 1f32, &mut y))?;
        }
    }
    let square: gridstride::Square<f32> = gridstride::Square {
        center: 0.2,
        north: 0.1,
        south: 0.1,
        west: 0.1,
        east: 0.1,
        north_west: 0.1,
        north_east: 0.1,
        south_west: 0.1,
        south_east: 0.1,
    };
    let stencils = [
        (Stencil::heat(1, 0.1)?, &[2001][..]),
        (Stencil::filter(&[0.1; 11])?, &[2001]),
        (Stencil::heat(2, 0.1)?, &[70, 491]),
        (Stencil::nine_point(square), &[9, 131]),
        (Stencil::heat(3, 0.1)?, &[4, 30, 125]),
    ];
    for ((stencil, shape), boundary) in stencils.iter().flat_map(|case| BOUNDARIES.map(|boundary| (case, boundary))) {
        let mut solver = Solver::new(&device, stencil, shape, boundary)?;
        solver.set_fused_steps(usize::MAX);
        solver.step(solver.fused_steps() + 1)?;
    }
    Ok(())
}

/// A sweep reads ahead of itself, and its fast loop has no test for the last row.
#[test]
fn sweeps_of_every_height_stay_inside_the_field() {
    let (device, stencil) = (Device::cpu_checked(), Stencil::heat(2, 0.2f32).unwrap());
    for (rows, boundary) in (1..=24).flat_map(|rows| BOUNDARIES.map(|boundary| (rows, boundary))) {
        let (shape, field) = ([rows, 224], values::<f32>(3, rows * 224));
        let mut solver = Solver::new(&device, &stencil, &shape, boundary).unwrap();
        solver.set_fused_steps(usize::MAX);
        let steps = solver.fused_steps();
        solver.write_all(&field).and_then(|()| solver.step(steps)).unwrap();
        assert_same_bits(
            &solver.read_all().unwrap(),
            &gridstride::reference::heat(&field, &shape, boundary, 0.2, steps).unwrap(),
        );
    }
}
