//! What a `no_std` program must supply: panics, a heap, remainders, output and `memcmp`.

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

// SAFETY: `malloc` returns null or a fresh block. For a larger alignment the block has room to move
// its start up by 16 bytes or more, and the word before the new start holds the old.
unsafe impl GlobalAlloc for DeviceHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: any size may be asked for, and the rest is as above.
        unsafe {
            if layout.align() <= 16 {
                return malloc(layout.size());
            }
            let block = malloc(layout.size() + layout.align());
            if block.is_null() {
                return block;
            }
            let start = block.add(layout.align() - block.addr() % layout.align());
            start.cast::<*mut u8>().sub(1).write(block);
            start
        }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: `alloc` gave this start for this layout.
        unsafe { free(if layout.align() <= 16 { start } else { start.cast::<*mut u8>().sub(1).read() }) };
    }
}

/// The builder calls these for `%`, which LLVM would make approximate.
macro_rules! remainders {
    ($($name:ident: $float:ty, $module:ident, $integer:ty, $slowly:path;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(x: $float, y: $float) -> $float {
            let (dividend, divisor) = (x.abs(), y.abs());
            let quotient = dividend / divisor;
            if quotient < ((1 as $integer) << (<$float>::MANTISSA_DIGITS - 1)) as $float && divisor.is_finite() {
                // The rounded quotient's whole part is right or one too large, and each step is exact.
                let rest = super::math::$module::fma(-(quotient as $integer as $float), divisor, dividend);
                return (if rest < 0.0 { rest + divisor } else { rest }).copysign(x);
            }
            $slowly(x, y)
        }
    )*};
}

remainders! {
    gridstride_remainder_f32: f32, single, u32, libm::fmodf;
    gridstride_remainder_f64: f64, double, u64, libm::fmod;
}

pub fn print(mut text: alloc::string::String) {
    text.push('\0');
    let arguments = [text.as_ptr()];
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
