//! What a `no_std` program must supply: panics, a heap, output and `memcmp`.

use core::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    fn malloc(bytes: usize) -> *mut u8;
    fn free(pointer: *mut u8);
    fn vprintf(format: *const u8, arguments: *const u8) -> i32;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    core::intrinsics::abort()
}

/// The driver's heap, whose blocks are aligned to 16 bytes.
struct DeviceHeap;

#[global_allocator]
static HEAP: DeviceHeap = DeviceHeap;

// SAFETY: `malloc` returns null or a fresh block, and larger alignments are refused.
unsafe impl GlobalAlloc for DeviceHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: any size may be asked for.
        if layout.align() <= 16 { unsafe { malloc(layout.size()) } } else { core::ptr::null_mut() }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, _: Layout) {
        // SAFETY: the block came from `malloc`.
        unsafe { free(pointer) };
    }
}

pub fn print(text: &str) {
    let terminated = [text.as_bytes(), b"\0"].concat();
    let arguments = [terminated.as_ptr()];
    // SAFETY: the format takes one string, and both strings are terminated.
    unsafe { vprintf(c"%s".as_ptr().cast(), arguments.as_ptr().cast()) };
}

/// Comparing slices calls this.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, bytes: usize) -> i32 {
    // SAFETY: both hold `bytes` bytes. The reads are volatile so that LLVM makes no `memcmp` of them.
    let difference =
        |i: usize| unsafe { i32::from(left.add(i).read_volatile()) - i32::from(right.add(i).read_volatile()) };
    (0..bytes).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}
