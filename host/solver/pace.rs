//! Chooses the steps in each pass, by timing a solver's first passes.
//!
//! Those passes do real work, since no result depends on their depth.

use std::time::Duration;

use gridstride_std::__private::tuning::TRIALS;

pub(super) struct Pace {
    /// The most steps in a pass.
    pub steps: usize,
    /// The depths of the passes that are yet to be timed, the next one last.
    trials: Vec<usize>,
    /// The least time that a step has taken in them.
    fastest: Duration,
    /// The solver's user chose.
    pub is_forced: bool,
}

impl Pace {
    pub fn forced(steps: usize) -> Self {
        Self { is_forced: true, ..Self::new(steps, &[]) }
    }

    /// It starts with `steps`, and compares any `others` with that.
    pub fn new(steps: usize, others: &[usize]) -> Self {
        let mut depths = vec![steps];
        others.iter().for_each(|depth| depths.extend((!depths.contains(depth)).then_some(depth)));
        let passes = if depths.len() > 1 { TRIALS.passes } else { 0 };
        let trials = depths.into_iter().rev().flat_map(|depth| std::iter::repeat_n(depth, passes)).collect();
        Self { steps, trials, fastest: Duration::MAX, is_forced: false }
    }

    /// The depth of a pass to time now, with `left` steps to take.
    pub fn trial(&self, left: usize) -> Option<usize> {
        self.trials.last().copied().filter(|&depth| depth <= left)
    }

    /// Takes note of that pass.
    pub fn record(&mut self, time: Duration) {
        if let Some(depth) = self.trials.pop()
            && time / (depth as u32) < self.fastest
        {
            (self.steps, self.fastest) = (depth, time / depth as u32);
        }
    }

    pub fn is_timing(&self) -> bool {
        !self.trials.is_empty()
    }
}
