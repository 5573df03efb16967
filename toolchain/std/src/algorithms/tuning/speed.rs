//! The numbers that only affect speed.

use crate::global::packet_len;

/// The launch of a map: a grid that covers the data, with one packet for each thread.
pub struct Map {
    /// The threads in a block.
    pub threads: u32,
    /// The same, where a thread takes one element.
    pub threads_singly: usize,
    /// The columns of such a block's tile, in an array that is wider than the whole block.
    pub tile_width: usize,
}

/// Every map's.
pub const MAP: Map = Map {
    // Few enough blocks to start cheaply, while several still share each multiprocessor.
    threads: 512,
    // Such threads may take unequal times, and a block holds its place until the last has ended.
    threads_singly: 256,
    // A warp reads whole cache lines, and the rest of the block makes the tile tall.
    tile_width: 32,
};

/// How many packets of `bytes`, in all its arrays together, a thread loads before it uses any. More would spill.
pub const fn packets_loaded_together(bytes: usize) -> usize {
    match bytes {
        ..=48 => 4,
        49..=96 => 2,
        _ => 1,
    }
}

/// The launch of `fill`.
pub struct Fill {
    /// The threads in a block.
    pub threads: u32,
    /// The packets that a thread writes in each tile.
    pub packets_per_thread: usize,
}

/// `fill`'s.
pub const FILL: Fill = Fill {
    // Several blocks share a multiprocessor, so some store while others build their packets.
    threads: 256,
    // A thread first builds its packet from single bytes, which this many stores of it pay for.
    packets_per_thread: 16,
};

/// The blocks of a reduction that must fit a multiprocessor together. Without any such bound, ptxas
/// saves registers by waiting for one load before it starts the next.
pub struct ReductionBlocks {
    /// For a sum, an extreme or a norm.
    pub light: u32,
    /// For `stats`, the exact sum and a user's reduction.
    pub heavy: u32,
}

/// Every reduction's.
pub const REDUCTION_BLOCKS: ReductionBlocks = ReductionBlocks {
    // These fit 64 registers.
    light: 2,
    // These may need up to 128.
    heavy: 1,
};

/// The kernel that takes one step of a stencil.
pub struct SingleStep {
    /// The threads in a block.
    pub threads: u32,
    /// The largest block that it is compiled for.
    pub max_threads: u32,
    /// The slices that a thread writes.
    pub slices: usize,
}

/// Every stencil's.
pub const SINGLE_STEP: SingleStep = SingleStep {
    // Its threads never meet, so small blocks cost nothing, and fill a multiprocessor evenly.
    threads: 128,
    // The most that leaves a thread all its 255 registers.
    max_threads: 256,
    // A thread reads two more than it writes, so fewer would waste loads.
    slices: 4,
};

/// The sizes that a stencil's fused kernel is compiled with.
#[derive(Clone, Copy, Debug)]
pub struct Fused {
    /// A thread's columns.
    pub width: usize,
    /// A thread's rows.
    pub rows: usize,
    /// The warps in a block, stacked along the rows.
    pub warps: usize,
    /// The most steps in a pass. Each is the most that leaves the built-in rules with no spills.
    pub depth: usize,
    /// The turns in a round of a sweep's loop, away from the field's edges.
    pub plain_round: usize,
    /// The same at an edge.
    pub careful_round: usize,
    /// The slices that are read before they are needed, to hide the wait. At most `plain_round`.
    pub slices_ahead: usize,
}

impl Fused {
    /// The largest `slices_ahead`.
    pub const MOST_AHEAD: usize = 3;

    /// For cells of `bytes` in a field of `rank` dimensions, and a rule that may read `corners`.
    pub const fn of(rank: usize, bytes: usize, corners: bool) -> Self {
        let packet = packet_len(&[bytes]);
        // A warp holds a stretch of the line, and loses a cell at each end for each step.
        let line =
            Self { width: 4 * packet, rows: 1, warps: 1, depth: 32, plain_round: 1, careful_round: 1, slices_ahead: 1 };
        // Three turns bring a level's slices back to the registers that they started in.
        let plate = Self { width: 4, depth: 8, plain_round: 3, ..line };
        // Only narrow cells leave the registers to unroll the edge tests too, and to read further ahead.
        let narrow_plate = Self { depth: 12, careful_round: 3, slices_ahead: Self::MOST_AHEAD, ..plate };
        match (rank, bytes) {
            (1, ..=8) => line,
            (1, _) => Self { depth: 16, ..line },
            // With corners, a level keeps the cells beside its slices too.
            (2, ..=4) if corners => Self { depth: 8, ..narrow_plate },
            (2, ..=4) => narrow_plate,
            (2, ..=8) if corners => Self { depth: 4, ..plate },
            (2, ..=8) => plate,
            (2, _) => Self { width: 2, depth: 4, ..plate },
            // A tile has a halo on four sides, so it must be tall as well as wide: 32 rows.
            _ => Self { width: packet, rows: 4, warps: 8, depth: 3, ..line },
        }
    }

    /// Whether a sweep asks the cache for later slices. That gains 5% or more in 3D, but loses up to 3% in the
    /// insulated kernel, which has no register to spare.
    pub const fn prefetches(rank: usize, is_insulated: bool) -> bool {
        !(rank == 3 && is_insulated)
    }

    /// Whether a sweep tests for whole packets once for all a thread's rows. With a branch for each row, LLVM puts each
    /// row's arithmetic between its stores, which loses 2% in 3D with narrow cells, but gains 10% with wide ones.
    pub const fn branches_once(bytes: usize) -> bool {
        bytes <= 4
    }

    /// The depth of the built-in weighted sum of 5 points. In f64 its weights take the registers of one level.
    pub const fn five_point_depth(bytes: usize) -> usize {
        Self::of(2, bytes, false).depth - if bytes == 8 { 1 } else { 0 }
    }
}

/// How the host cuts a fused pass into blocks.
pub struct Sweep {
    /// The most waves of blocks that it considers.
    pub most_waves: usize,
    /// How many blocks share each chunk of a strip at a 2D field's side.
    pub side_pieces: usize,
    /// How many slices ahead a thread asks the cache for.
    pub prefetch_slices: usize,
    /// What stands for a GPU's count of resident blocks.
    pub blocks_at_once_on_the_cpu: usize,
}

/// Every stencil's.
pub const SWEEP: Sweep = Sweep {
    // More waves balance the multiprocessors better, but each chunk recomputes a halo.
    most_waves: 8,
    // Such a strip takes up to four times as long as one inside, and each piece has a halo.
    side_pieces: 5,
    // Enough to cover the latency of memory. Further ahead, slices leave the cache before they are read.
    prefetch_slices: 3,
    // The CPU device fuses only when told to, as in tests, which should meet the same chunks on any machine.
    blocks_at_once_on_the_cpu: 8,
};

/// When a solver fuses steps and pads rows.
pub struct Field {
    /// With fewer slices than this, a field is thin, and takes single steps.
    pub thin_slices: usize,
    /// The same for the rows of a 3D field.
    pub thin_rows: usize,
    /// The same for the columns.
    pub thin_cols: usize,
    /// With fewer cells than this, even a thin field is fused.
    pub small_cells: usize,
    /// Rows are padded to a whole packet if that adds at most one cell in this many.
    pub fewest_cells_per_padding: usize,
}

/// Every solver's.
pub const FIELD: Field = Field {
    // A thin field would leave most of a fused tile empty.
    thin_slices: 4,
    thin_rows: 4,
    thin_cols: 16,
    // The cost is then all in launching, and fusing saves launches whatever the shape.
    small_cells: 1 << 16,
    // Aligned rows move in whole packets, which is worth up to 2% more memory.
    fewest_cells_per_padding: 64,
};

/// The kernel of a 1D filter.
pub struct Filter {
    /// The threads in a block, each of which writes four cells.
    pub threads: usize,
}

/// A tile of 1,024 cells is eight times the widest filter's halo.
pub const FILTER: Filter = Filter { threads: 256 };

/// A thread's share of a matrix product, in blocks of 4 × 4 elements.
#[derive(Clone, Copy)]
pub struct MatmulTile {
    /// Its blocks down the rows.
    pub down: usize,
    /// Its blocks across the columns.
    pub across: usize,
    /// How much of k goes through shared memory at a time.
    pub k_step: usize,
    /// The blocks of threads that must fit a multiprocessor together.
    pub min_blocks: u32,
}

impl MatmulTile {
    /// For products with too few large tiles to fill the GPU. The longer step makes up for less work between barriers.
    pub const SMALL: Self = Self { down: 1, across: 1, k_step: 16, min_blocks: 2 };

    /// The sums fill half of a thread's registers.
    pub const fn large<T>() -> Self {
        Self { down: 2, across: 16 / size_of::<T>(), k_step: 8, min_blocks: 1 }
    }
}

/// When a matrix product takes the large tiles, which are faster unless they are few or mostly empty.
pub struct Matmul {
    /// With more multiprocessors than this for each large tile, it takes small ones.
    pub most_multiprocessors_per_large_tile: usize,
    /// The multiprocessors that it counts on the CPU device.
    pub multiprocessors_on_the_cpu: usize,
    /// If fewer small tiles than this would do for each large one, it takes small ones.
    pub fewest_small_tiles_per_large_one: usize,
}

/// Every product's.
pub const MATMUL: Matmul = Matmul {
    // Half the GPU would be idle.
    most_multiprocessors_per_large_tile: 2,
    // So that small tests reach the large tiles, and the same ones on any machine.
    multiprocessors_on_the_cpu: 2,
    // A large tile has room for four or eight.
    fewest_small_tiles_per_large_one: 3,
};

/// The f64s in which a thread keeps an exact sum of terms of `bytes`, before it must use the block's long
/// accumulator. One has room for a thread's sum of typical f32s, and two for a sum of f64s.
pub const fn exact_sum_levels(bytes: usize) -> usize {
    bytes / 4
}

/// What the host keeps track of.
pub struct Host {
    /// Beyond what is in use, a GPU's pool keeps one part in this many of its memory.
    pub spare_memory_share: usize,
    /// Beyond this many reads or writes of a buffer by one stream, the oldest count as one.
    pub uses_kept_apart: usize,
    /// How often MPI's ranks check on each other during a long call to `step`.
    pub passes_per_mpi_check: usize,
}

/// Every device's.
pub const HOST: Host = Host {
    // That spares scratch arrays the driver's slow path, and leaves the rest to other processes.
    spare_memory_share: 8,
    // Every operation goes through the list, so it must stay short.
    uses_kept_apart: 8,
    // A check makes all ranks wait for the slowest.
    passes_per_mpi_check: 64,
};
