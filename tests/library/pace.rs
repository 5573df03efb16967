//! A solver times its passes only on a GPU, so its way of choosing is given made-up times here.

#[path = "../../host/solver/pace.rs"]
#[allow(dead_code)]
mod choosing;

use std::time::Duration;

use self::choosing::Pace;

fn settled(mut pace: Pace, left: usize, microseconds: impl Fn(usize) -> u64) -> (usize, Vec<usize>) {
    let mut tried = Vec::new();
    while let Some(depth) = pace.trial(left) {
        tried.push(depth);
        pace.record(Duration::from_micros(microseconds(depth)));
    }
    (pace.steps, tried)
}

#[test]
fn the_depth_with_the_fastest_step_wins() {
    let pace = || Pace::new(8, &[1, 12, 8]);
    assert_eq!(settled(pace(), 100, |depth| 100 + 10 * depth as u64), (12, vec![8, 8, 1, 1, 12, 12]));
    assert_eq!(settled(pace(), 100, |depth| if depth == 1 { 50 } else { 90 * depth as u64 }).0, 1);
}

#[test]
fn nothing_is_timed_without_a_choice_or_enough_steps() {
    assert_eq!(settled(Pace::new(8, &[8]), 100, |_| 1), (8, vec![]));
    assert_eq!(settled(Pace::new(8, &[1]), 7, |_| 1), (8, vec![]));
    assert_eq!(settled(Pace::forced(3), 100, |_| 1), (3, vec![]));
}
