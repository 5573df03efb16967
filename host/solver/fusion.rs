//! Chooses the kernel that fuses a solver's steps, and the depths that are worth a try.

use bytemuck::Pod;
use gridstride_std::__private::Tiling;
use gridstride_std::__private::general::{Condition, Demand};
use gridstride_std::__private::tuning::{FIELD, FRAME, Resident, SMALL_PLATE, SWEEP, TRIALS};
use gridstride_std::__private::whole::Outline;
use gridstride_std::launch::{Entry, RuleKernels};

use super::Layout;
use super::pace::Pace;
use super::stencil::Kernels;
use super::stepper::{Stepper, cut_into_tiles};
use crate::types::Result;

#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "it is made once for a solver, and boxing would allocate")]
pub(super) enum Fuser {
    Pipeline,
    Resident(Entry, Resident),
    /// The pipeline, and then those tiles to put the sides right.
    Framed(Entry, Resident),
    /// Tiles that trade halos after each round of so many steps.
    Rounds(Entry, Resident, usize),
    /// The CPU device's plain loops, which take single steps too.
    Whole,
}

#[derive(Clone, Copy)]
pub(super) struct Fusion {
    pub kernel: Fuser,
    /// At least 2.
    pub most_steps: usize,
    /// As do all the others, so it runs only if the user insists.
    spills: bool,
    /// The deepest such pass, if that is the one to take.
    pub in_one_wave: Option<OneWave>,
}

/// Tiles that cover a plate with at most one for each multiprocessor.
#[derive(Clone, Copy)]
pub(super) struct OneWave {
    /// The steps that their halo is wide enough for.
    pub depth: usize,
    /// Of a step, on the scale of [`SMALL_PLATE`].
    pub cost: usize,
}

impl Fusion {
    fn new(kernel: Fuser, most_steps: usize) -> Self {
        Self { kernel, most_steps, spills: false, in_one_wave: None }
    }
}

impl<T: Pod> Stepper<T> {
    /// It is chosen when it is first needed, since on a GPU that compiles the kernel.
    pub fn fusion(&self) -> Option<Fusion> {
        *self.fusion.get_or_init(|| {
            let Kernels::Rule(rule) = &self.stencil.kernels else { return None };
            if let Some(outline) = self.outline() {
                let most_steps = outline.most_steps(self.device.info().multiprocessors);
                return Some(Fusion::new(Fuser::Whole, most_steps));
            }
            let candidates = self.candidates(rule);
            // A kernel that fails to load will say so when it is launched.
            let fitting =
                candidates.iter().find(|fusion| self.is_tuned(fusion) || !self.spills(fusion.kernel).unwrap_or(false));
            fitting.copied().or(candidates.first().map(|&first| Fusion { spills: true, ..first }))
        })
    }

    /// `Some` if plain loops take the passes.
    pub fn outline(&self) -> Option<Outline> {
        let Kernels::Rule(RuleKernels { walk, demand, .. }) = &self.stencil.kernels else { return None };
        (walk.whole.is_some() && self.device.runs_whole()).then(|| Outline::of(&self.axes, &demand.state))
    }

    pub fn max_fused_steps(&self) -> usize {
        if self.rounds().is_some() {
            SMALL_PLATE.most_steps
        } else {
            self.fusion().map_or(1, |fusion| fusion.most_steps)
        }
    }

    /// The kernels that can fuse steps of this field, the fastest first.
    fn candidates(&self, rule: &RuleKernels) -> Vec<Fusion> {
        let pipeline = self.pipelined().and_then(|(kernels, _)| {
            Some(Fusion::new(Fuser::Pipeline, kernels.tiling.depth(self.pipeline_warps(&kernels.tiling)?)))
        });
        let mut residents: Vec<_> =
            rule.resident.into_iter().flatten().filter(|(entry, _)| self.accepts(entry)).collect();
        // A field that would not fill the usual tile is better off with the smaller one.
        if residents
            .first()
            .is_some_and(|(_, sizes)| self.layout.stored_len() < sizes.extent(self.layout.rank).iter().product())
        {
            residents.reverse();
        }
        let mut in_one_wave: Vec<_> =
            residents.iter().filter_map(|&(entry, sizes)| self.in_one_wave(&rule.demand, entry, sizes)).collect();
        in_one_wave.sort_by_key(|fusion| fusion.in_one_wave.map(|wave| wave.cost));
        let residents = residents.into_iter().map(|(entry, sizes)| {
            Fusion::new(
                Fuser::Resident(entry, sizes),
                self.deepest(&rule.demand, &sizes, sizes.most_steps(&rule.demand)),
            )
        });
        let all = in_one_wave.into_iter().chain(pipeline).chain(self.framed(rule)).chain(residents);
        all.filter(|fusion| fusion.most_steps > 1).collect()
    }

    /// A tile has one block shape. Under any other, every device takes single steps.
    pub fn accepts(&self, entry: &Entry) -> bool {
        self.device.launch.is_none_or(|launch| entry.shape.block == Some(launch.block()))
    }

    /// For a plate that leaves multiprocessors to spare, which may as well work on deep halos.
    fn in_one_wave(&self, demand: &Demand, entry: Entry, sizes: Resident) -> Option<Fusion> {
        let (wave, most) = self.one_wave(demand, &sizes, SMALL_PLATE.pass_cost)?;
        let least = if wave.depth == most { SMALL_PLATE.least_halo_of_a_tiny_one } else { SMALL_PLATE.least_halo };
        let most_steps = most.min(sizes.most_steps(demand)).max(wave.depth);
        let fusion = Fusion { in_one_wave: Some(wave), ..Fusion::new(Fuser::Resident(entry, sizes), most_steps) };
        (wave.depth * demand.state.radius >= least).then_some(fusion)
    }

    /// The deepest, given the cost of `renewing` its halos, and the most steps that such a tile could take at all.
    pub fn one_wave(&self, demand: &Demand, sizes: &Resident, renewing: usize) -> Option<(OneWave, usize)> {
        // Tests on the CPU should meet the pipeline, unless they ask for tiles.
        let multiprocessors = match self.device.is_gpu() {
            true => self.device.info().multiprocessors,
            false => self.device.launch.map_or(0, |_| SWEEP.blocks_at_once_on_the_cpu),
        };
        let (state, extent) = (&demand.state, sizes.extent(self.layout.rank));
        let has_middle = |&steps: &usize| sizes.useful(state, steps) > 0.0;
        let most =
            self.deepest(demand, sizes, (1..=demand.fused_steps.unwrap_or(usize::MAX)).take_while(has_middle).last()?);
        let fits =
            |&steps: &usize| cut_into_tiles(&mut { self.axes }, extent, sizes.halo(state, steps)) <= multiprocessors;
        let depth = (2..=most).take_while(fits).last().filter(|_| self.layout.rank == 2)?;
        let has_own_loop = sizes.only_holds || sizes.is_for_small_plates && !Resident::is_large(sizes.patch[0]);
        let sides = if has_own_loop { 1 } else { SMALL_PLATE.cost_of_any_sides };
        let cost = extent.iter().product::<usize>() * state.bytes * sides + renewing / depth;
        Some((OneWave { depth, cost }, most))
    }

    /// The pipeline of a plate, if a pass of so many `steps` would leave some of a stage's levels unused, which is
    /// slow.
    fn underfilled(&self, steps: usize) -> Option<&Tiling> {
        let (kernels, _) = self.pipelined().filter(|_| self.layout.rank == 2 && self.device.launch.is_none())?;
        let is_pipeline = matches!(self.fusion()?.kernel, Fuser::Pipeline);
        (is_pipeline && !steps.is_multiple_of(kernels.tiling.sizes.levels)).then_some(&kernels.tiling)
    }

    /// The tile that takes such a pass faster. For wide cells it is too small.
    pub fn stand_in(&self, steps: usize) -> Option<Fuser> {
        let Kernels::Rule(rule) = &self.stencil.kernels else { return None };
        let (entry, sizes) = self
            .underfilled(steps)
            .filter(|_| size_of::<T>() <= SWEEP.most_bytes_for_a_stand_in)
            .and(rule.resident[0])?;
        (self.deepest(&rule.demand, &sizes, sizes.most_steps(&rule.demand)) >= steps)
            .then_some(Fuser::Resident(entry, sizes))
    }

    /// How many of at most so many `steps` the next pass should take.
    pub fn next_pass(&self, steps: usize) -> usize {
        if self.rounds_for(steps).is_some() {
            return steps;
        }
        let slow = (steps > 1).then(|| self.underfilled(steps)).flatten().filter(|_| self.stand_in(steps).is_none());
        slow.map_or(steps, |tiling| steps.min(tiling.sizes.levels))
    }

    /// For a plain rule on a large plate whose sides differ.
    fn framed(&self, rule: &RuleKernels) -> Option<Fusion> {
        let (pipelined, (entry, sizes)) = rule.pipelined.zip(rule.resident[0])?;
        let (Layout { rank, slices, cols, .. }, depth) = (self.layout, pipelined.tiling.sizes.depth());
        let least = if self.device.is_gpu() { FRAME.least_side } else { FRAME.least_side_on_the_cpu };
        let is_deep_enough = self.deepest(&rule.demand, &sizes, sizes.most_steps(&rule.demand)) >= depth;
        let is_large = rank == 2 && slices.min(cols) >= least && is_deep_enough;
        let is_needed = self.pipelined().is_none() && self.device.launch.is_none();
        (is_large && is_needed).then(|| Fusion::new(Fuser::Framed(entry, sizes), depth))
    }

    /// The most steps, up to `most`, whose halo fits the field.
    fn deepest(&self, demand: &Demand, sizes: &Resident, most: usize) -> usize {
        let fits_field = |steps: usize| {
            let halos = |condition| if condition == Condition::Periodic { 1 } else { 2 };
            let mut axes = self.axes.iter().zip(sizes.halo(&demand.state, steps));
            axes.all(|(axis, halo)| axis.len >= halos(axis.ends[0].condition) * halo)
        };
        let has_room = sizes.shared_bytes(&demand.state) <= self.device.info().max_shared_bytes
            && self.axes[1].has_short_offsets();
        (1..=most).take_while(|&steps| has_room && fits_field(steps)).last().unwrap_or(1)
    }

    /// Our own pipelines' depths have been measured.
    fn is_tuned(&self, fusion: &Fusion) -> bool {
        self.stencil.is_built_in && matches!(fusion.kernel, Fuser::Pipeline | Fuser::Framed(..))
    }

    /// A rule may use local memory of its own, as to print, and then a single step does too.
    pub fn spills(&self, kernel: Fuser) -> Result<bool> {
        let local_bytes =
            |kernel, steps| self.resources_of(kernel, steps).map(|used| used.map_or(0, |used| used.local_bytes));
        let inner = if let Fuser::Framed(..) = kernel { Fuser::Pipeline } else { kernel };
        let fused = match self.device.is_gpu() {
            true => local_bytes(Some(kernel), 2)?.max(local_bytes(Some(inner), 2)?),
            false => 0,
        };
        Ok(fused > 0 && fused > local_bytes(None, 1)?)
    }

    pub fn pace(&self) -> Pace {
        if self.device.is_gpu() && self.rounds().is_some() {
            return Pace::new(SMALL_PLATE.most_steps, &[]);
        }
        if let Some(outline) = self.outline() {
            return Pace::new(outline.best_steps(self.device.info().multiprocessors), &[]);
        }
        // Among threads on a CPU, a shuffle costs more than the memory traffic that fusing saves.
        let fusion = self.device.is_gpu().then(|| self.fusion()).flatten().filter(|fusion| !fusion.spills);
        let (Some(fusion), Kernels::Rule(rule)) = (fusion, &self.stencil.kernels) else { return Pace::new(1, &[]) };
        let (Layout { rank, slices, rows, cols, .. }, most) = (self.layout, fusion.most_steps);
        if let Some(OneWave { depth, .. }) = fusion.in_one_wave {
            return Pace::new(depth, &[]);
        }
        let is_thin =
            rank > 1 && slices < FIELD.thin_slices || rank > 2 && rows < FIELD.thin_rows || cols < FIELD.thin_cols;
        let is_small = self.layout.stored_len() < FIELD.small_cells;
        let (best, others, pays) = match fusion.kernel {
            Fuser::Resident(_, sizes) => {
                let merit = |steps: &usize| sizes.merit(&rule.demand.state, *steps);
                let best = (2..=most).max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or(most);
                (best, vec![(best * 3 / 2).min(most), (best * 2 / 3).max(2)], sizes.surely_pays(&rule.demand.state))
            }
            _ => (most, vec![], true),
        };
        let is_timed = self.layout.stored_len() >= TRIALS.fewest_cells && !self.is_tuned(&fusion);
        let others = if is_timed { [vec![1, best], others].concat() } else { vec![] };
        Pace::new(if is_small || pays && !is_thin { best } else { 1 }, &others)
    }
}
