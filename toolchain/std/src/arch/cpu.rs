//! The primitives, on the CPU device. `gpu/` has the same ones in PTX.

use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

pub use gridstride_cpu::thread::{
    ballot, block_dim, block_idx, fence as block_fence, fence as device_fence, fence as system_fence, grid_dim,
    thread_idx, warp_barrier,
};
use gridstride_cpu::{AccessKind, thread};

use crate::global::access_bytes;
use crate::warp::Shuffle;

#[track_caller]
#[inline]
pub fn barrier() {
    thread::barrier(false);
}

pub use thread::barrier as barrier_count;

pub use core::convert::identity as opaque;

pub fn sleep(_nanoseconds: u32) {
    thread::spin();
}

#[inline]
pub fn lane_id() -> u32 {
    crate::block::thread_rank() % 32
}

#[track_caller]
#[inline]
pub unsafe fn shuffle<T: Copy>(shuffle: Shuffle, mask: u32, value: T, operand: u32, width: u32) -> T {
    let lane = lane_id();
    // SAFETY: the caller's condition.
    unsafe { thread::shuffle(mask, value, shuffle.source(lane, operand, width).unwrap_or(lane)) }
}

pub fn print(text: &str) {
    std::print!("{text}");
}

pub mod math {
    #[inline(always)]
    pub fn fmaf(a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }
    #[inline(always)]
    pub fn fma(a: f64, b: f64, c: f64) -> f64 {
        a.mul_add(b, c)
    }
    #[inline(always)]
    pub fn sqrtf(x: f32) -> f32 {
        x.sqrt()
    }
    #[inline(always)]
    pub fn sqrt(x: f64) -> f64 {
        x.sqrt()
    }
}

/// Reads `W` elements at `array[index]`, as one aligned packet if `PACKET`.
#[track_caller]
#[inline(always)]
pub unsafe fn load<T: Copy, const W: usize, const PACKET: bool>(array: *const T, index: usize) -> [T; W] {
    let packet = array.wrapping_add(index).cast::<[T; W]>();
    let align = access_bytes::<T, W, PACKET>();
    assert!(packet.addr().is_multiple_of(align), "a packet is not aligned to {align} bytes");
    // SAFETY: the caller's condition.
    unsafe { *entry::read(array, packet) }
}

#[track_caller]
#[inline(always)]
pub unsafe fn store<T: Copy, const W: usize, const PACKET: bool>(array: *mut T, index: usize, values: [T; W]) {
    let packet = array.wrapping_add(index).cast::<[T; W]>();
    let align = access_bytes::<T, W, PACKET>();
    assert!(packet.addr().is_multiple_of(align), "a packet is not aligned to {align} bytes");
    // SAFETY: the caller's condition.
    unsafe { *entry::write(array, packet) = values };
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
    let ticket = unsafe { crate::atomic::add(counter, 1) };
    device_fence();
    ticket
}

#[inline(always)]
pub unsafe fn prefetch_if<T>(_wanted: bool, _element: *const T) {}

#[derive(Clone, Copy)]
pub struct SharedAddress {
    start: *mut u8,
    bytes: usize,
}

impl SharedAddress {
    #[inline]
    pub fn declared<T, const ID: u64>() -> Self {
        Self { start: thread::shared(ID, size_of::<T>()), bytes: size_of::<T>() }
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
        assert!(last < len, "index {last} is out of bounds of a shared array of {len}");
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
        unsafe { crate::atomic::add(self.array::<u32>(index).add(index), value) }
    }
}

#[track_caller]
pub fn load_constant<T: crate::Pod, const N: usize, const ID: u64>(index: usize) -> T {
    assert!(index < N, "index {index} is out of bounds of a constant array of {N}");
    // SAFETY: the host stores `N` elements under this identifier, and keeps them for the launch.
    let read = |address: usize| unsafe { (address as *const T).add(index).read_unaligned() };
    thread::constant(ID).map_or_else(T::zeroed, read)
}

/// Replaces the 4 or 8 bytes at `pointer` by `change` of them, and returns what they were.
#[track_caller]
#[inline]
pub unsafe fn atomic_update<T: crate::Pod>(pointer: *mut T, change: impl Fn(T) -> T) -> T {
    thread::access(AccessKind::Atomic, pointer.addr(), pointer.addr(), size_of::<T>());
    macro_rules! update {
        ($atomic:ty) => {{
            let change = |bits| Some(bytemuck::cast(change(bytemuck::cast(bits))));
            // SAFETY: the caller's condition.
            let cell = unsafe { <$atomic>::from_ptr(pointer.cast()) };
            let (Ok(old) | Err(old)) = cell.fetch_update(Ordering::AcqRel, Ordering::Acquire, change);
            bytemuck::cast(old)
        }};
    }
    if size_of::<T>() == 4 { update!(AtomicU32) } else { update!(AtomicU64) }
}

#[track_caller]
pub unsafe fn atomic_load<T: crate::Pod>(pointer: *mut T) -> T {
    thread::spin();
    // SAFETY: the caller's condition.
    unsafe { atomic_update(pointer, |old| old) }
}

#[track_caller]
pub unsafe fn atomic_store<T: crate::Pod>(pointer: *mut T, value: T) {
    thread::access(AccessKind::AtomicStore, pointer.addr(), pointer.addr(), size_of::<T>());
    // SAFETY: the caller's condition.
    unsafe { atomic_update(pointer, |_| value) };
}

#[track_caller]
pub unsafe fn compare_exchange<T: crate::Pod>(pointer: *mut T, expected: T, value: T) -> T {
    let matches = |old: &T| bytemuck::bytes_of(old) == bytemuck::bytes_of(&expected);
    // SAFETY: the caller's condition.
    let old = unsafe { atomic_update(pointer, |old| if matches(&old) { value } else { old }) };
    if !matches(&old) {
        thread::spin();
    }
    old
}

macro_rules! atomic_op {
    ($instruction:expr, $pointer:ident, $value:ident, $change:expr) => {
        $crate::arch::atomic_update($pointer, |old| $change(old, $value))
    };
}
pub(crate) use atomic_op;

/// What `#[kernel]` expands to calls these.
pub mod entry {
    use gridstride_cpu::{AccessKind, thread};

    /// Runs a copy of `thread` that uses the processor's fused multiply-add, where there is one.
    /// Baseline x86-64 calls a library function for each.
    #[inline(always)]
    pub fn with_fma(thread: impl FnOnce()) {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "fma")]
            fn accelerated(thread: impl FnOnce()) {
                thread();
            }
            if std::is_x86_feature_detected!("fma") {
                // SAFETY: the processor has the feature.
                return unsafe { accelerated(thread) };
            }
        }
        thread();
    }

    /// `*const T` or `*mut T`.
    pub trait Pointer: Copy {
        /// The size of what it points to.
        const BYTES: usize;
        /// Where it points.
        fn address(self) -> usize;
    }

    impl<T> Pointer for *const T {
        const BYTES: usize = size_of::<T>();
        #[inline(always)]
        fn address(self) -> usize {
            self.addr()
        }
    }

    impl<T> Pointer for *mut T {
        const BYTES: usize = size_of::<T>();
        #[inline(always)]
        fn address(self) -> usize {
            self.addr()
        }
    }

    /// Reports a read at `pointer`, which was derived from `origin`.
    #[track_caller]
    #[inline(always)]
    pub fn read<P: Pointer>(origin: impl Pointer, pointer: P) -> P {
        thread::access(AccessKind::Read, origin.address(), pointer.address(), P::BYTES);
        pointer
    }

    /// Reports a write.
    #[track_caller]
    #[inline(always)]
    pub fn write<P: Pointer>(origin: impl Pointer, pointer: P) -> P {
        thread::access(AccessKind::Write, origin.address(), pointer.address(), P::BYTES);
        pointer
    }

    /// Reports a read and then a write.
    #[track_caller]
    #[inline(always)]
    pub fn update<P: Pointer>(origin: impl Pointer, pointer: P) -> P {
        write(origin, read(origin, pointer))
    }

    /// Reports that `pointer` is used in a way that is not followed.
    #[inline(always)]
    pub fn escape<P: Pointer>(pointer: P) -> P {
        thread::escape(pointer.address());
        pointer
    }
}
