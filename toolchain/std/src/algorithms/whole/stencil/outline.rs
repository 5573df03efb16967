//! How a pass is cut into tiles, and how many steps it should take.

use core::array;
use core::ops::Range;

use crate::algorithms::stencil::general::{Axis, Condition, Reach};
use crate::algorithms::tuning::{ROUNDS, TILES};
use crate::arch::whole::even_part;

/// All that the cut depends on.
#[derive(Clone, Copy)]
pub struct Outline {
    rank: usize,
    /// The slices, rows and columns to write.
    lens: [usize; 3],
    /// How far the rule reads the stepped field along each.
    pub(super) radii: [usize; 3],
    cell_bytes: usize,
    /// Even a tile that has all the slices has a halo of them.
    wraps: bool,
    /// The pass writes all the slices.
    is_whole: bool,
}

/// A pass in which each core has one tile, of whole slices.
pub(super) struct Rounds {
    pub tiles: Tiles,
    /// The most steps in a round.
    pub depth: usize,
    /// How many tiles away a halo ends.
    pub reach: usize,
}

pub(super) struct Tiles {
    lens: [usize; 3],
    /// Along each axis.
    counts: [usize; 3],
    pub workers: usize,
    /// About how long a step takes, where a cell in the cache takes 1.
    cost: f64,
}

impl Outline {
    /// For a rule that reads so much of the stepped field.
    pub fn of<T>(axes: &[Axis<T>; 3], &Reach { rank, radius, .. }: &Reach) -> Self {
        let (lens, radii) = (axes.each_ref().map(|axis| axis.cut.end - axis.cut.first), [rank > 1, rank > 2, true]);
        let (radii, wraps) =
            (radii.map(|exists| radius * usize::from(exists)), axes[0].ends[0].condition == Condition::Periodic);
        Self { rank, lens, radii, cell_bytes: size_of::<T>(), wraps, is_whole: lens[0] == axes[0].len }
    }

    /// The most steps in a pass.
    pub fn most_steps(&self, cores: usize) -> usize {
        self.rounds(ROUNDS.most_steps, cores).map_or(self.deepest(), |_| ROUNDS.most_steps)
    }

    /// The slices that a step takes before the next has its turn.
    pub(super) fn batch(&self) -> usize {
        if self.rank == 2 { TILES.batch } else { 1 }
    }

    /// The slices in a ring that so many steps share.
    pub(super) fn ring_slices(&self, steps: usize) -> usize {
        if self.rank == 1 { 2 } else { steps * (2 * self.radii[0] + 1) + self.batch() }
    }

    /// The most steps in a sweep.
    fn deepest(&self) -> usize {
        TILES.widest_halo[self.rank - 1] / self.radii[2]
    }

    /// The steps in a pass that should be fastest.
    pub fn best_steps(&self, cores: usize) -> usize {
        let costs = (1..=self.deepest()).map(|steps| (steps, self.tiles(steps, cores).cost));
        let best = costs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1, |(steps, _)| steps);
        self.rounds(ROUNDS.most_steps, cores).map_or(best, |_| ROUNDS.most_steps)
    }

    /// `None` unless the field fits the cores' caches, and the pass is worth more than one round.
    pub(super) fn rounds(&self, steps: usize, cores: usize) -> Option<Rounds> {
        let (lens, radius) = (self.lens.map(|len| len.max(1)), self.radii[0]);
        let (slice, cells) = (lens[1] * lens[2], lens.iter().product::<usize>());
        let most_workers = (cells / ROUNDS.cells_for_one_core).isqrt().clamp(1, cores.min(lens[0]));
        let fitting = TILES.ring_bytes / ((2 * radius + 1) * slice * self.cell_bytes).max(1);
        let is_in_cache = cells * self.cell_bytes <= most_workers * ROUNDS.bytes_per_core;
        if !(self.is_whole && self.rank > 1 && is_in_cache && lens[2] <= TILES.widest_strip && fitting > 1) {
            return None;
        }
        let workers = (cells.saturating_mul(steps) / TILES.fewest_cells_per_core).clamp(1, most_workers);
        // With each further step the halo costs `radius` more slices, and a round's own costs are spread thinner.
        let depth = ((ROUNDS.cost + cells / workers / ROUNDS.cells_per_cost) / (radius * slice))
            .isqrt()
            .clamp(1, self.deepest().min(fitting));
        let tiles = Tiles { lens, counts: [workers, 1, 1], workers, cost: 0.0 };
        let is_worth_it = steps > self.deepest().min(ROUNDS.fewest * depth);
        is_worth_it.then(|| Rounds { tiles, depth, reach: (depth * radius).div_ceil(lens[0] / workers) })
    }

    pub(super) fn tiles(&self, steps: usize, cores: usize) -> Tiles {
        let (lens, halos) = (self.lens.map(|len| len.max(1)), self.radii.map(|radius| (steps - 1) * radius));
        let strip_bytes = if steps == 1 { usize::MAX } else { TILES.strip_bytes[self.rank - 1] };
        let strips = lens[2].div_ceil((strip_bytes / self.cell_bytes).min(TILES.widest_strip));
        let ring_bytes_per_row = steps * (2 * self.radii[0] + 1) * (lens[2] / strips + 2 * halos[2]) * self.cell_bytes;
        let band = (TILES.ring_bytes / ring_bytes_per_row).saturating_sub(2 * halos[1]).max(2 * halos[1]).max(1);
        let (bands, cells) = (lens[1].div_ceil(band), lens.iter().product::<usize>());
        let workers = (cells.saturating_mul(steps) / TILES.fewest_cells_per_core).clamp(1, cores);
        let is_in_cache = cells * self.cell_bytes <= workers * TILES.ring_bytes;

        let with_turns = |turns: usize| {
            let counts = [(turns * workers).div_ceil(bands * strips).min(lens[0]), bands, strips];
            // The halo shrinks from step to step, so on average it is half as wide.
            let sides: [f64; 3] = array::from_fn(|axis| {
                let has_halo = counts[axis] > 1 || axis == 0 && self.wraps;
                (lens[axis].div_ceil(counts[axis]) + halos[axis] * usize::from(has_halo)) as f64
            });
            let traffic = if is_in_cache { TILES.cache_cost } else { TILES.memory_cost } / steps as f64;
            let line = sides[2] * (1.0 + traffic) + TILES.line_cost / self.cell_bytes as f64;
            let waves = counts.iter().product::<usize>().div_ceil(workers) as f64;
            let waiting = if workers > 1 { TILES.waiting } else { 0.0 };
            let cost = (waves + waiting) * sides[0] * sides[1] * line + TILES.pass_cost / steps as f64;
            Tiles { lens, counts, workers, cost }
        };
        (2..=TILES.most_turns).map(with_turns).fold(with_turns(1), |a, b| if b.cost < a.cost { b } else { a })
    }
}

impl Tiles {
    pub fn count(&self) -> usize {
        self.counts.iter().product()
    }

    /// What a tile writes, counted from the pass's first cell.
    pub fn cells(&self, tile: usize) -> [Range<usize>; 3] {
        let [_, bands, strips] = self.counts;
        let nths = [tile / (bands * strips), tile / strips % bands, tile % strips];
        array::from_fn(|axis| even_part(self.lens[axis], self.counts[axis], nths[axis]))
    }
}
