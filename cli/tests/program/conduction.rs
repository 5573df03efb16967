//! `heat` with materials, a condition for each side, and `--until`.

use gridstride::reference::Domain;
use gridstride::{Side, Sides};
use serde_json::{Value, json};

use crate::support::*;

fn cells(field: &Value) -> Vec<f64> {
    field.as_array().map_or_else(|| vec![field.as_f64().unwrap()], |parts| parts.iter().flat_map(cells).collect())
}

#[track_caller]
fn assert_gives(desk: &Desk, args: &str, expected: &[f64]) {
    let found = cells(&desk.json(&format!("heat --print {args}"))["field"]);
    let is_close = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(is_close, "{found:?}");
}

#[test]
fn small_cases_by_hand() {
    let (desk, step) = (Desk::new(), "--dt 0.1 --boundary insulated --steps 1");
    desk.write("plate.npy", npy(&[3, 3], &[0., 0., 0., 0., 1., 0., 0., 0., 0.]));
    assert_gives(&desk, &format!("--input plate.npy --dx 1,2 {step}"), &[0., 0.1, 0., 0.025, 0.75, 0.025, 0., 0.1, 0.]);
    desk.write("pair.npy", npy(&[2], &[1.0, 0.0]));
    for (k, expected) in [(3u8, [0.85, 0.15]), (0, [1.0, 0.0])] {
        desk.write("k.npy", npy_with(1, "'|u1'", "False", "(2,)", &[1, k]));
        assert_gives(&desk, &format!("--input pair.npy --conductivity k.npy {step}"), &expected);
    }
    desk.write("rod.npy", npy(&[4], &[0.0; 4]));
    let heated =
        desk.json("heat --input rod.npy --west flux:2 --east insulated --dx 0.5 --dt 0.1 --alpha 1 --steps 10");
    assert!((heated["sum"].as_f64().unwrap() - 4.0).abs() < 1e-12);
}

#[test]
fn every_flag_reaches_the_scheme() {
    let (desk, shape) = (Desk::new(), [5, 6, 7]);
    let [field, conductivity, source] = [0, 1, 2].map(|nth| random(630)[nth * 210..][..210].to_vec());
    desk.write("u.npy", npy(&shape, &field));
    desk.write("k.npy", fortran_npy(&shape, &conductivity));
    desk.write("s.npy", npy(&shape, &source));
    printed(desk.run(
        "heat --input u.npy --conductivity k.npy --source s.npy --dt 0.05 --dx 1,2,0.5 --steps 9 --output out.npy \
         --west Fixed:-3 --east convective:2,5 --front flux:-1e-1 --back FIXED --boundary Periodic",
    ));
    let (west, east) = (Side::FixedAt(-3.0), Side::Convective { coefficient: 2.0, ambient: 5.0 });
    let sides = Sides { west, east, front: Side::Flux(-0.1), back: Side::Fixed, ..Sides::all(Side::Periodic) };
    let domain = Domain { shape: &shape, sides, dt: 0.05, dx: &[1.0, 2.0, 0.5] };
    let expected = domain.conduction(&field, &conductivity, &source, 9).unwrap();
    assert!(desk.read("out.npy").ends_with(bytemuck::cast_slice(&expected)));
}

#[test]
fn until_stops_at_the_same_step_whatever_else_is_asked() {
    let (desk, rod) = (Desk::new(), "--size 9 --east fixed:20 --until 1e-12");
    assert_gives(&desk, &format!("{rod} --steps 1e4"), &[100., 90., 80., 70., 60., 50., 40., 30., 20.]);
    for more in ["", "--every 100", "--fused-steps 3"] {
        let run = desk.json(&format!("heat {rod} --steps 1e4 {more}"));
        assert_eq!([&run["steps"], &run["converged"]], [&json!(1024), &json!(true)], "{more}");
    }
    let short = desk.run(&format!("heat {rod} --steps 30 --json"));
    assert!(String::from_utf8_lossy(&short.stderr).contains("not converged"));
    let short: Value = serde_json::from_str(&printed(short)).unwrap();
    assert_eq!([&short["steps"], &short["converged"]], [&json!(30), &json!(false)]);
    desk.write("s.npy", npy(&[9], &[1e308; 9]));
    desk.refuses("heat --source s.npy --boundary insulated --until 1", &["overflowed f64 by step 16"]);
}

#[test]
fn it_takes_what_people_type() {
    let desk = Desk::new();
    let sum = |args: &[&str]| printed(desk.command(&program(), "heat").args(args).output().unwrap());
    assert_eq!(
        sum(&[
            "--size", "1e1X12", "--steps", "1e2", "--every", "5_0", "--dt", "0.1", "--dx", "1, 2", "--west", " Flux: 2"
        ]),
        sum(&["--size", "10x12", "--steps", "100", "--every", "50", "--dt", "0.1", "--dx", "1,2", "--west", "flux:2"]),
    );
}

#[test]
fn it_says_when_every_cell_is_held() {
    let desk = Desk::new();
    for (args, is_held) in
        [("2x9", true), ("9x1 --west insulated", true), ("2x9 --north insulated", false), ("3x3", false)]
    {
        let output = desk.run(&format!("heat --steps 1 --size {args}"));
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("nothing can change"), is_held, "{args}");
        printed(output);
    }
}

#[test]
fn bad_problems_are_refused_and_spare_the_files() {
    let (desk, conductivity) = (Desk::new(), npy(&[4], &[1.0, 4.0, 4.0, 4.0]));
    desk.write("k.npy", &conductivity);
    desk.write("negative.npy", npy(&[2, 2], &[1.0, 1.0, -1.0, 1.0]));
    desk.write("nan.npy", npy(&[2], &[1.0, f64::NAN]));
    desk.write("huge.npy", npy(&[2], &[1.0, 1e300]));
    for (args, words) in [
        ("--conductivity k.npy --dt 0.13", &["largest", "0.125"][..]),
        ("--size 9 --west convective:7,0 --dt 0.2", &["largest", "0.125"]),
        ("--size 9 --west convective:7,0 --r 0.6", &["--r 0.6", "largest", "0.125"]),
        ("--conductivity k.npy", &["--dt 0.2", "largest", "0.125"]),
        ("--source k.npy --r -1e-3", &["--r is -0.001"]),
        ("--dt -.1", &["--dt -0.1 is unstable"]),
        ("--until -1e-3", &["--until", "-1e-3"]),
        ("--source huge.npy --dtype f32", &["source at [1] is inf as f32"]),
        ("--conductivity negative.npy", &["conductivity at [1, 0] is -1"]),
        ("--conductivity nan.npy", &["conductivity at [1] is NaN"]),
        ("--source nan.npy", &["source at [1] is NaN"]),
        ("--size 5 --source k.npy", &["--source", "[4]", "[5]"]),
        ("--conductivity k.npy --alpha 2 --dt 0.1", &["--alpha"]),
        ("--conductivity k.npy --dt 0.1 --output ./k.npy", &["overwrite --conductivity"]),
        ("--source k.npy --png k.npy", &["overwrite --source"]),
        ("--west periodic", &["west side is periodic", "east"]),
        ("--front fixed", &["2D", "--front"]),
        ("--west flux", &["flux:Q"]),
        ("--west flux:0,5", &["points in decimals"]),
        ("--west fixed:nan", &["finite"]),
        ("--west fixed:1e300 --dtype f32", &["--west", "too large for f32"]),
        ("--size 9 --dt 0.1 --dx 1,5", &["2 sizes", "1D"]),
        ("--steps 1.5", &["whole number"]),
        ("--until -1", &["from 0 up"]),
    ] {
        desk.refuses(&format!("heat {args}"), words);
    }
    assert_eq!(desk.read("k.npy"), conductivity);
}
