//! Atomic instructions of device scope, relaxed unless they say otherwise.

use bytemuck::{Pod, cast};

/// Runs `$text` with the result, the address and the operands in registers of the type's width.
macro_rules! sized {
    ($text32:expr, $text64:expr, $pointer:ident $(, $operand:ident)*) => {
        if size_of::<T>() == 4 {
            let old: u32;
            core::arch::asm!($text32, out(reg32) old, in(reg64) $pointer $(, in(reg32) cast::<T, u32>($operand))*);
            cast(old)
        } else {
            let old: u64;
            core::arch::asm!($text64, out(reg64) old, in(reg64) $pointer $(, in(reg64) cast::<T, u64>($operand))*);
            cast(old)
        }
    };
}

#[inline(always)]
pub unsafe fn atomic_load<T: Pod>(pointer: *mut T) -> T {
    // SAFETY: the caller's condition.
    unsafe { sized!("ld.relaxed.gpu.b32 {}, [{}];", "ld.relaxed.gpu.b64 {}, [{}];", pointer) }
}

#[inline(always)]
pub unsafe fn atomic_store<T: Pod>(pointer: *mut T, value: T) {
    // SAFETY: the caller's condition.
    let _: T = unsafe { sized!("atom.exch.b32 {}, [{}], {};", "atom.exch.b64 {}, [{}], {};", pointer, value) };
}

#[inline(always)]
pub unsafe fn compare_exchange<T: Pod>(pointer: *mut T, expected: T, value: T) -> T {
    // SAFETY: the caller's condition.
    unsafe { sized!("atom.cas.b32 {}, [{}], {}, {};", "atom.cas.b64 {}, [{}], {}, {};", pointer, expected, value) }
}

/// Adds one to a counter, releasing earlier writes and acquiring other threads'. Two fences are slower.
#[inline(always)]
pub unsafe fn take_ticket(counter: *mut u64) -> u64 {
    let ticket;
    // SAFETY: the caller's condition.
    unsafe { core::arch::asm!("atom.acq_rel.gpu.global.add.u64 {}, [{}], 1;", out(reg64) ticket, in(reg64) counter) };
    ticket
}

/// Adds to a counter, releasing earlier writes. Returns what it held.
#[inline(always)]
pub unsafe fn add_and_release(counter: *mut u32, amount: u32) -> u32 {
    let old;
    // SAFETY: the caller's condition.
    unsafe {
        core::arch::asm!("atom.release.gpu.global.add.u32 {}, [{}], {};", out(reg32) old, in(reg64) counter,
            in(reg32) amount);
    }
    old
}

#[inline(always)]
pub unsafe fn load_and_acquire(counter: *mut u32) -> u32 {
    let value;
    // SAFETY: the caller's condition.
    unsafe { core::arch::asm!("ld.acquire.gpu.global.u32 {}, [{}];", out(reg32) value, in(reg64) counter) };
    value
}

macro_rules! atomic_op {
    ($instruction:expr, $pointer:ident, $value:ident, $change:expr) => {{
        if size_of_val(&$value) == 4 {
            let (bits, old): (u32, u32);
            bits = bytemuck::cast($value);
            core::arch::asm!(concat!("atom.", $instruction, " {}, [{}], {};"), out(reg32) old, in(reg64) $pointer, in(reg32) bits);
            bytemuck::cast(old)
        } else {
            let (bits, old): (u64, u64);
            bits = bytemuck::cast($value);
            core::arch::asm!(concat!("atom.", $instruction, " {}, [{}], {};"), out(reg64) old, in(reg64) $pointer, in(reg64) bits);
            bytemuck::cast(old)
        }
    }};
}
pub(crate) use atomic_op;

#[cfg(feature = "rust-cuda")]
#[inline(always)]
pub unsafe fn system_load<T: Pod>(pointer: *mut T) -> T {
    // SAFETY: the caller's condition.
    unsafe { sized!("ld.relaxed.sys.b32 {}, [{}];", "ld.relaxed.sys.b64 {}, [{}];", pointer) }
}

#[cfg(feature = "rust-cuda")]
#[inline(always)]
pub unsafe fn system_compare_exchange<T: Pod>(pointer: *mut T, expected: T, value: T) -> T {
    // SAFETY: the caller's condition.
    unsafe {
        sized!("atom.sys.cas.b32 {}, [{}], {}, {};", "atom.sys.cas.b64 {}, [{}], {}, {};", pointer, expected, value)
    }
}
