//! Filling, picking and counting.

use cuda_std::__private::tuning::FILL;
use cuda_std::{Index, block, global, grid, kernel, map, shared, thread, unroll};

const PACKET: usize = 16;
const MOTIF_PACKETS: usize = Motif::MAX_BYTES / PACKET + 1;

/// A run of bytes to repeat.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Motif {
    /// The run, and then its start again, so that a packet can begin at any of its bytes.
    packets: [[u8; PACKET]; MOTIF_PACKETS],
    len: u32,
    /// After this many packets the run is where it started.
    period: u32,
}

impl Motif {
    /// The longest run. It passes through a thread's registers.
    pub const MAX_BYTES: usize = 64;

    /// # Panics
    /// If the run is empty or too long.
    pub fn new(run: &[u8]) -> Self {
        assert!((1..=Self::MAX_BYTES).contains(&run.len()), "a motif's length must fit");
        let (len, mut packets) = (run.len() as u32, [[0; PACKET]; MOTIF_PACKETS]);
        packets.as_flattened_mut().iter_mut().zip(run.iter().cycle()).for_each(|(slot, byte)| *slot = *byte);
        Self { packets, len, period: len >> len.trailing_zeros().min(PACKET.ilog2()) }
    }
}

/// The bytes that a block of `FILL.threads` writes at a time, if the motif's length is a power of two.
pub const TILE_BYTES: usize = FILL.threads as usize * FILL.packets_per_thread * PACKET;

/// Fills `x` with copies of the motif. A block's tile is some rows of packets, and a row is whole periods
/// long. So all the packets in a column are the same, and a thread builds its packet only once.
///
/// # Safety
/// `x` must hold `len` bytes.
#[kernel(max_threads = 1024)]
#[__whole(crate::whole::repeat(&motif.packets.as_flattened()[..motif.len as usize], x, len))]
pub unsafe fn repeat(motif: Motif, x: *mut u8, len: usize) {
    // A parameter that is indexed by a variable would be copied to each thread's local memory.
    let bytes = shared![u8; MOTIF_PACKETS * PACKET];
    let (motif_len, period) = (motif.len.max(1), motif.period.max(1));
    let row = ((block::thread_count() / period).max(1) * period) as usize;
    let tile = row * FILL.packets_per_thread;
    let head = (x.addr().wrapping_neg() % PACKET).min(len);
    let packets = (len - head) / PACKET;
    // SAFETY: the barrier follows the one writer of the shared bytes, which run on for a packet past the
    // motif's length. Every index into `x` is below `len` and has one writer, and packets are aligned.
    unsafe {
        if block::thread_rank() == 0 {
            unroll!(MOTIF_PACKETS, |i| bytes.write_packet(i * PACKET, motif.packets[i]));
        }
        thread::sync_threads();
        for column in block::stride(row.min(packets)) {
            let (mut packet, phase) = ([0; PACKET], (head + column * PACKET) as u32 % motif_len);
            unroll!(PACKET, |i| packet[i] = bytes.read(phase as usize + i));
            let mut top = grid::block_rank() * tile + column;
            while top < packets {
                let (mut index, end) = (top, packets.min(top + tile));
                while index < end {
                    global::write_packet(x, head + index * PACKET, packet);
                    index += row;
                }
                top += grid::block_count() * tile;
            }
        }
        // The bytes before the first packet, and those after the last.
        for loose in grid::stride(len - packets * PACKET) {
            let index = if loose < head { loose } else { loose + packets * PACKET };
            global::write(x, index, bytes.read(index % motif_len as usize));
        }
    }
}

/// Copies the elements at `indices` of `from` to a row each. An element has `bytes`.
#[map]
pub fn pick(Index([row, byte]): Index<2>, indices: &[u64], bytes: usize, from: &[u8], to: &mut u8) {
    *to = from[indices[row] as usize * bytes + byte];
}

/// Moves a counter on.
#[map]
pub fn count_on(by: u64, counter: &mut u64) {
    *counter = counter.wrapping_add(by);
}
