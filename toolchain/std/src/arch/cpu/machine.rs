//! Questions to the machine itself, on the CPU device.

use std::sync::LazyLock;
use std::time::Instant;

use gridstride_cpu::thread;

use crate::arch::AddressSpace;

pub fn dynamic_shared_bytes() -> u32 {
    thread::dynamic_shared().1 as u32
}

pub fn clock() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

pub fn breakpoint() {}

pub fn count_event(_counter: u32) {}

pub fn is_in(pointer: *const u8, space: AddressSpace) -> bool {
    let (is_global, is_shared) = (thread::is_global(pointer.addr()), thread::is_shared(pointer.addr()));
    match space {
        AddressSpace::Global => is_global,
        AddressSpace::Shared => is_shared,
        AddressSpace::Local => !is_global && !is_shared,
        AddressSpace::Constant => false,
    }
}

/// There is only one space of addresses.
pub fn within(pointer: *const u8, _space: AddressSpace) -> *const u8 {
    pointer
}

pub use within as generic;
