//! Plans and launches one pass over a field.

use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::Pod;
use gridstride_kernels::catalogue::UntypedKernels;
use gridstride_kernels::filter;
use gridstride_std::__private::general::{Axis, Condition, Cut, Job, Slab, Walks};
use gridstride_std::__private::tuning::{Resident, SINGLE_STEP, SWEEP, WALK};
use gridstride_std::__private::{Edge, Pass, step_threads};
use gridstride_std::global::packet_len;
use gridstride_std::launch::{Entry, Pipelined, RuleKernels};
use gridstride_std::warp::WARP_SIZE;

use super::copies::Arrays;
use super::fusion::{Fuser, Fusion};
use super::inputs::{Inputs, Placement};
use super::stencil::Kernels;
use super::{Layout, Stencil, frame, sides};
use crate::backend::{Launch, Resources};
use crate::device::Device;
use crate::launch::{Packed, ReadyKernel};
use crate::memory::{Buffer, View, ViewMut};
use crate::ops::kernels::PTX;
use crate::types::{Error, Result, Sides, require};

pub(super) struct Stepper<T> {
    pub device: Device,
    pub layout: Layout,
    pub placement: Placement,
    pub stencil: Stencil<T>,
    pub sides: Sides<T>,
    /// The boundary that the sides amount to, if any.
    edge: Option<Edge>,
    pub axes: [Axis<T>; 3],
    pub inputs: Inputs,
    pub fusion: OnceLock<Option<Fusion>>,
    pub rounds: OnceLock<Option<Fuser>>,
    /// Where their tiles trade halos. It is made when it is first needed.
    pub rims: Option<Buffer<T>>,
    /// The next step's number, if the rule reads it. It is on the device, so that a graph's replays move it on.
    pub clock: Option<Buffer<u64>>,
    /// The steps that the clock has yet to be told of.
    pub steps_since: u64,
}

/// What a kernel is told of a pass.
#[allow(clippy::large_enum_variant, reason = "boxing would allocate for each pass")]
enum Orders<T> {
    Pass(Pass),
    Job(Job<T>),
}

impl<T: Pod> Stepper<T> {
    /// The stencil must have been checked against the whole field.
    pub fn new(
        device: &Device,
        stencil: &Stencil<T>,
        layout: Layout,
        placement: Placement,
        sides: Sides<T>,
    ) -> Result<Self> {
        let stepper = Self {
            axes: sides::axes(&sides, stencil, &layout)?,
            inputs: Inputs::default().with(device, &stencil.inputs, &layout, &placement)?,
            clock: stencil.demand().is_some_and(|demand| demand.has_step).then(|| device.zeros(1)).transpose()?,
            device: device.clone(),
            stencil: stencil.clone(),
            edge: sides::common_edge(&sides, layout.rank),
            fusion: OnceLock::new(),
            rounds: OnceLock::new(),
            rims: None,
            steps_since: 0,
            layout,
            placement,
            sides,
        };
        require!(
            stepper.pipelined().is_some() || stepper.axes[1].has_short_offsets(),
            "the planes of a field of shape {:?} are too large for this rule and these sides: a plane and 64 more \
             rows must have fewer than 2^31 cells",
            layout.shape()
        );
        Ok(stepper)
    }

    /// `stencil` must have been checked like the first.
    pub fn prepare(&self, stencil: &Stencil<T>) -> Result<Prepared<T>> {
        require!(stencil.has_rule_of(&self.stencil), "a solver's stencil can change its values, but not its rule");
        let axes = sides::axes(&self.sides, stencil, &self.layout)?;
        Ok((stencil.clone(), axes, self.inputs.with(&self.device, &stencil.inputs, &self.layout, &self.placement)?))
    }

    pub fn pipelined(&self) -> Option<(&Pipelined, Edge)> {
        let Kernels::Rule(rule) = &self.stencil.kernels else { return None };
        rule.pipelined.as_ref().zip(self.edge)
    }

    /// Tells the clock of the steps that have been taken.
    pub fn wind_clock(&mut self) -> Result<()> {
        match (&mut self.clock, std::mem::take(&mut self.steps_since)) {
            (Some(clock), steps @ 1..) => self.device.load(PTX, UntypedKernels::ALL.count_on)?.run((steps, clock)),
            _ => Ok(()),
        }
    }

    /// Writes `slices` of the output, as they are `steps` steps after the input.
    pub fn pass(
        &self,
        Arrays { input, output, earlier }: Arrays<'_, T>,
        slices: Range<usize>,
        steps: usize,
    ) -> Result<()> {
        let (len, shape) = (self.layout.stored_len(), self.layout.shape());
        require!(
            input.len() == len && output.len() == len,
            "a field of shape {shape:?} has {len} cells, and these arrays have {} and {}",
            input.len(),
            output.len()
        );
        assert!(
            slices.end <= self.layout.slices && (steps == 1 || (2..=self.max_fused_steps()).contains(&steps)),
            "a pass must fit its kernel"
        );
        if len == 0 || slices.is_empty() {
            return Ok(());
        }
        // A solver's own buffers always are.
        let is_aligned = [input, output.0].iter().all(|array| array.address().is_multiple_of(16));
        let fuser = self.fuser_for(steps);
        if let Some(Fuser::Framed(..)) = fuser {
            let arrays = Arrays { input, output: ViewMut(output.0), earlier: None };
            self.launch(arrays, self.plan(Some(Fuser::Pipeline), slices.clone(), steps, is_aligned)?)?;
        }
        self.launch(Arrays { input, output, earlier }, self.plan(fuser, slices, steps, is_aligned)?)
    }

    fn launch(
        &self,
        Arrays { input, output, earlier }: Arrays<'_, T>,
        (kernel, launch, orders): Plan<T>,
    ) -> Result<()> {
        let mut packed = Packed::after(&self.stencil.params);
        match orders {
            Orders::Pass(pass) => {
                packed.pointer(input, false);
                packed.pointer(output.0, true);
                packed.value(pass);
            }
            Orders::Job(job) => {
                let (earlier_input, earlier_output) = earlier.unzip();
                self.inputs.pack(&mut packed);
                packed.pointer(input, false);
                packed.optional_pointer(earlier_input, false);
                packed.pointer(output.0, true);
                packed.optional_pointer(earlier_output.flatten().map(|array| array.0), true);
                let rims = self.rims.as_ref().map(View::from).filter(|_| self.rounds_for(job.steps as usize).is_some());
                packed.optional_pointer(rims, true);
                if let Some(rims) = rims {
                    (packed.params.is_cooperative, packed.params.zero_on_fault) = (true, rims.addresses());
                }
                packed.optional_pointer(self.clock.as_ref().map(View::from), false);
                packed.value(job);
            }
        }
        // SAFETY: the arrays are fields as the orders describe them, and overlap only as the kernel allows.
        unsafe { kernel.launch(&self.device, launch, &packed) }
    }

    fn fuser_for(&self, steps: usize) -> Option<Fuser> {
        if let Some(rounds) = self.rounds_for(steps) {
            return Some(rounds);
        }
        (steps > 1 || self.outline().is_some()).then(|| self.fusion()).flatten().map(|fusion| match fusion.kernel {
            // The pipeline is slow in a short pass.
            Fuser::Framed(entry, sizes) if steps < fusion.most_steps => Fuser::Resident(entry, sizes),
            kernel => self.stand_in(steps).unwrap_or(kernel),
        })
    }

    /// What the kernel for a pass of `steps` over the whole field takes of a GPU. It has been compiled after this.
    pub fn resources(&self, steps: usize) -> Result<Option<Resources>> {
        self.resources_of(self.fuser_for(steps), steps)
    }

    pub fn resources_of(&self, fuser: Option<Fuser>, steps: usize) -> Result<Option<Resources>> {
        let (kernel, launch, _) = self.plan(fuser, 0..self.layout.slices, steps, true)?;
        kernel.resources(&self.device, launch)
    }

    fn plan(&self, fuser: Option<Fuser>, slices: Range<usize>, steps: usize, is_aligned: bool) -> Result<Plan<T>> {
        let (kernel, launch, orders) = match (&self.stencil.kernels, fuser, self.pipelined()) {
            (Kernels::Filter(entry, _), ..) => {
                let launch = Launch::of_blocks(self.layout.cols.div_ceil(filter::TILE), filter::THREADS as u32);
                (self.load(entry)?, launch, Orders::Pass(self.uncut_pass(slices, 1)))
            }
            (Kernels::Rule(rule), Some(Fuser::Whole), _) => {
                (self.load(&rule.walk)?, Launch::new(1, 1), Orders::Job(self.uncut_job(slices, steps, 1, true)))
            }
            (Kernels::Rule(rule), Some(Fuser::Resident(entry, sizes) | Fuser::Framed(entry, sizes)), _) => self
                .plan_resident(rule, (&entry, &sizes), slices, [steps; 2], matches!(fuser, Some(Fuser::Framed(..))))?,
            (Kernels::Rule(rule), Some(Fuser::Rounds(entry, sizes, depth)), _) => {
                self.plan_resident(rule, (&entry, &sizes), slices, [steps, depth], false)?
            }
            (Kernels::Rule(RuleKernels { pipelined: Some(kernels), .. }), Some(Fuser::Pipeline), None) => {
                self.plan_pipelined(kernels, frame::inner_edge(&self.axes).0, slices, steps)?
            }
            (_, _, Some((kernels, edge))) => self.plan_pipelined(kernels, edge, slices, steps)?,
            (Kernels::Rule(rule), ..) => return self.plan_walk(rule, slices, is_aligned),
        };
        // These need a block for each tile, and have the forced launch's block already.
        let forced = self.device.launch.filter(|_| !matches!(fuser, Some(Fuser::Pipeline | Fuser::Rounds(..))));
        let forced = forced.map(|forced| forced.with_shared_bytes(forced.shared_bytes().max(launch.shared_bytes())));
        Ok((kernel, forced.unwrap_or(launch), orders))
    }

    fn load(&self, entry: &Entry) -> Result<ReadyKernel> {
        ReadyKernel::new(&self.device, self.stencil.ptx, entry)
    }

    /// How many of a kernel's blocks the device runs at once.
    pub fn blocks_at_once(&self, kernel: &ReadyKernel, shared_bytes: usize) -> usize {
        let (info, shared_bytes) = (self.device.info(), shared_bytes.max(1));
        kernel.loaded.on_gpu.as_ref().map_or(SWEEP.blocks_at_once_on_the_cpu, |kernel| {
            (kernel.resident_blocks as usize).min(info.max_shared_bytes / shared_bytes).max(1) * info.multiprocessors
        })
    }

    fn uncut_pass(&self, Range { start: first, end }: Range<usize>, steps: usize) -> Pass {
        let Layout { slices, rows, cols, pitch, .. } = self.layout;
        let (counts, prefetch, edge) = (Default::default(), SWEEP.prefetch_slices, self.edge.unwrap_or(Edge::Fixed));
        Pass {
            slices,
            rows,
            cols,
            pitch,
            first,
            end,
            chunk: 1,
            shortfall: 0,
            counts,
            warps: 1,
            prefetch,
            steps: steps as u32,
            edge,
        }
    }

    fn plan_pipelined(&self, kernels: &Pipelined, edge: Edge, slices: Range<usize>, steps: usize) -> Result<Plan<T>> {
        let (pass, tiling) = (Pass { edge, ..self.uncut_pass(slices.clone(), steps) }, &kernels.tiling);
        if steps == 1 {
            let launch = Launch::covering(step_threads(&pass, tiling.step_width), SINGLE_STEP.threads);
            return Ok((self.load(&kernels.step)?, launch, Orders::Pass(pass)));
        }
        let kernel = self.load(if edge == Edge::Insulated { &kernels.fused_insulated } else { &kernels.fused })?;
        let pass = self.cut_for_pipeline(&kernel, tiling, pass).ok_or_else(too_many_tiles)?;
        let launch = Launch::of_blocks(pass.counts.tasks as usize, pass.warps * WARP_SIZE);
        Ok((
            kernel,
            launch.with_shared_bytes(tiling.shared_bytes(pass.warps as usize, size_of::<T>())),
            Orders::Pass(pass),
        ))
    }

    fn uncut_job(&self, slices: Range<usize>, steps: usize, width: usize, is_aligned: bool) -> Job<T> {
        let mut axes = self.axes;
        axes[0].cut = Cut::untiled(slices);
        Job {
            axes,
            slab: Slab { first: self.placement.first, whole: self.placement.whole.shape()[0] },
            walks: Default::default(),
            steps_before: self.steps_since,
            steps: steps as u32,
            is_aligned: (is_aligned && (self.layout.rank == 1 || self.layout.pitch.is_multiple_of(width))).into(),
            tiles: 0,
            hole: Default::default(),
        }
    }

    /// It needs a thread for each walk, so of a launch that is forced it takes only the block.
    fn plan_walk(&self, rule: &RuleKernels, slices: Range<usize>, is_aligned: bool) -> Result<Plan<T>> {
        let (kernel, width) = (self.load(&rule.walk)?, packet_len(&[size_of::<T>()]));
        let mut job = self.uncut_job(slices.clone(), 1, width, is_aligned);
        let chunk = if self.device.is_gpu() {
            let walks = self.layout.rows * self.layout.cols.div_ceil(if job.is_aligned == 0 { 1 } else { width });
            let slots = self.blocks_at_once(&kernel, 0) * WALK.max_threads as usize;
            // A small field takes shorter walks, to fill the device.
            (slices.len() * walks / slots).clamp(1, WALK.most_slices[usize::from(self.layout.rank == 3)])
        } else {
            WALK.slices_on_the_cpu
        };
        job.walks = Walks::of(&job, self.layout.rank, width, chunk);
        let block = self.device.launch.map_or([WALK.threads, 1, 1], |forced| forced.block());
        let threads = block.into_iter().fold(1usize, |threads, side| threads.saturating_mul(side.max(1) as usize));
        // A grid that is too large is refused when it is launched.
        let blocks = (job.walks[0].count + job.walks[1].count).div_ceil(threads).clamp(1, u32::MAX as usize);
        Ok((kernel, Launch::new(blocks as u32, block), Orders::Job(job)))
    }

    /// The tiles' halo is wide enough for `depth` steps.
    fn plan_resident(
        &self,
        rule: &RuleKernels,
        (entry, sizes): (&Entry, &Resident),
        slices: Range<usize>,
        [steps, depth]: [usize; 2],
        is_a_frame: bool,
    ) -> Result<Plan<T>> {
        let (kernel, state, rank) = (self.load(entry)?, &rule.demand.state, self.layout.rank);
        let mut job = self.uncut_job(slices, steps, sizes.patch[2], true);
        let tiles = cut_into_tiles(&mut job.axes, sizes.extent(rank), sizes.halo(state, depth));
        if tiles >= u32::MAX as usize {
            return Err(too_many_tiles());
        }
        if is_a_frame {
            job.hole = frame::hole(&job.axes, steps);
        }
        job.tiles = tiles as u32 - job.hole.tiles();
        // A block for each tile balances the work. But where it has a multiprocessor to itself, nothing hides its
        // start.
        let at_once = self.blocks_at_once(&kernel, sizes.shared_bytes(state));
        let blocks = (job.tiles as usize).min(if sizes.min_blocks > 1 { usize::MAX } else { at_once });
        let launch = Launch::of_blocks(blocks, Resident::threads(rank)).with_shared_bytes(sizes.shared_bytes(state));
        Ok((kernel, launch, Orders::Job(job)))
    }
}

/// What changes with a rule's values.
pub(super) type Prepared<T> = (Stencil<T>, [Axis<T>; 3], Inputs);

type Plan<T> = (ReadyKernel, Launch, Orders<T>);

fn too_many_tiles() -> Error {
    Error::InvalidLaunch("a fused pass would have more tiles than a grid has blocks".to_owned())
}

/// Returns how many there are.
pub(super) fn cut_into_tiles<T>(axes: &mut [Axis<T>; 3], extents: [usize; 3], halos: [usize; 3]) -> usize {
    let counts = axes.iter_mut().zip(extents).zip(halos).map(|((axis, extent), halo)| {
        let (cells, is_periodic) = (axis.cut.first..axis.cut.end, axis.ends[0].condition == Condition::Periodic);
        axis.cut = Cut::tiled(cells, axis.len, is_periodic, extent, halo);
        axis.cut.tiles as usize
    });
    counts.fold(1, usize::saturating_mul)
}
