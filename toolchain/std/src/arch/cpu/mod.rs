//! The primitives, on the CPU device. `gpu/` has the same ones in PTX.

mod atomic;
pub mod entry;
#[cfg(feature = "half")]
pub mod half;
#[cfg(feature = "rust-cuda")]
pub mod machine;

use core::sync::atomic::{Ordering, fence};

pub use gridstride_cpu::thread::{active_mask, ballot, block_dim, block_idx, grid_dim, thread_idx, warp_barrier};
pub use gridstride_cpu::whole;
use gridstride_cpu::{Access, AccessKind, Scope, thread};

pub use self::atomic::*;
pub use super::stand_ins::*;
use super::{Shuffle, WARP_SIZE, access_bytes};

/// Waits for the block.
#[track_caller]
#[inline]
pub fn barrier() {
    thread::barrier(false);
}

pub use thread::{barrier as barrier_count, barrier as aligned_barrier_count};

pub use self::barrier as aligned_barrier;

pub use core::convert::{identity as opaque, identity as opaque_word};

#[inline(always)]
pub fn overlap_divisions() {}

/// Whether a second copy of a loop, for its common case, is worth its time to compile.
pub const SPECIALISES: bool = false;

pub fn block_fence() {
    thread::fenced(Scope::Block, true, true);
}

pub fn device_fence() {
    fence(Ordering::SeqCst);
    thread::fenced(Scope::Device, true, true);
}

pub use device_fence as system_fence;

#[track_caller]
pub fn match_any(mask: u32, bits: u64, _bytes: usize) -> u32 {
    thread::match_any(mask, bits)
}

pub fn sleep(_nanoseconds: u32) {
    thread::spin();
}

#[inline]
pub fn lane_id() -> u32 {
    let ([x, y, z], [width, height, _]) = (thread_idx(), block_dim());
    ((z * height + y) * width + x) % WARP_SIZE
}

/// It switches stacks, so a call costs little more, and kernels have many.
#[track_caller]
#[inline(never)]
pub unsafe fn shuffle<T: Copy>(
    shuffle: Shuffle,
    mask: u32,
    value: T,
    operand: u32,
    width: u32,
    needs_source: bool,
) -> T {
    let lane = lane_id();
    // SAFETY: the caller's condition.
    unsafe { thread::shuffle(mask, value, shuffle.source(lane, operand, width).unwrap_or(lane), needs_source) }
}

pub fn print(text: alloc::string::String) {
    std::print!("{text}");
}

#[allow(missing_docs, reason = "only generated code names it from outside")]
pub mod math {
    macro_rules! from_std {
        ($($module:ident: $float:ty),*) => {$(
            pub mod $module {
                pub use core::convert::identity as rounded;

                #[inline(always)]
                pub fn fma(a: $float, b: $float, c: $float) -> $float {
                    a.mul_add(b, c)
                }
                from_std!(@unary $float: sqrt floor ceil trunc);

                /// A GPU takes -0 to be below +0, where the host may give either.
                #[inline(always)]
                pub const fn max(a: $float, b: $float) -> $float {
                    if a == b { <$float>::from_bits(a.to_bits() & b.to_bits()) } else { a.max(b) }
                }

                #[inline(always)]
                pub const fn min(a: $float, b: $float) -> $float {
                    if a == b { <$float>::from_bits(a.to_bits() | b.to_bits()) } else { a.min(b) }
                }
            }
        )*};
        (@unary $float:ty: $($name:ident)*) => {$(
            #[inline(always)]
            pub fn $name(x: $float) -> $float {
                x.$name()
            }
        )*};
    }
    from_std!(single: f32, double: f64);
}

/// The address of a packet, which the checker is told of.
#[track_caller]
#[inline(always)]
fn packet_at<T, const W: usize, const PACKET: bool>(kind: AccessKind, array: *const T, index: usize) -> *mut [T; W] {
    let packet = array.wrapping_add(index).cast::<[T; W]>().cast_mut();
    let align = access_bytes::<T, W, PACKET>();
    if !packet.addr().is_multiple_of(align) | thread::is_checked() {
        check_packet(kind, array.addr(), packet.addr(), size_of::<[T; W]>(), align);
    }
    packet
}

/// Kernels have thousands of accesses, so what is out of line here shortens the host's build.
#[cold]
#[inline(never)]
#[track_caller]
fn check_packet(kind: AccessKind, pointer: usize, address: usize, bytes: usize, align: usize) {
    assert!(address.is_multiple_of(align), "a packet is not aligned to {align} bytes");
    thread::access(Access { kind, pointer, align: 1, address, bytes, may_be_elsewhere: false });
}

#[cold]
#[inline(never)]
#[track_caller]
fn out_of_bounds(index: usize, len: usize) -> ! {
    panic!("index {index} is out of bounds of a shared array of {len}");
}

/// Reads `W` elements at `array[index]`, as one aligned packet if `PACKET`.
#[track_caller]
#[inline(always)]
pub unsafe fn load<T: Copy, const W: usize, const PACKET: bool>(array: *const T, index: usize) -> [T; W] {
    // SAFETY: the caller's condition.
    unsafe { *packet_at::<T, W, PACKET>(AccessKind::Read, array, index) }
}

#[track_caller]
#[inline(always)]
pub unsafe fn store<T: Copy, const W: usize, const PACKET: bool>(array: *mut T, index: usize, values: [T; W]) {
    // SAFETY: the caller's condition.
    unsafe { *packet_at::<T, W, PACKET>(AccessKind::Write, array, index) = values };
}

#[track_caller]
#[inline(always)]
pub unsafe fn store_packet_if<T: Copy, const W: usize>(wanted: bool, array: *mut T, values: [T; W]) {
    if wanted {
        // SAFETY: the caller's condition.
        unsafe { store::<T, W, true>(array, 0, values) };
    }
}

#[track_caller]
#[inline(always)]
pub unsafe fn take_ticket(counter: *mut u64) -> u64 {
    device_fence();
    // SAFETY: the caller's condition.
    let ticket = unsafe { atomic_update(counter, |old| old.wrapping_add(1)) };
    device_fence();
    ticket
}

pub unsafe fn add_and_release(counter: *mut u32, amount: u32) -> u32 {
    device_fence();
    // SAFETY: the caller's condition.
    unsafe { atomic_update(counter, |old| old.wrapping_add(amount)) }
}

pub unsafe fn load_and_acquire(counter: *mut u32) -> u32 {
    // SAFETY: the caller's condition.
    let value = unsafe { atomic_load(counter) };
    device_fence();
    value
}

#[inline(always)]
pub unsafe fn prefetch_if<T>(_wanted: bool, _element: *const T) {}

/// Asks the cache for some bytes, which need not exist. Stable Rust can do that only on x86.
#[inline(always)]
#[allow(unused_variables)]
pub fn expect(start: *const u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..bytes.div_ceil(64) {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, which never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(64 * line).cast()) };
    }
}

#[inline(always)]
pub fn advanced<T>(pointer: *const T, elements: i32) -> *const T {
    pointer.wrapping_offset(elements as isize)
}

#[derive(Clone, Copy)]
pub struct SharedAddress {
    start: *mut u8,
    bytes: usize,
}

impl SharedAddress {
    #[inline]
    pub fn declared<T, Site>() -> Self {
        Self { start: thread::shared(typeid::of::<Site>(), size_of::<T>()), bytes: size_of::<T>() }
    }

    pub fn dynamic() -> Self {
        let (start, bytes) = thread::dynamic_shared();
        Self { start, bytes }
    }

    #[inline]
    pub fn pointer(self) -> *mut u8 {
        self.start
    }

    #[track_caller]
    #[inline(always)]
    fn array<T>(self, last: usize) -> *mut T {
        let len = self.bytes / size_of::<T>();
        if last >= len {
            out_of_bounds(last, len);
        }
        self.start.cast()
    }

    #[track_caller]
    #[inline(always)]
    pub unsafe fn load<T: Copy, const W: usize, const PACKET: bool>(self, index: usize) -> [T; W] {
        // SAFETY: `array` checks the bounds, and the caller rules out races.
        unsafe { load::<T, W, PACKET>(self.array(index.saturating_add(W - 1)), index) }
    }

    #[track_caller]
    #[inline(always)]
    pub unsafe fn store<T: Copy, const W: usize, const PACKET: bool>(self, index: usize, values: [T; W]) {
        // SAFETY: as for `load`.
        unsafe { store::<T, W, PACKET>(self.array(index.saturating_add(W - 1)), index, values) }
    }

    #[track_caller]
    #[inline]
    pub unsafe fn atomic_add(self, index: usize, value: u32) -> u32 {
        // SAFETY: as for `load`.
        unsafe { atomic_update(self.array::<u32>(index).add(index), |old| old.wrapping_add(value)) }
    }
}

#[track_caller]
pub fn load_constant<T: crate::Pod, const N: usize, const ID: u64>(index: usize) -> T {
    assert!(index < N, "index {index} is out of bounds of a constant array of {N}");
    // SAFETY: the host stores `N` elements under this identifier, and keeps them for the launch.
    let read = |address: usize| unsafe { (address as *const T).add(index).read_unaligned() };
    thread::constant(ID).map_or_else(T::zeroed, read)
}
