//! Stepping until a field stops changing.

use std::ops::Range;

use bytemuck::Pod;

use super::Solver;
use super::floats::Floats;
use crate::memory::{Buffer, View};
use crate::ops::kernels::PTX;
use crate::types::{Error, Float, Result, require};

/// How [`Solver::step_until`] ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Convergence {
    /// The steps that it took.
    pub steps: usize,
    /// Whether no cell changed by more than the tolerance in the last of them.
    pub converged: bool,
    /// The largest change in that step, or infinity if there was none.
    pub change: f64,
}

impl Convergence {
    /// A test costs about two passes, so they are far apart, except where that would more than double a short run.
    const STEPS_BETWEEN_TESTS: usize = 256;

    /// The first step after `done` that is tested.
    #[doc(hidden)]
    pub fn next_test(done: usize) -> usize {
        let (next, most) = (done.saturating_add(1), Self::STEPS_BETWEEN_TESTS);
        if next <= most { next.next_power_of_two() } else { next.checked_next_multiple_of(most).unwrap_or(usize::MAX) }
    }

    /// `advance` takes some steps, and returns the largest change in the last.
    pub(super) fn reach(
        tolerance: f64,
        most_steps: usize,
        mut advance: impl FnMut(usize) -> Result<f64>,
    ) -> Result<Self> {
        require!(tolerance >= 0.0, "a tolerance is zero or more, and not {tolerance}");
        let mut state = Self { steps: 0, converged: false, change: f64::INFINITY };
        while state.steps < most_steps && !state.converged {
            let steps = Self::next_test(state.steps).min(most_steps);
            let change = advance(steps - state.steps)?;
            if change.is_nan() {
                return Err(Error::Diverged { steps });
            }
            state = Self { steps, converged: change <= tolerance, change };
        }
        Ok(state)
    }
}

impl<T: Pod> Solver<T> {
    /// Steps until no cell changes by more than `tolerance` in a step, or for `most_steps`, and waits.
    ///
    /// It tests steps 1, 2, 4 and so on to 256, then every 256th, and the last. Those are the same on every device.
    ///
    /// ```
    /// use gridstride::{Device, Side, Sides, Solver, Stencil};
    ///
    /// let ends = Sides { west: Side::FixedAt(0.0), ..Sides::all(Side::FixedAt(4.0)) };
    /// let mut rod = Solver::with_sides(&Device::auto()?, &Stencil::heat(1, 0.25f64)?, &[5], ends)?;
    /// assert!(rod.step_until(1e-12, 10_000)?.converged);
    /// assert!((rod.read_all()?[1] - 1.0).abs() < 1e-10);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Diverged`] if a tested step leaves a NaN, or keeps an infinity. [`Error::InvalidInput`] for a negative
    /// tolerance, in a recording, and unless the cells are floats or arrays of them. Those of [`Solver::step`].
    pub fn step_until(&mut self, tolerance: f64, most_steps: usize) -> Result<Convergence> {
        let floats = Floats::of::<T>("a test for convergence")?;
        self.stepper.device.check_unrecorded("test for convergence")?;
        self.as_one_call(|solver| {
            Convergence::reach(tolerance, most_steps, |steps| {
                solver.take(steps - 1)?;
                solver.take(1)?;
                solver.largest_change(floats, 0..solver.shape()[0])
            })
        })
    }

    /// Within a range of the first axis, in the single step that has just been taken.
    pub(super) fn largest_change(&self, floats: Floats, range: Range<usize>) -> Result<f64> {
        match floats {
            Floats::Single => self.largest_change_of::<f32>(range),
            Floats::Double => self.largest_change_of::<f64>(range),
        }
    }

    fn largest_change_of<'a, F: Float>(&'a self, range: Range<usize>) -> Result<f64> {
        let ((start, rows), lanes) = (self.stepper.layout.rows_of(range), size_of::<T>() / size_of::<F>());
        let numbers = start * lanes..(start + rows.count * rows.pitch) * lanes;
        let of = |field: &'a Buffer<T>| View::<F>::of(&field.allocation).slice(numbers.clone());
        let args = (of(&self.copies.field)?, of(self.copies.before_step())?, rows.len * lanes);
        self.stepper.device.load(PTX, F::STENCILS.largest_change)?.run_over([rows.count, rows.pitch * lanes], args)
    }
}
