//! How a solver chooses its passes. It times them only on a GPU, so it is given made-up times here.

#[path = "../../host/solver/pace.rs"]
#[allow(dead_code)]
mod choosing;

use std::time::Duration;

use gridstride_std::__private::general::{Demand, Reach};
use gridstride_std::__private::tuning::Resident;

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

#[test]
fn a_wave_through_two_fields_has_a_smaller_tile_to_fall_back_to() {
    const CELL: Reach = Reach { rank: 0, radius: 0, corners: false, bytes: 4 };
    for radius in 1..=4 {
        let state = Reach { rank: 2, radius, ..CELL };
        let demand = Demand {
            state,
            fields: &[CELL; 2],
            has_previous: true,
            has_step: true,
            is_plain: false,
            fused_steps: None,
        };
        let [usual, fallback] = [0, 1].map(|choice| Resident::of(&demand, choice));
        assert!(fallback.exists && fallback.patch[0] < usual.patch[0] && fallback.surely_pays(&state), "{fallback:?}");
    }
}
