//! Conversions of 16-bit floats.

use core::arch::asm;

use half::{bf16, f16};

#[inline(always)]
pub fn from_f16(x: f16) -> f32 {
    let wide;
    // SAFETY: it touches only its registers.
    unsafe { asm!("cvt.f32.f16 {}, {};", out(reg32) wide, in(reg16) x.to_bits(), options(pure, nomem, nostack)) };
    wide
}

#[inline(always)]
pub fn to_f16(x: f32) -> f16 {
    let bits;
    // SAFETY: it touches only its registers.
    unsafe { asm!("cvt.rn.f16.f32 {}, {};", out(reg16) bits, in(reg32) x, options(pure, nomem, nostack)) };
    f16::from_bits(bits)
}

#[inline(always)]
pub fn from_bf16(x: bf16) -> f32 {
    f32::from_bits(u32::from(x.to_bits()) << 16)
}

#[cfg(target_feature = "sm_80")]
#[inline(always)]
pub fn to_bf16(x: f32) -> bf16 {
    let bits;
    // SAFETY: it touches only its registers.
    unsafe { asm!("cvt.rn.bf16.f32 {}, {};", out(reg16) bits, in(reg32) x, options(pure, nomem, nostack)) };
    bf16::from_bits(bits)
}

/// Older GPUs have no such instruction.
#[cfg(not(target_feature = "sm_80"))]
#[inline(always)]
pub fn to_bf16(x: f32) -> bf16 {
    let rounded = x.to_bits().wrapping_add(0x7fff + (x.to_bits() >> 16 & 1));
    if x.is_nan() { bf16::NAN } else { bf16::from_bits((rounded >> 16) as u16) }
}
