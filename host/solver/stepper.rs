//! Chooses the kernel and the launch for one pass over a field.

use std::ops::Range;

use gridstride_kernels::filter;
use gridstride_std::__private::{Edge, Pass, Tuning, step_threads};

use super::Layout;
use super::stencil::Kernels;
use crate::error::require;
use crate::launch::Packed;
use crate::{Boundary, Device, Launch, Pod, Result, Stencil, View, ViewMut};

const STEP_THREADS: u32 = 128;
/// A field that is thinner than this along any axis would leave most of a fused tile empty.
const THIN: [usize; 3] = [4, 4, 16];
/// Below this many cells the cost is all in launching, and fusing saves launches whatever the shape.
const SMALL: usize = 1 << 16;
/// More waves of blocks balance the multiprocessors better, but each chunk recomputes a halo.
const MAX_WAVES: usize = 8;
/// A strip at a 2D field's side takes up to four times as long as one inside, and each piece has a halo.
const SIDE_PIECES: usize = 5;
/// Enough to cover the latency of memory. Further ahead, slices leave the cache before they are read.
const PREFETCH_SLICES: usize = 3;
/// The kernels count a chunk's slices in 32 bits.
const MAX_CHUNK: usize = 1 << 29;

pub(crate) struct Stepper<T> {
    pub device: Device,
    pub layout: Layout,
    stencil: Stencil<T>,
    boundary: Boundary,
}

impl<T: Pod> Stepper<T> {
    pub fn new(device: &Device, stencil: &Stencil<T>, layout: Layout, boundary: Boundary) -> Result<Self> {
        let dimensions = stencil.dimensions();
        require!(
            dimensions == layout.rank,
            "a {dimensions}D stencil cannot step a field of shape {:?}",
            layout.shape()
        );
        Ok(Self { device: device.clone(), layout, stencil: stencil.clone(), boundary })
    }

    /// The fused kernel has one block shape. Under any other, every device takes single steps.
    pub fn max_fused_steps(&self) -> usize {
        match (self.stencil.kernels, self.device.launch) {
            (Kernels::Rule(rule), Some(launch)) if rule.fused.shape.block != Some(launch.block()) => 1,
            _ => self.stencil.max_fused_steps(),
        }
    }

    /// On the CPU device a shuffle costs more than the memory traffic that fusing saves.
    pub fn best_fused_steps(&self) -> usize {
        let Layout { rank, slices, rows, cols, .. } = self.layout;
        let is_thin = rank > 1 && slices < THIN[0] || rank > 2 && rows < THIN[1] || cols < THIN[2];
        let pays = self.device.is_gpu() && (!is_thin || self.layout.stored_len() < SMALL);
        if pays { self.max_fused_steps() } else { 1 }
    }

    /// Writes `slices` of `output`, as they are `steps` steps after `input`.
    pub fn pass(&self, input: View<'_, T>, output: ViewMut<'_, T>, slices: Range<usize>, steps: usize) -> Result<()> {
        let Layout { rows, cols, pitch, .. } = self.layout;
        let (len, shape) = (self.layout.stored_len(), self.layout.shape());
        require!(
            input.len() == len && output.len() == len,
            "a field of shape {shape:?} has {len} cells, and these arrays have {} and {}",
            input.len(),
            output.len()
        );
        assert!(
            slices.end <= self.layout.slices && (1..=self.max_fused_steps()).contains(&steps),
            "a pass must fit its kernel"
        );
        if len == 0 || slices.is_empty() {
            return Ok(());
        }
        let edge = match self.boundary {
            Boundary::Fixed => Edge::Fixed,
            Boundary::Insulated => Edge::Insulated,
            Boundary::Periodic => Edge::Periodic,
        };
        let (first, end) = (slices.start, slices.end);
        let mut pass = Pass {
            slices: self.layout.slices,
            rows,
            cols,
            pitch,
            first,
            end,
            chunk: 1,
            pieces: SIDE_PIECES,
            prefetch: PREFETCH_SLICES,
            steps: steps as u32,
            edge,
        };
        let load = |entry| self.device.context().load(self.stencil.ptx, entry);
        let (kernel, launch) = match self.stencil.kernels {
            Kernels::Filter(entry) => {
                (load(entry)?, Launch::of_blocks(cols.div_ceil(filter::TILE), filter::THREADS as u32))
            }
            Kernels::Rule(rule) if steps == 1 => {
                (load(rule.step)?, Launch::covering(step_threads(&pass, rule.tuning.step_width), STEP_THREADS))
            }
            Kernels::Rule(rule) => {
                let kernel = load(if edge == Edge::Insulated { rule.fused_insulated } else { rule.fused })?;
                let resident = kernel.on_gpu.as_ref().map_or(4, |kernel| kernel.resident_blocks.max(1) as usize);
                pass.chunk = best_chunk(&rule.tuning, &pass, resident * self.device.info().multiprocessors);
                (kernel, Launch::of_blocks(rule.tuning.tasks(&pass), rule.tuning.threads()))
            }
        };
        let mut packed = Packed::after(&self.stencil.params);
        packed.pointer(input, false);
        packed.pointer(output.0, true);
        packed.value(pass);
        // SAFETY: the arrays are fields as the pass describes them, and the borrows keep them apart.
        unsafe { self.device.launch_packed(&kernel, self.device.launch.unwrap_or(launch), &packed) }
    }
}

/// The slices per block that finish soonest, on a device that runs `slots` blocks at once.
fn best_chunk(tuning: &Tuning, pass: &Pass, slots: usize) -> usize {
    let (len, tiles) = (pass.end - pass.first, tuning.tiles_per_chunk(pass));
    let chunk_for = |waves: usize| len.div_ceil((waves * slots / tiles).max(1)).max(tuning.depth).min(MAX_CHUNK);
    let turns = |&chunk: &usize| (len.div_ceil(chunk) * tiles).div_ceil(slots) * (chunk + 2 * tuning.depth);
    (1..=MAX_WAVES).map(chunk_for).min_by_key(turns).unwrap_or(1)
}
