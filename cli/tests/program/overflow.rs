//! A field that stops being finite is a failure.

use crate::support::*;

#[test]
fn an_overflow_fails_and_replaces_nothing() {
    let desk = Desk::new();
    let (large, single) = (0.6 * f64::MAX, 0.6 * f64::from(f32::MAX));
    // After one step these have an infinity, its negative, and a NaN.
    for (field, options) in [
        ([large, 0.0, large], "--steps 1"),
        ([-large, 0.0, -large], "--steps 1 --json"),
        ([large, 0.0, large], "--steps 1 --r 0 --print"),
        ([single, 0.0, single], "--steps 7 --dtype f32"),
        // It does not wait for the last step.
        ([large, 0.0, large], "--steps 99999999999"),
    ] {
        let input = npy(&[3], &field);
        desk.write("x.npy", &input);
        let output = desk.run(&format!("heat --input x.npy --output x.npy --png x.png {options}"));
        assert!(output.stdout.is_empty() || !options.contains("--json"));
        assert_refused(output, &["overflowed"]);
        assert_eq!((desk.names(), desk.read("x.npy")), (vec!["x.npy".to_owned()], input));
    }
}

#[test]
fn no_frame_holds_an_overflow() {
    let desk = Desk::new();
    desk.write("x.npy", npy(&[3], &[f64::MAX; 3]));
    desk.refuses("heat --input x.npy --steps 9 --every 2 --frames f.npy", &["overflowed", "step 2"]);
    assert_eq!(desk.names(), ["f-0.npy", "x.npy"]);
}

#[test]
fn sums_may_overflow_while_the_field_is_finite() {
    let desk = Desk::new();
    let level = f64::MAX / 4.0;
    desk.write("x.npy", npy(&[9], &[level; 9]));
    let found = desk.json("heat --input x.npy --steps 2500 --output x.npy");
    assert_eq!([&found["sum"], &found["sum_squares"]], ["inf", "inf"]);
    assert_eq!([&found["min"], &found["max"]], [level, level]);
}
