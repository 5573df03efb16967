//! The CPU device's two ways to run an operation, and its threads.

mod arrays;
mod cores;
mod stencils;

use std::process::Command;
use std::sync::LazyLock;

use gridstride::Device;

use crate::support::IS_A_REPEAT;

/// More threads than divide any test's work evenly, on any machine.
fn loops() -> &'static Device {
    static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::cpu_with_threads(5).unwrap());
    &DEVICE
}

fn grid() -> Device {
    Device::open("cpu:grid").unwrap()
}

/// Runs some of this program's tests in a process of their own, and returns how many passed.
fn run_apart(arguments: &[&str], variables: &[(&str, &str)]) -> usize {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(arguments)
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "with {variables:?}:\n{text}{}", String::from_utf8_lossy(&output.stderr));
    text.lines().filter(|line| line.ends_with("... ok")).count()
}

/// Without a GPU, the other tests meet only the plain loops and the checker.
#[test]
fn every_test_also_passes_with_a_gpus_own_algorithms() {
    // The last three force a grid on any device, in about half of their cases or all.
    let skipped = ["cpu::", "checker::", "kit::", "rims::", "stencil::heat_2d", "stencil::weighted"];
    let arguments: Vec<_> = skipped.into_iter().flat_map(|name| ["--skip", name]).collect();
    assert!(run_apart(&arguments, &[("GRIDSTRIDE_DEVICE", "cpu:grid"), (IS_A_REPEAT, "1")]) > 100);
}
