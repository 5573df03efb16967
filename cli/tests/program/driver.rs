//! Machines whose driver is a stub, finds no GPU, or is broken.

use std::process::Output;

use crate::support::*;

/// Runs with a `libcuda.so.1` whose `cuInit` returns `code`. Rust links with `cc`, so it is there.
fn with_driver(code: u32, args: &str) -> Output {
    let desk = Desk::new();
    desk.write("driver.c", format!("int cuInit(unsigned flags) {{ return {code}; }}"));
    printed(desk.command("cc", "-shared -fPIC driver.c -o libcuda.so.1").output().unwrap());
    desk.command(&program(), args).env("LD_LIBRARY_PATH", desk.path("")).output().unwrap()
}

#[test]
fn without_a_gpu_auto_takes_the_cpu_and_gpu_says_what_is_missing() {
    for (code, missing) in [(34, "stub"), (100, "finds no GPU")] {
        assert!(printed(with_driver(code, "heat --size 3x3 --device auto --json")).contains(r#""device":"cpu""#));
        assert_refused(with_driver(code, "heat --device gpu"), &["no GPU", missing]);
    }
}

#[test]
fn a_broken_gpu_is_no_reason_to_take_the_cpu() {
    // The second is a code that cust's own type cannot hold.
    for code in [803, 46] {
        assert_refused(with_driver(code, "heat --device auto"), &["driver failed", &code.to_string()]);
        assert!(printed(with_driver(code, "info --device cpu")).contains(&code.to_string()));
    }
}
