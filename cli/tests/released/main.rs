//! Uses each command, flag and JSON key of release 0.1.0, and pins the bits that it promised.
//!
//! Never edit this folder. A change that makes it fail also breaks scripts that users have written.
//! `tests/released` does the same for the libraries. `GRIDSTRIDE_DEVICE` names the device.

#![allow(warnings, clippy::all)]

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

/// What the release wrote for `heat --size 12x20 --steps 30 --boundary insulated`.
const AFTER_30_STEPS: &[u8] = include_bytes!("after-30-steps.npy");
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

/// An empty folder to run in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, args: &str) -> Command {
        let program = std::env::var_os("GRIDSTRIDE_PROGRAM").unwrap_or(env!("CARGO_BIN_EXE_gridstride").into());
        let mut command = Command::new(program);
        command.args(args.split_whitespace()).current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn text(&self, args: &str) -> String {
        printed(self.command(args).output().unwrap())
    }

    #[track_caller]
    fn json(&self, args: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{args} --json"))).unwrap()
    }

    #[track_caller]
    fn refuses(&self, args: &str) {
        let output = self.command(args).output().unwrap();
        assert!(output.status.code().is_some_and(|code| code != 0) && !output.stderr.is_empty(), "{output:?}");
    }
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Each of the space-separated `keys` is there, with a value of this kind.
#[track_caller]
fn assert_keys(object: &Value, keys: &str, is_right: fn(&Value) -> bool) {
    for key in keys.split(' ') {
        assert!(object.get(key).is_some_and(is_right), "`{key}` is missing or wrong in {object}");
    }
}

#[track_caller]
fn assert_values(object: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(object.get(key), Some(value), "`{key}`");
    }
}

fn text_or_null(value: &Value) -> bool {
    value.is_string() || value.is_null()
}

fn npy(version: u8, descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    let length = &(header.len() as u32).to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
}

fn line_of(values: &[f64]) -> Vec<u8> {
    let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    npy(1, "<f8", "False", &format!("({},)", values.len()), &data)
}

/// The FNV-1a hash of the data of a `.npy` file, whose header ends with a newline.
fn hash(file: &[u8]) -> String {
    assert!(file.starts_with(b"\x93NUMPY"));
    let header_end = 10 + file[10..].iter().position(|&byte| byte == b'\n').unwrap();
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", file[header_end + 1..].iter().fold(0xcbf2_9ce4_8422_2325, step))
}

#[test]
fn heat_reports_every_key() {
    let found = Desk::new().json("heat --size 5x5 --steps 2 --every 1 --print");
    assert_values(&found, json!({ "shape": [5, 5], "dtype": "f64", "r": 0.2, "steps": 2, "ranks": 1 }));
    assert_values(&found, json!({ "sum": 600.0, "sum_squares": 52_640.0, "min": 0.0, "max": 100.0 }));
    assert_eq!(found["l2"], 52_640f64.sqrt());
    assert_eq!(found["field"][1], json!([0.0, 28.0, 32.0, 28.0, 0.0]));
    assert_keys(&found, "device", Value::is_string);
    assert_keys(&found, "bytes_to_device bytes_to_host", Value::is_u64);
    assert_keys(&found, "seconds", Value::is_number);

    let [first, second] = &found["history"].as_array().unwrap()[..] else { panic!("{found}") };
    assert_values(first, json!({ "step": 1, "sum": 560.0, "sum_squares": 51_200.0, "min": 0.0, "max": 100.0 }));
    assert_values(second, json!({ "step": 2, "l2": found["l2"] }));
}

#[test]
fn heat_prints_the_field_alone() {
    assert_eq!(Desk::new().text("heat --size 3x3 --steps 1 --print"), "100 100 100\n0 20 0\n0 0 0\n");
}

#[test]
fn heat_has_its_defaults() {
    let desk = Desk::new();
    assert_values(&desk.json("heat --steps 1"), json!({ "shape": [256, 256], "dtype": "f64", "r": 0.2 }));
    assert_values(&desk.json("heat --size 3x3x3"), json!({ "steps": 1000, "r": 0.1 }));
    assert_eq!(desk.json("heat --size 3 --steps 1 --print")["field"], json!([100.0, 20.0, 0.0]));
}

#[test]
fn the_step_is_given_in_either_way_and_must_be_stable() {
    let desk = Desk::new();
    for step in ["--r 0.125", "--dt 0.125", "--alpha 2 --dt 0.25 --dx 2"] {
        assert_eq!(desk.json(&format!("heat --size 3x3 --steps 1 {step}"))["r"], 0.125);
    }
    desk.refuses("heat --size 3x3 --r 0.26");
    desk.refuses("heat --size 3x3 --alpha 2 --dt 0.25 --dx 1");
}

#[test]
fn heat_has_its_bits() {
    let desk = Desk::new();
    for (options, golden) in [
        ("--size 50 --dtype f32 --boundary periodic", "58dcd10a5e50c3ac"),
        ("--size 50 --dtype f64 --boundary insulated", "9dd58c11bbe334fe"),
        ("--size 20x33 --dtype f32 --boundary fixed", "f4c87b813e38500a"),
        ("--size 20x33 --dtype f64 --boundary periodic", "23d91a0bf879f4b6"),
        ("--size 6x7x19 --dtype f32 --boundary insulated", "ec94cde136bbdd6b"),
        ("--size 6x7x19 --dtype f64 --boundary fixed", "c03bd27dd97a2332"),
    ] {
        for passes in ["", "--fused-steps 1", "--fused-steps 3"] {
            desk.text(&format!("heat {options} {passes} --steps 41 --output out.npy"));
            assert_eq!(hash(&desk.read("out.npy")), golden, "{options} {passes}");
        }
    }
}

#[test]
fn a_run_resumes_from_a_file_of_the_release() {
    let desk = Desk::new();
    desk.write("plate.npy", AFTER_30_STEPS);
    let found = desk.json("heat --input plate.npy --output plate.npy --steps 45 --boundary insulated");
    desk.text("heat --size 12x20 --output whole.npy --steps 75 --boundary insulated");
    assert_eq!([hash(&desk.read("plate.npy")), hash(&desk.read("whole.npy"))], ["1252f918b775c54d"; 2]);
    assert_values(&found, json!({ "sum": 2000.0, "sum_squares": 20857.003481246156, "l2": 144.41953981801132 }));
    assert_values(&desk.json("reduce plate.npy"), json!({ "n": 240, "sum": found["sum"], "l2": found["l2"] }));
}

#[test]
fn frames_and_pictures_have_their_names() {
    let desk = Desk::new();
    desk.text("heat --size 12x20 --boundary insulated --steps 100 --every 30 --frames f.npy");
    assert_eq!(hash(&desk.read("f-030.npy")), hash(AFTER_30_STEPS));
    assert_ne!(hash(&desk.read("f-000.npy")), hash(&desk.read("f-090.npy")));
    desk.text("heat --size 12x20 --steps 10 --every 10 --frames f.png --png last.png");
    assert!(["f-00.png", "f-10.png", "last.png"].iter().all(|name| desk.read(name).starts_with(PNG)));
    desk.refuses("heat --size 3x3 --output nowhere/out.npy");
}

#[test]
fn every_type_order_and_version_is_read() {
    let desk = Desk::new();
    let integers = ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"].map(|code| (code, 1u64));
    let floats = [("f2", 0x3c00), ("f4", 0x3f80_0000), ("f8", 0x3ff0 << 48)];
    for (turn, (code, one)) in integers.into_iter().chain(floats).enumerate() {
        let bytes: usize = code[1..].parse().unwrap();
        let (endian, order, data) = match turn % 2 {
            0 => ('<', "True", [one, one, 0, one].map(|bits| bits.to_le_bytes()[..bytes].to_vec())),
            _ => ('>', "False", [one, 0, one, one].map(|bits| bits.to_be_bytes()[8 - bytes..].to_vec())),
        };
        desk.write("x.npy", &npy(turn as u8 % 3 + 1, &format!("{endian}{code}"), order, "(2, 2)", &data.concat()));
        let dtype = if code == "f4" { "f32" } else { "f64" };
        let found = desk.json("heat --input x.npy --steps 0 --print --device cpu");
        assert_values(&found, json!({ "field": [[1.0, 0.0], [1.0, 1.0]], "dtype": dtype }));
        let found = desk.json("reduce x.npy --device cpu");
        assert_eq!([found["sum"].as_f64(), found["argmin"].as_f64()], [Some(3.0), Some(1.0)], "{code}");
    }
    desk.write("x.npy", b"1,2,3\n");
    desk.refuses("reduce x.npy");
    desk.write("x.npy", &line_of(&[0.0, f64::NAN]));
    desk.refuses("heat --input x.npy");
}

#[test]
fn reduce_reports_every_key() {
    let desk = Desk::new();
    let reduced = |file: Vec<u8>, options: &str| {
        desk.write("x.npy", &file);
        desk.json(&format!("reduce x.npy {options}"))
    };
    for method in ["", "--method tree", "--method atomic", "--method exact"] {
        let found = reduced(line_of(&[4.0, -3.0, 12.0]), method);
        assert_values(&found, json!({ "n": 3, "sum": 13.0, "l2": 13.0, "min": -3.0, "max": 12.0 }));
        assert_values(&found, json!({ "argmin": 1, "argmax": 2 }));
        assert_keys(&found, "device", Value::is_string);
    }
    assert!(desk.text("reduce x.npy").contains("13"));
    assert_eq!(reduced(line_of(&[1e100, 1.0, -1e100]), "--method exact")["sum"], 1.0);
    let infinities = reduced(line_of(&[f64::INFINITY, f64::NEG_INFINITY]), "");
    assert_values(&infinities, json!({ "sum": "nan", "min": "-inf", "max": "inf" }));
    assert_keys(&reduced(line_of(&[]), ""), "min max argmin argmax", Value::is_null);

    let integers = |values: [u64; 2]| npy(1, "<u8", "False", "(2,)", &values.map(u64::to_le_bytes).concat());
    assert_eq!(reduced(integers([1 << 60, 1]), "")["sum"], (1u64 << 60) + 1);
    assert_eq!(reduced(integers([1 << 63; 2]), "")["sum"], 18_446_744_073_709_551_616.0);
}

#[test]
fn every_study_reports_and_draws() {
    for topic in ["reduce", "stride", "divergence", "coalescing", "constant", "transfer", "matmul"] {
        let desk = Desk::new();
        let found = desk.json(&format!("study {topic} --quick --svg chart.svg"));
        assert_keys(&found, "device conclusion", Value::is_string);
        assert_keys(&found, "warning", text_or_null);
        assert_keys(&found, "rows", |rows| rows.get(0).is_some());
        for row in found["rows"].as_array().unwrap() {
            assert_keys(row, "name", Value::is_string);
            assert_keys(row, "microseconds", Value::is_number);
        }
        assert!(String::from_utf8(desk.read("chart.svg")).unwrap().contains("<svg"));
    }
}

#[test]
fn bench_reports_the_operations_asked_for() {
    let desk = Desk::new();
    let (all, some) = (desk.json("bench --quick"), desk.json("bench axpy dot --quick"));
    let ops = |rows: &Value| -> Vec<String> {
        rows.as_array().unwrap().iter().map(|row| row["op"].as_str().unwrap().to_owned()).collect()
    };
    assert!(["sum", "heat", "matmul"].iter().all(|op| ops(&all).contains(&op.to_string())));
    assert!(["axpy", "dot"].iter().all(|op| ops(&some).contains(&op.to_string())));
    assert!(ops(&some).iter().all(|op| op.starts_with("axpy") || op.starts_with("dot")));
    for row in all.as_array().unwrap() {
        assert_keys(row, "op dtype unit", Value::is_string);
        assert_keys(row, "microseconds rate", Value::is_number);
        assert_keys(row, "shape", Value::is_array);
    }
}

#[test]
fn info_lists_devices_and_kernels() {
    let found = Desk::new().json("info");
    assert_keys(&found, "gpu_problem", text_or_null);
    let (devices, kernels) = (found["devices"].as_array().unwrap(), found["kernels"].as_array().unwrap());
    assert!(devices.iter().any(|device| device["id"] == "cpu"));
    for device in devices {
        assert_keys(device, "id name", Value::is_string);
        assert_keys(device, "memory_bytes multiprocessors", Value::is_u64);
        assert_keys(device, "compute_capability", text_or_null);
    }
    assert_eq!(kernels.is_empty(), found["device"].as_str().unwrap().starts_with("cpu"));
    for kernel in kernels {
        assert_keys(kernel, "name dtype", Value::is_string);
        assert_keys(kernel, "registers shared_bytes local_bytes occupancy", Value::is_number);
    }
}

#[test]
fn the_device_comes_from_a_flag_or_the_environment() {
    let (desk, run) = (Desk::new(), "heat --size 3x3 --steps 1");
    let device = |args: &str| {
        let output = desk.command(args).env("GRIDSTRIDE_DEVICE", "cpu:checked").output().unwrap();
        serde_json::from_str::<Value>(&printed(output)).unwrap()["device"].clone()
    };
    assert_eq!(device(&format!("{run} --json")), "cpu:checked");
    assert_eq!(device(&format!("--json --device cpu {run}")), "cpu");
    let has_gpu = device(&format!("{run} --json --device auto")) != "cpu";
    for name in ["gpu", "gpu:0"] {
        match has_gpu {
            true => assert_eq!(device(&format!("{run} --json --device {name}")), "gpu:0"),
            false => desk.refuses(&format!("{run} --device {name}")),
        }
    }
    desk.refuses(&format!("{run} --device abacus"));
}

#[test]
fn help_and_version_are_printed() {
    let desk = Desk::new();
    assert!(["--help", "-h", "help"].iter().all(|args| desk.text(args).contains("heat")));
    assert!(["--version", "-V"].iter().all(|args| desk.text(args).contains("gridstride")));
    assert!(desk.text("heat --help").contains("--steps"));
}
