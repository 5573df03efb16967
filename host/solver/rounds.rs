//! Long passes over a plate that fits the GPU's registers. Its tiles stay there, and trade halos after each round.

use bytemuck::Pod;
use gridstride_std::__private::general::{Condition, rims_len};
use gridstride_std::__private::tuning::SMALL_PLATE;

use super::fusion::Fuser;
use super::stencil::Kernels;
use super::stepper::Stepper;
use crate::types::Result;

impl<T: Pod> Stepper<T> {
    /// The kernel for them, if they are faster than short passes.
    pub fn rounds(&self) -> Option<Fuser> {
        *self.rounds.get_or_init(|| {
            let Kernels::Rule(rule) = &self.stencil.kernels else { return None };
            let is_allowed = self.placement.is_alone && rule.demand.fused_steps.is_none();
            if !is_allowed || self.outline().is_some() || !self.device.context().can_cooperate() {
                return None;
            }
            let mut ends = self.axes.iter().flat_map(|axis| &axis.ends);
            let only_holds = ends.all(|end| matches!(end.condition, Condition::Held | Condition::Periodic));
            let tiles = rule.resident.iter().chain(&rule.large).flatten();
            let suitable = tiles.filter(|(entry, sizes)| {
                sizes.is_for_small_plates && (only_holds || !sizes.only_holds) && self.accepts(entry)
            });
            let waves = suitable.filter_map(|&(entry, sizes)| {
                let (wave, _) = self.one_wave(&rule.demand, &sizes, SMALL_PLATE.round_cost)?;
                let is_deep = wave.depth >= SMALL_PLATE.least_halo_of_a_tiny_one;
                is_deep.then_some((wave.cost, Fuser::Rounds(entry, sizes, wave.depth)))
            });
            let (cost, kernel) = waves.min_by_key(|&(cost, _)| cost)?;
            let pays = self.fusion()?.in_one_wave.is_none_or(|usual| cost < usual.cost);
            // Ours do not spill, and to ask would compile a kernel that may never run.
            (pays && (self.stencil.is_built_in || !self.spills(kernel).unwrap_or(true))).then_some(kernel)
        })
    }

    /// That kernel, if it is the one for a pass of so many `steps`.
    pub fn rounds_for(&self, steps: usize) -> Option<Fuser> {
        let usual = (steps > 1).then(|| self.fusion())??;
        let most = usual.in_one_wave.map_or(usual.most_steps.min(SMALL_PLATE.fewest_steps - 1), |wave| wave.depth);
        (steps > most).then(|| self.rounds())?
    }

    /// Makes room for a pass of `steps`.
    pub fn make_room(&mut self, steps: usize) -> Result<()> {
        if let (None, Some(Fuser::Rounds(_, sizes, _))) = (&self.rims, self.rounds_for(steps)) {
            self.rims = Some(self.device.zeros(rims_len([self.layout.slices, self.layout.cols], sizes.patch[2]))?);
        }
        Ok(())
    }
}
