//! The order of keys, as that of unsigned integers.

use cuda_std::__private::opaque;
use cuda_std::Pod;

/// How keys of some type are ordered.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Order {
    /// The bits to flip first.
    flipped: u64,
    /// A float's infinity, or 0 for an integer.
    infinity: u64,
}

impl Order {
    /// For an integer whose lowest value has these bits.
    pub const fn of_integers(lowest: u64) -> Self {
        Self { flipped: lowest, infinity: 0 }
    }

    /// For a float whose infinity has these bits.
    pub const fn of_floats(infinity: u64) -> Self {
        Self { flipped: 0, infinity }
    }

    /// The other way round, but NaNs still come last.
    pub fn descending(self, key_bytes: usize) -> Self {
        Self { flipped: if self.is_of_floats() { 1 << (8 * key_bytes - 1) } else { !self.flipped }, ..self }
    }

    /// The same order. The compiler then works out each digit again, and keeps no register for it meanwhile.
    #[inline(always)]
    pub(super) fn afresh(self) -> Self {
        Self { flipped: opaque(self.flipped as usize) as u64, ..self }
    }

    /// Whether the keys are floats.
    #[inline(always)]
    pub fn is_of_floats(self) -> bool {
        self.infinity != 0
    }
}

/// The bits of a key.
pub trait Key: Pod + Ord + Into<u64> {
    /// All ones.
    const HIGHEST: Self;

    /// The number that stands for the key in the order. Both zeros get one number, and every NaN the highest.
    fn rank(self, order: Order, is_float: bool) -> Self;
    /// A byte of that.
    fn digit(self, order: Order, is_float: bool, byte: u32) -> usize;
    /// A key that no other comes after.
    fn last(order: Order, is_float: bool) -> Self;
}

macro_rules! keys {
    ($($key:ty),*) => {$(
        impl Key for $key {
            const HIGHEST: Self = Self::MAX;

            #[inline(always)]
            fn rank(self, order: Order, is_float: bool) -> Self {
                const SIGN: $key = 1 << (<$key>::BITS - 1);
                let mut bits = self ^ order.flipped as $key;
                if is_float {
                    let number = if bits & SIGN != 0 { bits.wrapping_neg() } else { bits | SIGN };
                    bits = if bits & !SIGN > order.infinity as $key { <$key>::MAX } else { number };
                }
                bits
            }

            #[inline(always)]
            fn digit(self, order: Order, is_float: bool, byte: u32) -> usize {
                self.rank(order, is_float).wrapping_shr(8 * byte) as u8 as usize
            }

            #[inline(always)]
            fn last(order: Order, is_float: bool) -> Self {
                if is_float { Self::MAX } else { !order.flipped as Self }
            }
        }
    )*};
}

keys!(u16, u32, u64);
