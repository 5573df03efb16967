use cuda_std::{Index, map};

use super::Real;

/// Sets element `i` from output `i` of the SplitMix64 generator, to a number in [0, 1).
#[map]
pub fn fill_random(Index([i]): Index<1>, seed: u64, x: &mut Real) {
    let mut bits = seed.wrapping_add((i as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^= bits >> 31;
    *x = (bits >> (64 - Real::MANTISSA_DIGITS)) as Real * (Real::EPSILON / 2.0);
}
