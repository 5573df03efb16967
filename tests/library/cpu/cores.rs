//! Which host threads do the work, and what becomes of their faults and their stacks.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use gridstride::{Device, Error, FaultKind, Launch, Ptx, Result};
use gridstride_std::array::Output;
use gridstride_std::warp::lane_id;
use gridstride_std::{Index, grid, kernel, map, scan, thread};

use super::{loops, run_apart};
use crate::support::*;

fn host_thread() -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(std::thread::current().id())
}

fn doze(milliseconds: u64) {
    std::thread::sleep(Duration::from_millis(milliseconds));
}

#[map]
fn sign(milliseconds: u64, by: &mut u64) {
    doze(milliseconds);
    *by = host_thread();
}

#[test]
fn slow_work_is_shared_among_the_threads_that_were_asked_for() -> Result<()> {
    for threads in [1, 3] {
        let device = Device::cpu_with_threads(threads)?;
        let (mut signatures, mut seen, start) = (device.zeros(40)?, HashSet::new(), Instant::now());
        // On a busy machine, a helper may come too late for one launch.
        while seen.len() < threads && start.elapsed().as_secs() < 30 {
            device.load(Ptx::CPU_ONLY, sign())?.run((1, &mut signatures))?;
            seen.extend(device.download(&signatures)?);
        }
        assert!(seen.len() == threads && seen.contains(&host_thread()), "{seen:?}");
        assert_eq!(device.info().multiprocessors, threads);
    }
    assert_refused(Device::cpu_with_threads(0), &["1 to 1024", "not 0"]);
    assert_refused(Device::cpu_with_threads(1025), &["1 to 1024", "not 1025"]);
    Ok(())
}

#[scan(identity = 0, combine = |_, later| later)]
fn signed(Index([i]): Index<1>, table: &[u64]) -> u64 {
    table[i] ^ host_thread()
}

#[test]
fn small_work_stays_on_the_calling_thread() -> Result<()> {
    let (table, mut signatures) = (loops().zeros(20_000)?, loops().zeros(20_000)?);
    loops().load(Ptx::CPU_ONLY, signed())?.run((&table,), &mut signatures)?;
    assert_eq!(loops().download(&signatures)?, [host_thread(); 20_000]);
    Ok(())
}

#[test]
fn a_panic_ends_the_cores_that_wait_for_it() -> Result<()> {
    let (table, mut output) = (loops().zeros(100_000)?, loops().zeros(200_000)?);
    let outcome = loops().load(Ptx::CPU_ONLY, signed())?.run((&table,), &mut output);
    let Err(Error::Kernel(fault)) = outcome else { panic!("{outcome:?} is no fault") };
    assert_eq!((fault.kind, fault.kernel), (FaultKind::OutOfBounds, "signed"));
    assert!(fault.to_string().contains("cores.rs"), "{fault}");
    assert_eq!(loops().sum(&loops().upload(&[1u32, 2])?)?, 3);
    Ok(())
}

#[map]
fn block_size(size: &mut u32) {
    *size = thread::block_dim_x();
}

#[map(T = [u32, u64])]
fn lane<T: gridstride::Pod + From<u32>>(lane: &mut T) {
    *lane = lane_id().into();
}

type Flag = AtomicU32;

#[map]
fn wait_for_the_last(Index([i]): Index<1>, flag: &[Flag], seen: &mut u32) {
    if i == 63 {
        flag[0].store(7, Ordering::Release);
    }
    while i == 0 && *seen == 0 {
        *seen = flag[0].load(Ordering::Acquire);
    }
}

#[test]
fn a_map_that_may_depend_on_its_threads_gets_them() -> Result<()> {
    let device = Device::cpu_with_threads(1)?;
    let (mut x, mut flag) = (device.zeros(64)?, device.zeros(1)?);
    device.load(Ptx::CPU_ONLY, wait_for_the_last())?.run((&mut flag, &mut x))?;
    assert_eq!(device.download(&x)?[0], 7);
    device.load(Ptx::CPU_ONLY, block_size())?.run((&mut x,))?;
    assert_eq!(device.download(&x)?, [gridstride_std::__private::tuning::MAP.threads; 64]);
    device.load(Ptx::CPU_ONLY, lane::<u32>())?.run((&mut x,))?;
    assert_eq!(device.download(&x)?, Vec::from_iter((0..64).map(|i| i / 4)));
    Ok(())
}

/// From the thread `waiter` on, each makes way once.
#[kernel]
fn visit(waiter: usize, visits: &mut Output<u32>) {
    if grid::thread_rank() >= waiter {
        thread::nanosleep(1);
    }
    visits[grid::thread_rank()] += 1;
}

#[test]
fn every_thread_runs_once_wherever_the_first_wait_is() -> Result<()> {
    for waiter in 0..=60 {
        let mut visits = loops().zeros(60)?;
        loops().load(Ptx::CPU_ONLY, visit())?.launch(Launch::new(2, [5, 3, 2]), (waiter, &mut visits))?;
        assert_eq!(loops().download(&visits)?, [1; 60]);
    }
    Ok(())
}

#[kernel]
fn meet(counts: &mut Output<u32>) {
    counts[grid::thread_rank()] = thread::sync_threads_count(1);
}

#[test]
#[cfg(target_os = "linux")]
fn many_devices_share_the_stacks_and_give_them_back() {
    const IS_ALONE: &str = "GRIDSTRIDE_TEST_IS_ALONE";
    if std::env::var_os(IS_ALONE).is_none() {
        return assert_eq!(run_apart(&["many_devices_share_the_stacks"], &[(IS_ALONE, "1")]), 1);
    }
    let mappings = || std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    let (before, start) = (mappings(), std::sync::Barrier::new(96));
    let work = || -> Result<Vec<u32>> {
        let device = Device::cpu();
        let mut counts = device.zeros(2048)?;
        start.wait();
        device.load(Ptx::CPU_ONLY, meet())?.launch(Launch::new(2, 1024), (&mut counts,))?;
        device.download(&counts)
    };
    std::thread::scope(|scope| {
        for user in Vec::from_iter((0..96).map(|_| scope.spawn(work))) {
            assert_eq!(user.join().unwrap().unwrap(), [1024; 2048]);
        }
    });
    // The allocator keeps some for each host thread.
    assert!(mappings() < before + 1000, "{before} mappings became {}", mappings());
}

#[test]
fn the_environment_sets_the_usual_number_of_threads() {
    match std::env::var("RAYON_NUM_THREADS").as_deref() {
        Ok("7") => assert_eq!(Device::cpu().info().multiprocessors, 7),
        _ => assert_eq!(run_apart(&["the_environment_sets_the_usual"], &[("RAYON_NUM_THREADS", "7")]), 1),
    }
}
