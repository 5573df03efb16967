//! The numbers that only affect the speed of scans, selections, sorts, histograms and reductions of parts.

use super::SCAN;

/// How many loads of `bytes` each fit `bytes_in_flight`: a power of two, up to 16.
pub const fn loads_within(bytes_in_flight: usize, bytes: usize) -> usize {
    match bytes_in_flight.checked_div(bytes) {
        None | Some(16..) => 16,
        Some(0) => 1,
        Some(loads) => 1 << loads.ilog2(),
    }
}

/// The chain of a scan's or a selection's tiles.
pub struct Chain {
    /// A tile's status has a multiple of this many 64-bit words.
    pub least_status_words: usize,
    /// Statuses of up to this many words in all use a stream's own memory, and need no launch to clear them.
    pub words_kept: usize,
    /// A tile has the cache fetch the one that is this many later.
    pub tiles_ahead: usize,
    /// The blocks that must fit a multiprocessor together.
    pub min_blocks: u32,
    /// What a thread of a scan loads before it uses any.
    pub bytes_in_flight: usize,
}

/// Every chain's.
pub const CHAIN: Chain = Chain {
    // Statuses that share a 32-byte sector of the cache hold each other up.
    least_status_words: 4,
    // Enough for 2^24 f32. Beyond that, a second launch is lost in the rest.
    words_kept: 8192,
    // About 4 MB. A tile that waits for memory holds up all that follow it.
    tiles_ahead: 128,
    // Shared memory allows six on an H100. This leaves a user's function 128 registers.
    min_blocks: 4,
    // All its share of one array.
    bytes_in_flight: 256,
};

/// The statuses that each lane reads as a tile looks back, for values of `bytes`. A tile cannot finish before one of
/// those tiles has, so more is faster, while the registers last.
pub const fn statuses_per_lane(bytes: usize) -> usize {
    match bytes {
        ..=8 => 4,
        9..=32 => 2,
        _ => 1,
    }
}

/// The elements in a tile of a selection whose values have `bytes`: a scan's, but at least four for each thread.
pub const fn selection_tile(bytes: usize) -> usize {
    SCAN.threads as usize * if SCAN.run(bytes) < 4 { 4 } else { SCAN.run(bytes) }
}

/// The launch of a reduction over segments or along an axis.
pub struct PartBlocks {
    /// The threads in a block.
    pub threads: u32,
    /// The blocks of a sum that must fit a multiprocessor together.
    pub sum: u32,
    /// The same for an extreme.
    pub extreme: u32,
    /// The same for 16-bit floats, and for a user's reduction.
    pub heavy: u32,
    /// What a thread that goes down one column loads before it uses any, with 4 bytes for each index.
    pub column_bytes_in_flight: usize,
    /// The same for one that joins chunks.
    pub chunk_bytes_in_flight: usize,
}

/// Every such reduction's.
pub const PART_BLOCKS: PartBlocks = PartBlocks {
    // Warps never meet and take unequal times, and a block holds its place until the last has ended.
    threads: 128,
    // 64 registers.
    sum: 8,
    // 80 registers, for which `PARTS.strands` is chosen.
    extreme: 6,
    // 128 registers.
    heavy: 4,
    // With the addresses, more would spill.
    column_bytes_in_flight: 96,
    // Their addresses are constant offsets, and one warp may have thousands to read.
    chunk_bytes_in_flight: 128,
};

/// A thread takes a packet's worth of columns, unless their accumulators would crowd out its loads.
pub const fn columns_per_thread(packet_len: usize, accumulator_bytes: usize) -> usize {
    if packet_len * accumulator_bytes <= 64 { packet_len } else { 1 }
}

/// The launches of a sort.
pub struct Sort {
    /// The bytes of keys in a tile, where a key has at least four.
    pub tile_bytes: usize,
    /// The blocks that must fit a multiprocessor together.
    pub min_blocks: u32,
    /// The blocks for each multiprocessor that count the digits.
    pub counting_blocks: u32,
    /// The statuses that a thread reads at a time as it looks back.
    pub statuses_in_flight: usize,
    /// Statuses may take this many bytes, or one part in `status_share` of the data if that is more.
    pub status_bytes: usize,
    /// See above.
    pub status_share: usize,
}

/// Every sort's.
pub const SORT: Sort = Sort {
    // The keys of one digit then leave a tile in runs of more than a cache line.
    tile_bytes: 48 << 10,
    // What shared memory allows on an H100, which leaves a thread 80 registers.
    min_blocks: 3,
    // Enough to keep memory busy. Each ends with an atomic add for every digit.
    counting_blocks: 4,
    // In a short sort all tiles run at once, and each looks a long way back.
    statuses_in_flight: 4,
    // Going without would split a short sort into more launches.
    status_bytes: 1 << 20,
    // With the counts, under 2%.
    status_share: 64,
};

/// The launch of a histogram.
pub struct Histogram {
    /// The threads in a block.
    pub threads: u32,
    /// With bins for more blocks' shared memory than this, it adds in global memory.
    pub most_windows: usize,
}

/// Every histogram's.
pub const HISTOGRAM: Histogram = Histogram {
    // With many bins a multiprocessor has room for one block, which must keep memory busy alone.
    threads: 1024,
    // Each window reads all the data, and an atomic add in global memory costs about as much as this many reads.
    most_windows: 6,
};
