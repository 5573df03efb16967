//! The numbers of the CPU device's plain loops. They suit a core with 32 kB of first-level cache and 512 kB of second.

/// The patterns' loops.
pub struct Loops {
    /// A core is called in to a scan or a selection for each so many tiles.
    pub fewest_tiles_per_core: usize,
    /// How many of the GPU's blocks a core reduces at a time.
    pub blocks_side_by_side: usize,
    /// A reduction of one array asks the cache for so many packets at a time.
    pub lanes_per_prefetch: usize,
    /// They lie so many packets ahead.
    pub lanes_ahead: usize,
    /// The columns that a core reduces side by side.
    pub fewest_columns: usize,
    /// See above.
    pub most_columns: usize,
    /// The most cells in one turn of a stencil's loop.
    pub longest_line: usize,
}

/// Every pattern's.
pub const LOOPS: Loops = Loops {
    // About as long as it takes to wake one.
    fewest_tiles_per_core: 4,
    // After each jump in memory, the processor's prefetching has to start again.
    blocks_side_by_side: 16,
    // Without this, memory idles while the packets are unpicked. A longer burst holds up the loads.
    lanes_per_prefetch: 16,
    // About as far as memory's latency.
    lanes_ahead: 128,
    // Fewer would leave most of each cache line unused.
    fewest_columns: 64,
    // Their totals stay in the first cache.
    most_columns: 1024,
    longest_line: TILES.widest_strip + 2 * TILES.widest_halo[0],
};

/// The tiles of a stencil's pass. Arrays are by the field's dimensions. A cost is in cells that are in the cache.
pub struct Tiles {
    /// The most steps in a pass, times the radius.
    pub widest_halo: [usize; 3],
    /// A tile's width, where steps are fused.
    pub strip_bytes: [usize; 3],
    /// The most cells in that, or in the tile of a single step.
    pub widest_strip: usize,
    /// In 2D, the rows that a step takes before the next has its turn.
    pub batch: usize,
    /// What the rings of a tile should take together.
    pub ring_bytes: usize,
    /// A core is called in for each so many cells, times the steps.
    pub fewest_cells_per_core: usize,
    /// The most tiles for each core, unless the cache asks for more.
    pub most_turns: usize,
    /// The part of a tile for which a core waits for the others at the end.
    pub waiting: f64,
    /// To read and write a cell of a field that fits the cores' caches.
    pub cache_cost: f64,
    /// The same for a larger field.
    pub memory_cost: f64,
    /// To start a line, in bytes of cells.
    pub line_cost: f64,
    /// To start a pass and end it.
    pub pass_cost: f64,
}

/// Every stencil's.
pub const TILES: Tiles = Tiles {
    // Deeper passes save too little traffic to pay for their halos.
    widest_halo: [64, 32, 8],
    // A line reads and writes within the first cache. In 3D a narrower strip leaves room for more rows.
    strip_bytes: [8 << 10, 4 << 10, 2 << 10],
    // A uniform field takes this many cells.
    widest_strip: 4096,
    // A step then fetches its earlier rows from the second cache once for so many.
    batch: 8,
    // Most of the second cache.
    ring_bytes: 384 << 10,
    // About ten microseconds.
    fewest_cells_per_core: 32 << 10,
    most_turns: 8,
    // These five are rough. They only have to tell a deep pass from a shallow one.
    waiting: 0.1,
    cache_cost: 1.0,
    memory_cost: 5.0,
    line_cost: 400.0,
    pass_cost: 30_000.0,
};

/// The rounds of a pass over a small field. A cost is as for [`Tiles`].
pub struct Rounds {
    /// The most of the field that a core keeps.
    pub bytes_per_core: usize,
    /// `n` cores are called in for `n²` times this many cells.
    pub cells_for_one_core: usize,
    /// To start a round and end it.
    pub cost: usize,
    /// So many of a core's own cells add one to that, on their way through its second cache.
    pub cells_per_cost: usize,
    /// A pass with no more steps than so many rounds is one sweep.
    pub fewest: usize,
    /// The most steps in a pass.
    pub most_steps: usize,
}

/// Every stencil's.
pub const ROUNDS: Rounds = Rounds {
    // Beyond this a sweep takes far longer than the cores need to meet.
    bytes_per_core: 512 << 10,
    // Each further core adds two halos, whose trips between caches take longer than their arithmetic.
    cells_for_one_core: 1 << 10,
    // These two are rough.
    cost: 48 << 10,
    cells_per_cost: 8,
    fewest: 2,
    // The start of a pass no longer shows.
    most_steps: 1024,
};

/// A histogram's loops.
pub struct Counting {
    /// The values that a core takes at a time.
    pub values_per_task: usize,
    /// A core has counts of its own, so one is called in for each so many values in a bin.
    pub fewest_values_per_bin: usize,
}

/// Every histogram's. A task takes some tens of microseconds, and the cores' counts take less memory than the values.
pub const COUNTING: Counting = Counting { values_per_task: 32 << 10, fewest_values_per_bin: 4 };

/// A sort's loops.
pub struct Radix {
    /// The keys and values in a bucket. Up to twice as many are sorted without being dealt.
    pub bucket_bytes: usize,
    /// With more keys than so many buckets hold, buckets are larger and are dealt again.
    pub most_buckets: usize,
    /// The bits by which integers are dealt, and floats.
    pub prefix_bits: [u32; 2],
    /// The widest digit in a bucket.
    pub most_digit_bits: u32,
    /// A bucket's two digits have this many more bits than would number its keys.
    pub spare_bits: u32,
    /// So many keys are sorted by insertion.
    pub most_by_insertion: usize,
}

/// Every sort's.
pub const RADIX: Radix = Radix {
    // With its spare room, a bucket fits the second cache.
    bucket_bytes: 128 << 10,
    // Each is a stream of writes.
    most_buckets: 1024,
    // Floats crowd into a few exponents.
    prefix_bits: [12, 16],
    // Its counts fit the first cache.
    most_digit_bits: 11,
    // Then under one key in a hundred ties.
    spare_bits: 7,
    // It then takes about as long as counting would.
    most_by_insertion: 32,
};

/// A matrix product's loops.
pub struct Product {
    /// A tile's width.
    pub tile_row_bytes: usize,
    /// Its greatest height.
    pub most_rows: usize,
    /// How much of k a turn takes.
    pub k_step: usize,
    /// Tiles are made lower until each core has this many.
    pub tiles_per_core: usize,
    /// A core is called in for each so many multiply-adds.
    pub fewest_terms_per_core: usize,
}

/// Every product's.
pub const PRODUCT: Product = Product {
    // With `k_step`, a block of B is half of the second cache.
    tile_row_bytes: 1024,
    // Packing B is then a fiftieth of the work.
    most_rows: 512,
    // A strip of A is under half of the first cache.
    k_step: 256,
    // Cores differ in speed.
    tiles_per_core: 2,
    // Some tens of microseconds.
    fewest_terms_per_core: 1 << 19,
};
