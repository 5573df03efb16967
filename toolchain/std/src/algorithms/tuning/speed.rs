//! The numbers that only affect speed.

use crate::global::packet_len;
use crate::warp::WARP_SIZE;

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
    /// For a sum, an exact one too, an extreme, a norm or `stats`.
    pub light: u32,
    /// For the others, and for a user's reduction.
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
    /// The threads side by side along the columns.
    pub lanes: usize,
    /// The warps in the largest block. In 2D each is a stage, and in 3D they are stacked along the rows.
    pub most_warps: usize,
    /// The steps that a warp takes. Each is the most that leaves the built-in rules with no spills.
    pub levels: usize,
    /// In 2D, the most levels of a single stage with patches of up to four columns.
    pub most_alone: usize,
}

impl Fused {
    /// The turns in a round of a sweep. Three bring a level's slices back to the registers that they started in.
    pub const ROUND: usize = 3;

    /// For cells of `bytes` in a field of `rank` dimensions, and a rule that may read `corners`.
    pub const fn of(rank: usize, bytes: usize, corners: bool) -> Self {
        let (packet, lanes) = (packet_len(&[bytes]), WARP_SIZE as usize);
        // A warp holds a stretch of the line, and loses a cell at each end for each step.
        let line = Self { width: 4 * packet, rows: 1, lanes, most_warps: 1, levels: 32, most_alone: 0 };
        let plate = Self { width: 4, most_warps: 2, levels: 8, most_alone: 8, ..line };
        // A tile has a halo on four sides, so it must be tall as well as wide.
        let volume = Self { width: packet, rows: 4, most_warps: 12, levels: 4, ..line };
        match (rank, bytes) {
            (1, ..=8) => line,
            (1, _) => Self { levels: 16, ..line },
            // With corners, a level keeps the cells beside its slices too.
            (2, ..=4) if corners => plate,
            // A wider strip has less halo, and fewer shuffles.
            (2, ..=4) => Self { width: 8, most_alone: 12, ..plate },
            (2, ..=8) if corners => Self { levels: 4, most_alone: 4, ..plate },
            (2, ..=8) => plate,
            (2, _) => Self { width: 2, levels: 4, most_alone: 4, ..plate },
            (_, ..=4) => Self { lanes: lanes / 2, ..volume },
            _ => volume,
        }
    }

    /// The most steps in a pass.
    pub const fn depth(&self) -> usize {
        self.levels * if self.is_staged() { self.most_warps } else { 1 }
    }

    /// Whether a block can have a second stage.
    pub const fn is_staged(&self) -> bool {
        self.rows == 1 && self.most_warps > 1
    }

    /// The same with at most so many `steps`. A rule's author may ask for few to save registers, so a patch is then
    /// narrow.
    pub const fn within(self, steps: Option<usize>) -> Self {
        match steps {
            Some(levels @ 1..) if levels <= self.most_alone => {
                Self { levels, most_warps: 1, width: if self.width > 4 { 4 } else { self.width }, ..self }
            }
            Some(steps @ 1..) if steps < self.depth() => Self { levels: steps * self.levels / self.depth(), ..self },
            _ => self,
        }
    }

    /// Whether a sweep whose threads have so many `rows` asks the cache for later slices. In 3D that gains nothing.
    pub const fn prefetches(rows: usize) -> bool {
        rows == 1
    }
}

/// How the host cuts a fused pass into blocks.
pub struct Sweep {
    /// The most waves of blocks that it considers.
    pub most_waves: usize,
    /// How many blocks share each chunk of a 2D strip whose packets cross a side.
    pub side_pieces: u32,
    /// In 2D, by how many slices for each step of the pass the chunks at the field's first and last slices are shorter.
    pub shortening: [usize; 2],
    /// With cells up to this size, a resident tile takes the passes that would leave levels unused.
    pub most_bytes_for_a_stand_in: usize,
    /// In 3D, the fewest warps that it considers.
    pub fewest_warps: usize,
    /// What a turn costs there, beyond one for each warp.
    pub turn_cost: usize,
    /// How many slices ahead a thread asks the cache for.
    pub prefetch_slices: usize,
    /// What stands for a GPU's count of resident blocks.
    pub blocks_at_once_on_the_cpu: usize,
}

/// Every stencil's.
pub const SWEEP: Sweep = Sweep {
    // More waves balance the multiprocessors better, but each chunk recomputes a halo.
    most_waves: 8,
    // Such a strip takes up to twice as long as one inside, and each piece has a halo.
    side_pieces: 3,
    // Their careful rounds take over twice as long. The first has no halo before it.
    shortening: [1, 2],
    // A tile of wider cells is mostly halo at such depths.
    most_bytes_for_a_stand_in: 4,
    // Which height wastes the least depends on the field. Two warps for each scheduler just hide the waits.
    fewest_warps: 8,
    turn_cost: 2,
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
    /// About the TFLOP/s that it reaches.
    pub speed: usize,
}

impl MatmulTile {
    /// For products with too few large tiles to fill the GPU. The longer step makes up for less work between barriers.
    pub const fn small<T>() -> Self {
        Self { down: 1, across: 1, k_step: 16, min_blocks: 2, speed: 112 / size_of::<T>() }
    }

    /// The sums fill half of a thread's registers.
    pub const fn large<T>() -> Self {
        Self { down: 2, across: 16 / size_of::<T>(), k_step: 8, min_blocks: 1, speed: 184 / size_of::<T>() }
    }
}

/// What all kernels of the matrix product share. Hopper's have their tiles beside them, in `sm_90.rs`.
pub struct Matmul {
    /// The steps whose operands are in shared memory or on their way, where they are copied asynchronously.
    pub stages: usize,
    /// The rows of tiles in a band.
    pub band_tiles: u32,
    /// The multiprocessors that are counted on the CPU device.
    pub multiprocessors_on_the_cpu: usize,
}

/// Every product's.
pub const MATMUL: Matmul = Matmul {
    // A step lasts about as long as a copy takes to arrive. A fourth gains nothing.
    stages: 3,
    // The tiles at work together then make about a square, which reads the least.
    band_tiles: 8,
    // So that small tests reach the large tiles, and the same ones on any machine.
    multiprocessors_on_the_cpu: 2,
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
