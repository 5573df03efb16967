//! NEVER CHANGE THESE. They fix the order in which a reduction adds, and so the promised bits of its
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
