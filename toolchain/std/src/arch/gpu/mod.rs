//! The primitives, in PTX. `cpu/` has the same ones for the CPU device.
//!
//! Comments that start with `gridstride` are requests to the builder: see its `ptx/requests.rs`.

mod atomic;
pub mod entry;
#[cfg(feature = "half")]
pub mod half;
#[cfg(feature = "rust-cuda")]
pub mod machine;
pub mod math;
mod memory;
mod newer;
mod runtime;

use core::arch::{asm, nvptx};

pub use self::atomic::*;
pub use self::memory::*;
pub use self::newer::*;
pub use self::runtime::print;
use super::Shuffle;

// LLVM knows that it must not copy these into the arms of a branch. It would copy an `asm!`.
#[allow(improper_ctypes)]
unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    safe fn barrier_sync(id: u32);
    #[link_name = "llvm.nvvm.barrier.cta.red.popc.all"]
    safe fn barrier_popc(id: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.barrier.cta.sync.aligned.all"]
    safe fn barrier_sync_aligned(id: u32);
    #[link_name = "llvm.nvvm.barrier.cta.red.popc.aligned.all"]
    safe fn barrier_popc_aligned(id: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    pub safe fn warp_barrier(mask: u32);
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    pub safe fn ballot(mask: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.activemask"]
    pub safe fn active_mask() -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    safe fn match_word(mask: u32, value: u32) -> u32;
    #[link_name = "llvm.nvvm.match.any.sync.i64"]
    safe fn match_long(mask: u32, value: u64) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shuffle_index(mask: u32, value: u32, operand: u32, control: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    fn shuffle_up(mask: u32, value: u32, operand: u32, control: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    fn shuffle_down(mask: u32, value: u32, operand: u32, control: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    fn shuffle_xor(mask: u32, value: u32, operand: u32, control: u32) -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
    pub safe fn lane_id() -> u32;
    #[link_name = "llvm.nvvm.isspacep.local"]
    pub safe fn is_local(pointer: *const u8) -> bool;
}

macro_rules! special_registers {
    ($($name:ident: $x:ident $y:ident $z:ident;)*) => {$(
        #[inline(always)]
        pub fn $name() -> [u32; 3] {
            // SAFETY: these only read a register.
            unsafe { [nvptx::$x() as u32, nvptx::$y() as u32, nvptx::$z() as u32] }
        }
    )*};
}

special_registers! {
    thread_idx: _thread_idx_x _thread_idx_y _thread_idx_z;
    block_idx: _block_idx_x _block_idx_y _block_idx_z;
    block_dim: _block_dim_x _block_dim_y _block_dim_z;
    grid_dim: _grid_dim_x _grid_dim_y _grid_dim_z;
}

macro_rules! fences {
    ($($name:ident: $instruction:literal;)*) => {$(
        #[inline(always)]
        pub fn $name() {
            // SAFETY: a fence only orders accesses.
            unsafe { asm!($instruction) };
        }
    )*};
}

fences! {
    block_fence: "membar.cta;";
    device_fence: "membar.gl;";
    system_fence: "membar.sys;";
}

/// A little faster than `barrier`, but it hangs if a warp's lanes come to it by two ways, as when a
/// helper is called from both arms of a branch. So it is only for skeletons, which are whole kernels.
#[inline(always)]
pub fn aligned_barrier() {
    barrier_sync_aligned(0);
}

#[inline(always)]
pub fn aligned_barrier_count(vote: bool) -> u32 {
    barrier_popc_aligned(0, vote)
}

#[inline(always)]
pub fn barrier() {
    barrier_sync(0);
}

#[inline(always)]
pub fn barrier_count(vote: bool) -> u32 {
    barrier_popc(0, vote)
}

/// The hardware takes a turn for each different value, so for a byte a vote on each bit is faster.
#[inline(always)]
pub fn match_any(mask: u32, bits: u64, bytes: usize) -> u32 {
    match bytes {
        1 => ballot(mask, true) & agreeing(mask, bits as u32) & agreeing(mask, bits as u32 >> 4),
        8 => match_long(mask, bits),
        _ => match_word(mask, bits as u32),
    }
}

/// The lanes that agree with this one in four bits, and any that are missing where those are all 0.
///
/// In this form and order, ptxas makes the predicates with one instruction, and needs no selects. Given more bits at a
/// time, it can run out of predicate registers and refuse the kernel.
#[inline(always)]
fn agreeing(mask: u32, bits: u32) -> u32 {
    let mut lanes = u32::MAX;
    macro_rules! vote_on {
        ($($bit:literal)*) => {$(
            // SAFETY: both only compute.
            unsafe {
                let (own, mut votes): (u32, u32);
                asm!("and.b32 {}, {}, {};", out(reg32) own, in(reg32) bits, const $bit, options(nomem));
                votes = ballot(mask, own != 0);
                asm!("{{ .reg .pred p; setp.ne.u32 p, {1}, 0; @!p not.b32 {0}, {0}; }}", inout(reg32) votes,
                    in(reg32) own, options(nomem));
                lanes &= votes;
            }
        )*};
    }
    vote_on!(1 2 4 8);
    lanes
}

#[inline(always)]
pub fn sleep(nanoseconds: u32) {
    // SAFETY: it only waits.
    unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds) };
}

/// Asks the builder to let the enclosing kernel's divisions overlap.
#[inline(always)]
pub fn overlap_divisions() {
    // SAFETY: it is a comment.
    unsafe { asm!("// gridstride divisions", options(nomem)) };
}

pub const SPECIALISES: bool = true;

/// `index`, worked out here and now, with its origin hidden from the optimiser.
#[inline(always)]
pub fn opaque(index: usize) -> usize {
    let copy;
    // SAFETY: it copies a register.
    unsafe { asm!("mov.b64 {}, {};", out(reg64) copy, in(reg64) index, options(nomem)) };
    copy
}

/// [`opaque`] for half the registers.
#[inline(always)]
pub fn opaque_word(word: i32) -> i32 {
    let copy;
    // SAFETY: it copies a register.
    unsafe { asm!("mov.b32 {}, {};", out(reg32) copy, in(reg32) word, options(nomem)) };
    copy
}

/// The hardware moves 32 bits at a time.
#[inline(always)]
pub unsafe fn shuffle<T: Copy>(
    shuffle: Shuffle,
    mask: u32,
    mut value: T,
    operand: u32,
    width: u32,
    _needs_source: bool,
) -> T {
    let control = (32 - width) << 8 | if shuffle == Shuffle::Up { 0 } else { 31 };
    let bytes = (&raw mut value).cast::<u8>();
    crate::unroll!(size_of::<T>().div_ceil(4), |word| {
        let count = (size_of::<T>() - 4 * word).min(4);
        let mut bits = 0u32;
        // SAFETY: both copies stay inside `value` and `bits`; the rest is the caller's condition.
        unsafe {
            bytes.add(4 * word).copy_to_nonoverlapping((&raw mut bits).cast(), count);
            bits = match shuffle {
                Shuffle::Index => shuffle_index(mask, bits, operand, control),
                Shuffle::Up => shuffle_up(mask, bits, operand, control),
                Shuffle::Down => shuffle_down(mask, bits, operand, control),
                Shuffle::Xor => shuffle_xor(mask, bits, operand, control),
            };
            bytes.add(4 * word).copy_from_nonoverlapping((&raw const bits).cast(), count);
        }
    });
    value
}
