//! Cuts a pass of the pipeline into blocks.

use bytemuck::Pod;
use gridstride_std::__private::tuning::SWEEP;
use gridstride_std::__private::{Edge, Pass, Tiling};
use gridstride_std::warp::WARP_SIZE;

use super::stepper::Stepper;
use crate::launch::ReadyKernel;

/// The kernels count a chunk's slices in 32 bits.
const MAX_CHUNK: usize = 1 << 29;

impl<T: Pod> Stepper<T> {
    /// The most warps in a block: those of a forced launch, or as many as there is shared memory for.
    pub fn pipeline_warps(&self, tiling: &Tiling) -> Option<usize> {
        (1..=tiling.sizes.most_warps).rev().find(|&warps| {
            let is_tall_enough = tiling.rank < 3 || tiling.height(warps) > 2 * tiling.depth(warps);
            let is_allowed = self.device.launch.is_none_or(|launch| launch.block() == [warps as u32 * WARP_SIZE, 1, 1]);
            is_tall_enough
                && is_allowed
                && tiling.shared_bytes(warps, size_of::<T>()) <= self.device.info().max_shared_bytes
        })
    }

    /// The pass with the blocks and the chunks that should finish soonest. `None` if it has too many tiles.
    pub fn cut_for_pipeline(&self, kernel: &ReadyKernel, tiling: &Tiling, pass: Pass) -> Option<Pass> {
        let (most, stages) = (self.pipeline_warps(tiling)?, (pass.steps as usize).div_ceil(tiling.sizes.levels));
        let choices = match (tiling.rank, self.device.launch) {
            // One stage is faster than two of which the second has nothing to do.
            (2, None) => stages..=stages,
            (3, None) => SWEEP.fewest_warps.min(most)..=most,
            _ => most..=most,
        };
        let with_warps = |warps: usize| {
            let slots = self.blocks_at_once(kernel, tiling.shared_bytes(warps, size_of::<T>()));
            let slots = slots * if tiling.rank == 2 { tiling.sizes.most_warps / warps } else { 1 };
            let (pass, turns) = chunked(tiling, Pass { warps: warps as u32, ..pass }, slots)?;
            Some((pass, turns.saturating_mul(warps + SWEEP.turn_cost)))
        };
        choices.filter_map(with_warps).min_by_key(|&(_, cost)| cost).map(|(pass, _)| pass)
    }
}

/// With the best chunks for a device that runs `slots` blocks at once, and the turns that they then take.
fn chunked(tiling: &Tiling, pass: Pass, slots: usize) -> Option<(Pass, usize)> {
    let (halo, count) = (tiling.depth(pass.warps as usize), |pass: &Pass| tiling.count(pass, SWEEP.side_pieces));
    let tiles = count(&Pass { chunk: MAX_CHUNK, ..pass })?.per_chunk();
    // The slower chunks are made shorter by cutting a longer field.
    let has_ends = tiling.rank == 2 && pass.edge != Edge::Periodic;
    let [before, after] = [(pass.first == 0, 0), (pass.end == pass.slices, 1)]
        .map(|(is_at_end, end)| usize::from(has_ends && is_at_end) * SWEEP.shortening[end] * halo);
    let len = before + pass.end - pass.first + after;
    let chunk_for = |waves: usize| len.div_ceil((waves * slots / tiles).max(1)).max(halo).min(MAX_CHUNK);
    let turns = |&chunk: &usize| (len.div_ceil(chunk) * tiles).div_ceil(slots) * (chunk + 2 * halo);
    let chunk = (1..=SWEEP.most_waves).map(chunk_for).min_by_key(turns)?;
    let pass = Pass { chunk, shortfall: before.min(chunk - 1), ..pass };
    Some((Pass { counts: count(&pass)?, ..pass }, turns(&chunk)))
}
