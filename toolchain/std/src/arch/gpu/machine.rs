//! Questions to the machine itself.

use core::arch::asm;

use crate::arch::AddressSpace;

#[inline(always)]
pub fn dynamic_shared_bytes() -> u32 {
    let bytes;
    // SAFETY: it reads a register.
    unsafe { asm!("mov.u32 {}, %dynamic_smem_size;", out(reg32) bytes, options(nomem, pure)) };
    bytes
}

#[inline(always)]
pub fn clock() -> u64 {
    let cycles;
    // SAFETY: it reads a register.
    unsafe { asm!("mov.u64 {}, %clock64;", out(reg64) cycles) };
    cycles
}

#[inline(always)]
pub fn breakpoint() {
    // SAFETY: it changes nothing.
    unsafe { asm!("brkpt;") };
}

#[inline(always)]
pub fn count_event(counter: u32) {
    // The instruction takes only a constant.
    macro_rules! one_of {
        ($($number:literal)*) => {
            match counter {
                // SAFETY: it changes only the counter.
                $($number => unsafe { asm!("pmevent {};", const $number) },)*
                _ => {}
            }
        };
    }
    one_of!(0 1 2 3 4 5 6 7);
}

/// Runs the instruction that is `$before`, the space's name, and `$after`.
macro_rules! for_space {
    ($space:ident, $before:literal, $after:literal, $($operands:tt)*) => {
        // SAFETY: each only computes.
        unsafe {
            match $space {
                AddressSpace::Global => asm!(concat!($before, "global", $after), $($operands)*, options(nomem, pure)),
                AddressSpace::Shared => asm!(concat!($before, "shared", $after), $($operands)*, options(nomem, pure)),
                AddressSpace::Constant => asm!(concat!($before, "const", $after), $($operands)*, options(nomem, pure)),
                AddressSpace::Local => asm!(concat!($before, "local", $after), $($operands)*, options(nomem, pure)),
            }
        }
    };
}

#[inline(always)]
pub fn is_in(pointer: *const u8, space: AddressSpace) -> bool {
    let answer: u32;
    for_space!(space, "{{ .reg .pred p; isspacep.", " p, {1}; selp.u32 {0}, 1, 0, p; }}", out(reg32) answer, in(reg64) pointer as usize);
    answer != 0
}

#[inline(always)]
pub fn within(pointer: *const u8, space: AddressSpace) -> *const u8 {
    let address: usize;
    for_space!(space, "cvta.to.", ".u64 {}, {};", out(reg64) address, in(reg64) pointer as usize);
    address as *const u8
}

#[inline(always)]
pub fn generic(pointer: *const u8, space: AddressSpace) -> *const u8 {
    let address: usize;
    for_space!(space, "cvta.", ".u64 {}, {};", out(reg64) address, in(reg64) pointer as usize);
    address as *const u8
}
