//! The seam: each primitive as PTX in `gpu/`, and as a call to the CPU device in `cpu/`.
//! What is in this file, both share.

#[cfg(not(target_os = "cuda"))]
mod cpu;
#[cfg(target_os = "cuda")]
mod gpu;
mod stand_ins;

#[cfg(not(target_os = "cuda"))]
pub use self::cpu::*;
#[cfg(target_os = "cuda")]
pub use self::gpu::*;

pub const WARP_SIZE: u32 = 32;

/// A GPU's kinds of memory.
#[cfg(feature = "rust-cuda")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum AddressSpace {
    Global,
    Shared,
    Constant,
    Local,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}

impl Shuffle {
    /// The lane that `lane` reads, by the rule of PTX's `shfl.sync`.
    #[inline(always)]
    pub fn source(self, lane: u32, operand: u32, width: u32) -> Option<u32> {
        let (first, operand) = (lane & !(width - 1), operand % WARP_SIZE);
        let source = match self {
            Self::Index => first + (operand & (width - 1)),
            Self::Up => lane.checked_sub(operand).filter(|&source| source >= first)?,
            Self::Down => lane + operand,
            Self::Xor => lane ^ operand,
        };
        (source < first + width).then_some(source)
    }
}

/// How wide each access may be: the largest power of two, up to 16, that divides the size of a
/// packet, or else the alignment of an element.
pub const fn access_bytes<T, const W: usize, const PACKET: bool>() -> usize {
    let multiple = if PACKET { size_of::<[T; W]>() } else { align_of::<T>() };
    1 << (multiple | 16).trailing_zeros()
}
