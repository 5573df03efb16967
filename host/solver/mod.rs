//! A field that stays on the device while it is stepped.

mod chunks;
mod convergence;
mod copies;
mod floats;
mod frame;
mod fusion;
mod inputs;
mod layout;
#[cfg(feature = "mpi")]
pub mod mpi;
#[cfg(feature = "ndarray")]
mod ndarray;
mod pace;
mod physics;
mod probes;
mod rounds;
mod sides;
mod stability;
mod stencil;
mod stepper;
mod transfers;

use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::Pod;
use gridstride_kernels::reducers::Stats;
use gridstride_std::__private::general::MOST_RADIUS;

pub use self::convergence::Convergence;
use self::copies::{Arrays, Copies};
use self::inputs::Placement;
use self::layout::Layout;
use self::pace::Pace;
pub use self::stencil::Stencil;
use self::stepper::{Prepared, Stepper};
use crate::backend::Resources;
use crate::device::Device;
use crate::memory::{View, ViewMut};
use crate::types::{Boundary, ErrorKind, Float, Result, Sides, require};

/// A field of one, two or three dimensions, and the stencil that steps it.
///
/// It holds two copies of the field on the device, and swaps them. Results have the same bits on
/// every device, however the steps are split into calls or fused into passes.
///
/// ```
/// use gridstride::{Boundary, Device, Solver, Stencil};
///
/// let device = Device::auto()?;
/// let mut plate = Solver::new(&device, &Stencil::heat(2, 0.2)?, &[5, 5], Boundary::Fixed)?;
/// plate.write(&[0..1, 0..5], &[100.0; 5])?;
/// plate.step(2)?;
/// assert_eq!(plate.read(&[1..2, 0..5])?, [0.0, 28.0, 32.0, 28.0, 0.0]);
/// assert_eq!(plate.stats()?.sum(), 600.0);
/// # Ok::<(), gridstride::Error>(())
/// ```
pub struct Solver<T> {
    stepper: Stepper<T>,
    copies: Copies<T>,
    /// It is chosen when it is first needed, since on a GPU that compiles the fused kernel.
    pace: OnceLock<Pace>,
}

impl<T: Pod> Solver<T> {
    /// A field of zeros. `shape` is outermost first: `[len]`, `[rows, cols]` or `[planes, rows, cols]`.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the stencil has another number of dimensions, or a
    /// read-only field of another shape. Those that a built-in stencil lists, and
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn new(device: &Device, stencil: &Stencil<T>, shape: &[usize], boundary: Boundary) -> Result<Self> {
        Self::with_sides(device, stencil, shape, boundary.into())
    }

    /// As [`Solver::new`], with a condition for each side.
    ///
    /// # Errors
    /// As for that. [`Error::InvalidInput`](crate::Error::InvalidInput) for half a periodic pair, for a flux that is
    /// not finite or whose cells are not floats or arrays of them, and for a filter with unlike ends.
    pub fn with_sides(device: &Device, stencil: &Stencil<T>, shape: &[usize], sides: Sides<T>) -> Result<Self> {
        let whole = Layout::packed(shape)?;
        stencil.check(&whole, &sides)?;
        Self::placed(device, stencil, shape, sides, Placement::alone(whole))
    }

    fn placed(
        device: &Device,
        stencil: &Stencil<T>,
        shape: &[usize],
        sides: Sides<T>,
        placement: Placement,
    ) -> Result<Self> {
        // A tile's packets are as long as the radius.
        let layout = Layout::padded::<T>(shape, stencil.radius().clamp(1, MOST_RADIUS).next_power_of_two())?;
        let stepper = Stepper::new(device, stencil, layout, placement, sides)?;
        let copies =
            Copies::new(device, layout.stored_len(), stencil.demand().is_some_and(|demand| demand.has_previous))?;
        let mut solver = Self { stepper, copies, pace: OnceLock::new() };
        solver.impose_sides().map(|()| solver)
    }

    /// The field's shape.
    pub fn shape(&self) -> &[usize] {
        self.stepper.layout.shape()
    }

    /// Takes the steps from now on with other values for the same rule. Only read-only fields that are new are
    /// uploaded. A graph keeps the values that it was recorded with.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) for another rule, and as for [`Solver::new`]. The solver is
    /// then as it was.
    pub fn set_stencil(&mut self, stencil: &Stencil<T>) -> Result<()> {
        stencil.check(&self.stepper.placement.whole, &self.stepper.sides)?;
        self.adopt(self.stepper.prepare(stencil)?)
    }

    fn adopt(&mut self, prepared: Prepared<T>) -> Result<()> {
        let (radius, stepper) = (self.stepper.stencil.radius(), &mut self.stepper);
        (stepper.stencil, stepper.axes, stepper.inputs) = prepared;
        // A filter's radius is among its values.
        if stepper.stencil.radius() > radius { self.impose_sides() } else { Ok(()) }
    }

    /// Sets the number that the rule's `#[step]` parameter has in the next step, as to resume a run. It starts at 0,
    /// and every step moves it on, also in a graph's replay.
    ///
    /// # Errors
    /// Only those of any operation.
    pub fn set_step_number(&mut self, number: u64) -> Result<()> {
        self.stepper.clock.as_mut().map_or(Ok(()), |clock| self.stepper.device.fill(number, clock))
    }

    /// The most steps that one pass over memory takes. It is chosen for the device, the rule and the shape, and may
    /// change once the first passes have been timed.
    pub fn fused_steps(&self) -> usize {
        self.pace.get_or_init(|| self.stepper.pace()).steps
    }

    /// Overrides that choice, from 1 up to what the stencil's kernel can take. It changes no result.
    pub fn set_fused_steps(&mut self, steps: usize) {
        let steps = if steps > 1 { steps.min(self.stepper.max_fused_steps()) } else { 1 };
        self.pace = Pace::forced(steps).into();
        if steps == 1 {
            self.copies.trim();
            self.stepper.rims = None;
        }
    }

    /// What the kernel for a pass of [`Solver::fused_steps`] takes of a GPU. `None` on the CPU device.
    ///
    /// # Errors
    /// Those of [`Device::load`].
    pub fn resources(&self) -> Result<Option<Resources>> {
        self.stepper.resources(self.fused_steps())
    }

    /// Queues `steps` steps. In a recording, each replay of the graph takes them again. On a GPU, a solver may wait for
    /// its first few passes, to time them.
    ///
    /// # Errors
    /// Those of [`Device::load`], and on the CPU device [`Error::Kernel`](crate::Error::Kernel) if a
    /// rule of yours panics. The field is then as the last whole pass left it, but an earlier one may not be.
    pub fn step(&mut self, steps: usize) -> Result<()> {
        self.as_one_call(|solver| solver.take(steps))
    }

    /// Runs `work` that takes steps, and then leaves everything where a graph expects it.
    fn as_one_call<R>(&mut self, work: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let home = self.copies.home(&self.stepper.device)?;
        let was_timing = self.pace.get().is_none_or(Pace::is_timing);
        let outcome = work(self);
        let returned = home.map_or(Ok(()), |home| self.copies.return_to(&self.stepper.device, home));
        let tidied = returned.and(self.stepper.wind_clock());
        // Only now, since the fields may have had to return to what was a spare.
        if was_timing && self.pace.get().is_some_and(|pace| pace.steps == 1 && !pace.is_timing()) {
            self.copies.trim();
        }
        outcome.and_then(|value| tidied.map(|()| value))
    }

    fn take(&mut self, mut steps: usize) -> Result<()> {
        while steps > 0 && !self.copies.field.is_empty() {
            let most = if steps == 1 { 1 } else { self.fused_steps() };
            let trial = self.pace.get().and_then(|pace| pace.trial(steps));
            let trial = trial.filter(|_| self.stepper.device.recorder().is_none());
            let is_forced = self.pace.get().is_some_and(|pace| pace.is_forced) && steps >= most;
            let usual = if is_forced { most } else { self.stepper.next_pass(steps.min(most)) };
            let (taken, slices) = (trial.unwrap_or(usual), 0..self.stepper.layout.slices);
            match (self.make_room(taken), self.pace.get_mut()) {
                // Single steps need less memory.
                (Err(error), Some(pace)) if error.kind() == ErrorKind::OutOfMemory && !pace.is_forced => {
                    *pace = Pace::new(1, &[]);
                    continue;
                }
                (prepared, _) => prepared?,
            }
            if trial.is_some() {
                self.stepper.resources(taken)?;
                let time = self.stepper.device.clone().time(|| self.pass(slices, taken))?;
                self.pace.get_mut().into_iter().for_each(|pace| pace.record(time));
            } else {
                self.pass(slices, taken)?;
            }
            self.complete(taken);
            steps -= taken;
        }
        Ok(())
    }

    fn make_room(&mut self, steps: usize) -> Result<()> {
        self.copies.prepare(&self.stepper.device, steps).and_then(|()| self.stepper.make_room(steps))
    }

    /// Writes some slices of what will be the field.
    fn pass(&mut self, slices: Range<usize>, steps: usize) -> Result<()> {
        self.stepper.pass(self.copies.arrays(steps), slices, steps)
    }

    /// Moves on, once passes of `steps` have written all that is wanted.
    fn complete(&mut self, steps: usize) {
        self.copies.swap(steps);
        self.stepper.steps_since += steps as u64;
    }
}

impl<T: Float> Solver<T> {
    /// Waits for the field's diagnostics, which are all that comes back.
    ///
    /// # Errors
    /// Only those of any operation.
    pub fn stats(&mut self) -> Result<Stats<T>> {
        self.stepper.device.clone().stats(self.view()?)
    }
}

impl<T: Pod> std::fmt::Debug for Solver<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Solver")
            .field("shape", &self.shape())
            .field("device", &self.stepper.device)
            .finish_non_exhaustive()
    }
}

impl Device {
    /// Takes one step from `input` to `output`, which are row-major fields of `shape`. For many
    /// steps, a [`Solver`] is several times faster. The step's number is 0.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the stencil or an array does not match the shape, or
    /// the rule reads a cell's previous value.
    pub fn apply_stencil<'a, T: Pod>(
        &self,
        stencil: &Stencil<T>,
        shape: &[usize],
        boundary: Boundary,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (whole, sides) = (Layout::packed(shape)?, boundary.into());
        stencil.check(&whole, &sides)?;
        let has_previous = stencil.demand().is_some_and(|demand| demand.has_previous);
        require!(!has_previous, "a rule that reads a cell's previous value needs a `Solver`");
        let stepper = Stepper::new(self, stencil, whole, Placement::alone(whole), sides)?;
        stepper.pass(Arrays { input: input.into(), output: output.into(), earlier: None }, 0..whole.slices, 1)
    }
}
