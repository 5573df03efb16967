//! The numbers of the general stencil kernels. They change no result.

use crate::algorithms::stencil::general::{Demand, MOST_COLUMNS, Reach};
use crate::global::packet_len;
use crate::warp::WARP_SIZE;

/// The kernel that takes one step of any rule.
pub struct Walk {
    /// The threads in a block.
    pub threads: u32,
    /// The largest block that it is compiled for.
    pub max_threads: u32,
    /// In 3D, the packets along a row that neighbouring threads cover.
    pub band_packets: usize,
    /// The rows that they cover.
    pub band_rows: usize,
    /// How many slices ahead a thread asks the cache for.
    pub prefetch_slices: usize,
    /// The most slices that a thread walks through, in 2D and in 3D.
    pub most_slices: [usize; 2],
    /// The slices that a thread walks through on the CPU device.
    pub slices_on_the_cpu: usize,
}

/// Every rule's.
pub const WALK: Walk = Walk {
    // One band. Small blocks fill a multiprocessor evenly.
    threads: 128,
    // The most that leaves a thread all its 255 registers.
    max_threads: 256,
    // A warp reads one run of memory.
    band_packets: 32,
    band_rows: 4,
    // A turn lasts as long as memory's latency. Further ahead, slices crowd each other out of the cache.
    prefetch_slices: 1,
    // In longer walks, blocks drift apart and stop sharing the cache. In 3D a walk takes longer to start.
    most_slices: [8, 24],
    // Threads run one after another, and the next should find these slices in the cache.
    slices_on_the_cpu: 8,
};

impl Walk {
    /// With no more registers than this for its cells, a thread fits 128, and twice as many hide memory's latency.
    const REGISTERS_FOR_TWO_BLOCKS: usize = 84;

    /// How many of the largest blocks must fit a multiprocessor together.
    pub const fn min_blocks(demand: &Demand) -> u32 {
        const fn registers(Reach { rank, radius, corners, bytes }: Reach, width: usize) -> usize {
            let across = rank.saturating_sub(1);
            let cells = match corners {
                true => (2 * radius + 1).pow(across as u32) * (width + 2 * radius),
                false => (1 + 2 * radius * across) * width + 2 * radius,
            };
            cells * bytes.div_ceil(4)
        }
        let (state, width, mut fields) = (demand.state, packet_len(&[demand.state.bytes]), demand.fields);
        let mut all = registers(state, width) + demand.has_previous as usize * width * state.bytes.div_ceil(4);
        while let [field, rest @ ..] = fields {
            (all, fields) = (all + registers(*field, width), rest);
        }
        if all <= Self::REGISTERS_FOR_TWO_BLOCKS { 2 } else { 1 }
    }
}

/// When a plain rule with unlike sides takes the pipeline, and then resident tiles along the sides.
pub struct Frame {
    /// The fewest cells along each side of the plate.
    pub least_side: usize,
    /// The same on the CPU device.
    pub least_side_on_the_cpu: usize,
}

/// Every plate's.
pub const FRAME: Frame = Frame {
    // On a smaller plate the frame costs more than the pipeline gains.
    least_side: 4096,
    // So that small tests reach it.
    least_side_on_the_cpu: 300,
};

/// When a plate has a tile for each multiprocessor at most, as deep as that allows.
pub struct SmallPlate {
    /// The steps times the radius that it takes to beat the other kernels.
    pub least_halo: usize,
    /// The same where the plate is too small for that many, or the tiles trade halos.
    pub least_halo_of_a_tiny_one: usize,
    /// To launch a pass and move a tile takes as long as a step of so many bytes of cells.
    pub pass_cost: usize,
    /// The same for tiles to trade halos.
    pub round_cost: usize,
    /// The fewest steps in a pass for which that is worth it, where the alternative is not one wave either.
    pub fewest_steps: usize,
    /// The most.
    pub most_steps: usize,
    /// How many times as long a step takes in the loop that has the tests for every condition.
    pub cost_of_any_sides: usize,
}

/// Every plate's.
pub const SMALL_PLATE: SmallPlate = SmallPlate {
    least_halo: 8,
    least_halo_of_a_tiny_one: 4,
    // About five microseconds.
    pass_cost: 640 << 10,
    round_cost: 450 << 10,
    // A large tile is slow to load and store.
    fewest_steps: 16,
    // Its start no longer shows, and it ends long before a display's watchdog would step in.
    most_steps: 1024,
    cost_of_any_sides: 2,
};

/// When a solver times its first passes, to choose how many steps to fuse.
pub struct Trials {
    /// With fewer cells than this, it does not.
    pub fewest_cells: usize,
    /// The passes that it times at each depth.
    pub passes: usize,
}

/// Every solver's.
pub const TRIALS: Trials = Trials {
    // A pass then takes little longer than its launch, so fusing wins.
    fewest_cells: 1 << 18,
    // The first may find the cache cold.
    passes: 2,
};

/// The sizes of a kernel that keeps a tile in registers.
#[derive(Clone, Copy, Debug)]
pub struct Resident {
    /// A thread's slices, rows and columns.
    pub patch: [usize; 3],
    /// The blocks that must fit a multiprocessor together.
    pub min_blocks: u32,
    /// Whether such a kernel is worth compiling.
    pub exists: bool,
    /// Its tiles can trade halos. Nearly every one is at a side, so the commonest conditions have loops of their own.
    pub is_for_small_plates: bool,
    /// It takes only sides that are held or periodic.
    pub only_holds: bool,
}

impl Resident {
    /// The registers that a patch may take, of a thread's 255. The second is for a rule that spills with the first.
    const REGISTERS: [usize; 2] = [182, 92];
    /// With no more than this, two blocks fit a multiprocessor, and one steps while the other waits.
    const REGISTERS_FOR_TWO_BLOCKS: usize = 80;
    /// The longest patches in 2D with which our own rules do not spill: as usual, with an earlier field, and of wide
    /// cells.
    const MOST_SLICES_IN_2D: [usize; 3] = [14, 12, 10];
    /// A plain rule's second patch in 2D, of narrow cells and of wide ones. Deep tiles of a 512² plate then fill the
    /// GPU once.
    const SLICES_ON_SMALL_PLATES: [usize; 2] = [8, 10];
    /// Its large patches: of narrow cells with held sides and no corners, of other narrow ones, and of wide ones. With
    /// more slices, our own rules would spill.
    const LARGE_PATCHES: [[usize; 3]; 3] = [[22, 1, 8], [20, 1, 8], [16, 1, 4]];
    /// The patches to choose from in 3D, as slices and rows. Each makes a tile that is nearly a cube.
    const PATCHES_IN_3D: [[usize; 2]; 5] = [[3, 6], [3, 5], [3, 4], [2, 4], [2, 3]];

    /// Whether a patch of so many slices is one of the large ones.
    pub const fn is_large(slices: usize) -> bool {
        slices > Self::MOST_SLICES_IN_2D[0]
    }

    /// The threads along each axis of a tile. A warp covers the rows and the columns.
    pub const fn spread(rank: usize) -> [usize; 3] {
        let lanes = WARP_SIZE as usize;
        match rank {
            1 => [1, 1, lanes],
            2 => [8, 1, lanes],
            _ => [8, 4, lanes / 4],
        }
    }

    /// The threads in a block.
    pub const fn threads(rank: usize) -> u32 {
        Self::spread(rank)[0] as u32 * WARP_SIZE
    }

    /// A rule's usual kernel (0), its smaller one (1), or one of its larger two.
    pub const fn of(demand: &Demand, choice: usize) -> Self {
        let first = Self::largest(demand, Self::REGISTERS[0]);
        if choice == 0 {
            return first;
        }
        if choice >= 2 {
            let (Reach { rank, bytes, corners, .. }, only_holds) = (demand.state, choice == 2);
            let nth = if bytes > 4 { 2 } else { (corners || !only_holds) as usize };
            let exists = rank == 2 && matches!(bytes, 4 | 8) && demand.suits_pipeline() && demand.fused_steps.is_none();
            let patch = if exists { Self::LARGE_PATCHES[nth] } else { [1; 3] };
            return Self { patch, min_blocks: 1, exists, is_for_small_plates: true, only_holds };
        }
        if let Reach { rank: 2, bytes: bytes @ ..=8, .. } = demand.state
            && demand.suits_pipeline()
        {
            let patch = [Self::SLICES_ON_SMALL_PLATES[(bytes > 4) as usize], 1, first.patch[2]];
            return Self { patch, min_blocks: 1, is_for_small_plates: true, ..first };
        }
        let mut registers = larger(Self::registers(demand, first.patch) / 2, Self::REGISTERS[1]);
        if demand.state.rank == 2 {
            // Half the registers may hold too few slices for a wide radius, and the tile would be nearly all halo.
            let (radius, [slices, rows, cols]) = (demand.state.radius, first.patch);
            let (worthwhile, shorter) = ((3 * radius).div_ceil(2), slices.saturating_sub(2));
            let fewest = if worthwhile < shorter { worthwhile } else { shorter };
            registers = larger(registers, Self::registers(demand, [fewest, rows, cols]));
        }
        let second = Self::largest(demand, registers);
        // Where the patch is the same, what helps is having all the registers.
        let differs = first.min_blocks > 1 || Self::cells(second.patch) < Self::cells(first.patch);
        Self { min_blocks: 1, exists: first.exists && second.exists && differs, ..second }
    }

    const fn largest(demand: &Demand, registers: usize) -> Self {
        let Reach { rank, radius, corners, bytes } = demand.state;
        let none = Self { patch: [1; 3], min_blocks: 1, exists: false, is_for_small_plates: false, only_holds: false };
        if matches!(demand.fused_steps, Some(..=1)) || demand.objection().is_some() {
            return none;
        }
        // A thread's neighbours hold all that it reaches, so no patch is thinner than the radius.
        let width = larger(packet_len(&[bytes]), larger(radius, 2).next_power_of_two());
        // The code at the sides needs more than the estimate for each line of wide cells, or of two fields.
        let is_wide = bytes > 4;
        let longest = Self::MOST_SLICES_IN_2D[if is_wide { 2 } else { demand.has_previous as usize }];
        let mut nth = if rank == 3 && is_wide { 1 + 2 * demand.has_previous as usize } else { 0 };
        loop {
            let patch = match rank {
                1 if MOST_COLUMNS >> nth >= width => [1, 1, MOST_COLUMNS >> nth],
                2 if longest - nth >= larger(radius, 3) => [longest - nth, 1, width],
                // With a larger radius, a tile would be nearly all halo.
                3 if demand.radius() == 1 && nth < Self::PATCHES_IN_3D.len() => {
                    [Self::PATCHES_IN_3D[nth][0], Self::PATCHES_IN_3D[nth][1], width]
                }
                _ => return none,
            };
            let needed = Self::registers(demand, patch);
            if needed <= registers {
                let is_light = rank == 2 && needed <= Self::REGISTERS_FOR_TWO_BLOCKS && !(is_wide && corners);
                let min_blocks = if is_light { 2 } else { 1 };
                return Self { patch, min_blocks, exists: true, ..none };
            }
            nth += 1;
        }
    }

    const fn cells([slices, rows, cols]: [usize; 3]) -> usize {
        slices * rows * cols
    }

    /// An estimate for a rule that keeps one number for each cell of a field, or for each face where it reads around.
    const fn registers(demand: &Demand, patch: [usize; 3]) -> usize {
        let ([slices, rows, cols], cells, state) = (patch, Self::cells(patch), demand.state);
        let own = if demand.has_previous { 2 * cells } else { cells };
        let sheet = if state.corners { (rows + 2 * (state.rank / 3)) * (cols + 2 * state.radius) } else { rows * cols };
        let around =
            if state.rank == 1 { 2 * state.radius } else { (2 * state.radius + state.corners as usize) * sheet };
        let faces = match state.rank {
            1 => cols + 1,
            2 => 2 * cells + slices + cols,
            _ => 3 * cells + slices * rows + rows * cols + cols * slices,
        };
        let (mut registers, mut fields) = ((own + around) * state.bytes.div_ceil(4), demand.fields);
        while let [field, rest @ ..] = fields {
            registers += field.bytes.div_ceil(4) * if field.radius == 0 { cells } else { faces };
            fields = rest;
        }
        registers
    }

    /// The cells along each axis of a tile.
    pub const fn extent(&self, rank: usize) -> [usize; 3] {
        let spread = Self::spread(rank);
        [self.patch[0] * spread[0], self.patch[1] * spread[1], self.patch[2] * spread[2]]
    }

    /// A tile's halo along each axis, for so many steps. Along the columns it is whole packets.
    pub const fn halo(&self, state: &Reach, steps: usize) -> [usize; 3] {
        let halo = steps * state.radius;
        [
            if state.rank > 1 { halo } else { 0 },
            if state.rank > 2 { halo } else { 0 },
            halo.next_multiple_of(self.patch[2]),
        ]
    }

    /// The shared memory through which a block's warps trade slices: both ends of each patch, twice.
    pub const fn shared_bytes(&self, state: &Reach) -> usize {
        let sheets = if state.rank == 1 { 0 } else { 4 * state.radius };
        sheets * self.patch[1] * self.patch[2] * state.bytes * Self::threads(state.rank) as usize
    }

    /// The share of a tile that is written after so many steps.
    pub fn useful(&self, state: &Reach, steps: usize) -> f64 {
        let spans = core::iter::zip(self.extent(state.rank), self.halo(state, steps));
        spans.map(|(extent, halo)| extent.saturating_sub(2 * halo) as f64 / extent as f64).product()
    }

    /// The most steps in a pass. With less than a quarter of a tile written, a shallower pass is always faster.
    pub fn most_steps(&self, demand: &Demand) -> usize {
        let depths = 1..=demand.fused_steps.unwrap_or(usize::MAX);
        depths.take_while(|&steps| self.useful(&demand.state, steps) >= 0.25).last().unwrap_or(1)
    }

    /// How fast passes of so many steps should be, on no scale. Moving a tile costs about 8 steps of radius 1.
    pub fn merit(&self, state: &Reach, steps: usize) -> f64 {
        steps as f64 * self.useful(state, steps) / (8.0 / state.radius as f64 + steps as f64)
    }

    /// Whether fusing should beat single steps, where there is no timing to go by.
    pub fn surely_pays(&self, state: &Reach) -> bool {
        self.useful(state, 2) >= 0.5
    }
}

const fn larger(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
