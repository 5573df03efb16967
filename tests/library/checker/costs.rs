//! The checker's memory, and panics that end the process. Each runs a child process of its own.

#![cfg(target_os = "linux")]

use std::process::{Command, Output};

use super::*;

const CHILD: &str = "GRIDSTRIDE_TEST_CHILD";

/// Runs the calling test again after the shell's `setup`. In that child it calls `work` and gives `None`.
fn in_child(setup: &str, work: impl FnOnce()) -> Option<Output> {
    if std::env::var_os(CHILD).is_some() {
        work();
        return None;
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{setup}; exec \"$0\" --exact \"$1\" --nocapture")]).env(CHILD, "1");
    Some(shell.arg(std::env::current_exe().unwrap()).arg(std::thread::current().name().unwrap()).output().unwrap())
}

#[track_caller]
fn assert_passed(output: Option<Output>) {
    let passed =
        |output: &Output| output.status.success() && String::from_utf8_lossy(&output.stdout).contains("1 passed");
    assert!(output.as_ref().is_none_or(passed), "{output:?}");
}

fn kilobytes(key: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.split(key).nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

/// Each thread hands every word that it updates to the grid, under a lock if `is_locked`.
#[kernel]
unsafe fn update(words: *mut u32, len: usize, spacing: usize, is_locked: bool) {
    for i in grid::stride(len) {
        unsafe {
            while is_locked && atomic::exchange(words, 1) != 0 {}
            if is_locked {
                thread::device_fence();
                *words.add(1) += 1;
            }
            *words.add(2 + i * spacing) += 1;
            if is_locked {
                thread::device_fence();
                atomic::store(words, 0);
            }
        }
    }
}

/// Gives the bytes that the process grew by, and the count that was kept under the lock.
fn check_updates(len: usize, spacing: usize, is_locked: bool) -> gridstride::Result<(usize, u32)> {
    let device = Device::cpu_checked();
    let (mut words, kernel) = (device.zeros(2 + len * spacing)?, device.load(Ptx::CPU_ONLY, update())?);
    device.clear(&mut words)?;
    let before = kilobytes("VmHWM:");
    unsafe { kernel.launch(Launch::covering(len / 4, 64), (&mut words, len, spacing, is_locked))? };
    Ok((1024 * (kilobytes("VmHWM:") - before), device.download(words.slice(1..2)?)?[0]))
}

#[test]
fn dense_words_take_under_48_bytes_each() {
    assert_passed(in_child(":", || assert!(check_updates(1_000_000, 1, false).unwrap().0 < 48_000_000)));
}

#[test]
fn scattered_words_take_under_48_bytes_each() {
    assert_passed(in_child(":", || assert!(check_updates(230_000, 50, false).unwrap().0 < 48 * 230_000)));
}

#[test]
fn a_lock_can_be_taken_many_times() {
    assert_eq!(check_updates(100_000, 1, true).unwrap().1, 100_000);
}

#[test]
fn atomics_and_turns_at_a_lock_take_no_memory_of_their_own() {
    #[kernel]
    unsafe fn count(words: *mut u32) {
        for _ in 0..4000 {
            unsafe {
                atomic::add(words.add(4), 1);
                while atomic::exchange(words, 1) != 0 {}
                thread::device_fence();
                *words.add(2) += 1;
                thread::device_fence();
                atomic::store(words, 0);
            }
        }
    }
    assert_passed(in_child(":", || {
        let before = kilobytes("VmHWM:");
        assert_eq!(run(Device::cpu_checked(), count()).unwrap(), 2 * 128 * 4000);
        assert!(kilobytes("VmHWM:") - before < 4000);
    }));
}

#[test]
fn a_cap_on_memory_is_an_error() {
    assert_passed(in_child("ulimit -v 400000", || {
        // The ballast leaves 80 MB: enough for the words, and too little for their history.
        let _ballast = std::hint::black_box(Vec::<u8>::with_capacity(1024 * (400_000 - kilobytes("VmSize:") - 80_000)));
        assert_refused(check_updates(4_000_000, 4, false), &["the checker is out of memory"]);
        assert_eq!(check_updates(1000, 1, false).unwrap().1, 0);
    }));
}

#[test]
fn a_panic_that_cannot_unwind_is_printed() {
    #[kernel]
    unsafe fn aborts(_out: *mut u32) {
        extern "C" fn cannot_unwind() {
            panic!("the last words");
        }
        cannot_unwind();
    }
    if let Some(output) = in_child("ulimit -c 0", || drop(run(Device::cpu_checked(), aborts()))) {
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && message.contains("thread [0, 0, 0]") && message.contains("the last words"),
            "{message}"
        );
    }
}
