//! A stable radix sort that reads and writes the data once for each byte of a key: Adinets and Merrill's Onesweep.
//!
//! One launch counts every byte's digits, which tells where each digit's keys will start. Then a pass for each byte,
//! from the lowest, sorts every tile by that digit, and looks back at the earlier tiles to learn where its runs go.

mod count;
mod key;
mod pass;
mod statuses;
mod values;

use cuda_std::__private::tuning::SORT;

pub use self::count::count_digits;
pub use self::key::{Key, Order};
pub use self::pass::{Pass, move_tile};

/// The values of a digit. A block has a thread for each.
pub const DIGITS: usize = 256;

/// The keys in a tile, whose room in shared memory also serves values of four bytes.
pub const fn tile_len(key_bytes: usize) -> usize {
    SORT.tile_bytes / if key_bytes < 4 { 4 } else { key_bytes }
}

/// The most keys for one launch, so that a count and its state fit 32 bits. A longer pass is done in portions.
pub const MOST_IN_A_PORTION: usize = 1 << 29;

/// The words of zeros that a sort needs: a counter, where each digit's keys start, and a `u32` status for each digit
/// of each tile of a portion.
pub const fn control_words(key_bytes: usize, tiles: usize) -> usize {
    starts_at(key_bytes, 0) + tiles * DIGITS / 2
}

/// Each byte has two sets of starts. A portion reads one, and leaves the next portion's in the other.
const fn starts_at(byte: usize, portion: usize) -> usize {
    16 + (2 * byte + portion % 2) * DIGITS
}
