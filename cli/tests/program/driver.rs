//! Machines whose driver is a stub, finds no GPU, or is broken.

use std::process::Output;

use crate::support::*;

/// Runs with a `libcuda.so.1` whose `cuInit` returns `code`.
fn with_driver(code: u32, args: &str) -> Output {
    with_functions(&format!("int cuInit(unsigned flags) {{ return {code}; }}"), args)
}

/// Rust links with `cc`, so it is there.
fn with_functions(source: &str, args: &str) -> Output {
    let desk = Desk::new();
    desk.write("driver.c", source);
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

#[test]
fn only_a_kernel_s_fault_is_blamed_on_a_kernel() {
    for (code, cause) in [(721, "faulted"), (702, "time limit"), (214, "ECC"), (810, "MPS"), (911, "outside CUDA")] {
        let source = format!(
            "int cuInit() {{ return 0; }} int cuDeviceGetCount(int *count) {{ *count = 1; return 0; }} \
             int cuDeviceGet() {{ return {code}; }}"
        );
        let output = with_functions(&source, "heat --device gpu");
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("cpu:checked"), code == 721);
        assert_refused(output, &[cause, &code.to_string(), "cannot use that GPU again"]);
    }
}
