//! NEVER CHANGE THESE. They fix the order in which a reduction or a scan adds, and so the promised bits of its
//! result, which is why they are the same on every device. So does the length of a packet, which
//! [`packet_len`](crate::global::packet_len) gives.

/// How a reduction shares out its elements.
pub struct Reduction {
    /// The threads in a block.
    pub threads: u32,
    /// Beyond this many blocks, each takes more elements.
    pub most_blocks: usize,
    /// The packets that a thread takes at a time.
    pub packets_in_flight: usize,
    /// Room for one accumulator from each block. In a larger launch, the further blocks do nothing.
    pub bytes_for_partials: usize,
}

/// Every reduction's.
pub const REDUCTION: Reduction = Reduction {
    // A block this large still leaves each thread 128 registers.
    threads: 512,
    // Whole waves on an H100's 132 multiprocessors.
    most_blocks: 132 * 4,
    // Enough to cover the latency of device memory.
    packets_in_flight: 4,
    // With the counters, 256 kB: room for `most_blocks` of the largest accumulators.
    bytes_for_partials: 255 << 10,
};

impl Reduction {
    /// The elements that a block takes at a time.
    pub const fn tile(&self, packet_len: usize) -> usize {
        self.threads as usize * self.packets_in_flight * packet_len
    }

    /// The blocks for `len` elements.
    pub fn blocks(&self, len: usize, packet_len: usize) -> usize {
        len.div_ceil(self.tile(packet_len)).clamp(1, self.most_blocks)
    }
}

/// How a scan shares out its elements.
pub struct Scan {
    /// The threads in a block.
    pub threads: u32,
}

/// Every scan's. Small blocks leave several on a multiprocessor, so some load while others wait for their carry.
pub const SCAN: Scan = Scan { threads: 128 };

impl Scan {
    /// The neighbouring values of `bytes` that a thread takes. Large tiles make the chain short, and this is what fits
    /// the shared memory that a kernel may declare.
    pub const fn run(&self, bytes: usize) -> usize {
        match bytes {
            ..=4 => 64,
            5..=8 => 32,
            9..=16 => 16,
            17..=32 => 8,
            _ => 2,
        }
    }

    /// The room for a tile, with a spare packet after each run.
    pub const fn slots(&self, bytes: usize, packet_len: usize) -> usize {
        self.threads as usize * (self.run(bytes) + packet_len)
    }
}

/// How reductions over segments and along an axis share out their elements.
pub struct Parts {
    /// The packets that a thread takes at a time. A short segment gets one lane for each so many.
    pub packets_in_flight: usize,
    /// A longer segment is cut into chunks of this many packets.
    pub packets_per_chunk: usize,
    /// A segment's fixed cost, in elements.
    pub gap: usize,
    /// Up to this many chunks' totals are joined by one lane, and more by a warp.
    pub chunks_for_a_lane: usize,
    /// Columns are split into strands until there are this many in all.
    pub strands: usize,
    /// A strand reads at least this many times the bytes that it writes.
    pub shrinkage: usize,
}

/// Every such reduction's.
pub const PARTS: Parts = Parts {
    // As for the whole array.
    packets_in_flight: 4,
    // A warp's eight turns, so that even a middling array has work for many warps.
    packets_per_chunk: 1024,
    // What a lane takes in one turn.
    gap: 16,
    // Then a warp's 32 cells hold few that need all its lanes.
    chunks_for_a_lane: 17,
    // At four to a thread, an H100 runs them all at once, with 80 registers each.
    strands: 3 << 17,
    // The scratch of all launches together stays under 2%.
    shrinkage: 64,
};

impl Parts {
    /// The strands for each of so many `columns` of `rows`, where a strand takes at least `least_rows`.
    pub fn strands_for(&self, columns: usize, rows: usize, least_rows: usize) -> usize {
        let strands = (self.strands / columns).min(rows / least_rows).max(1);
        // Then whole packets fit any width.
        if strands < 8 { strands } else { strands / 8 * 8 }
    }
}
