//! What only newer GPUs have an instruction for.

#[cfg(target_feature = "sm_80")]
mod copies {
    use core::arch::asm;

    use crate::arch::SharedAddress;

    #[inline(always)]
    pub unsafe fn copy_if<T: Copy, const W: usize>(wanted: bool, from: *const T, to: SharedAddress, index: usize) {
        macro_rules! copy {
            ($cache:literal) => {
                asm!(
                    "{{ .reg .pred p; setp.ne.u32 p, {}, 0;",
                    concat!("@p cp.async.", $cache, ".shared.global [{}], [{}], {}; }}"),
                    in(reg32) u32::from(wanted), in(reg32) to.at::<T>(index, 0), in(reg64) from,
                    const size_of::<[T; W]>(),
                )
            };
        }
        // SAFETY: the caller's condition. Only 16 bytes can pass by the first cache.
        unsafe { if const { size_of::<[T; W]>() == 16 } { copy!("cg") } else { copy!("ca") } }
    }

    /// Ends a group of copies.
    #[inline(always)]
    pub fn close_group() {
        // SAFETY: it only counts.
        unsafe { asm!("cp.async.commit_group;") };
    }

    /// Waits for all groups but the `LATEST`.
    #[inline(always)]
    pub fn wait_for_all_but<const LATEST: usize>() {
        // SAFETY: it only waits.
        unsafe { asm!("cp.async.wait_group {};", const LATEST) };
    }
}

#[cfg(target_feature = "sm_80")]
pub use self::copies::*;
#[cfg(not(target_feature = "sm_90"))]
pub use crate::arch::stand_ins::mma_m16n8k4;
#[cfg(not(target_feature = "sm_80"))]
pub use crate::arch::stand_ins::{close_group, copy_if, wait_for_all_but};

#[cfg(target_feature = "sm_90")]
#[inline(always)]
pub unsafe fn mma_m16n8k4([a0, a1]: [f64; 2], b: f64, [c0, c1, c2, c3]: [f64; 4]) -> [f64; 4] {
    #[repr(C)]
    struct Sums(f64, f64, f64, f64);
    // As with barriers, LLVM would copy an `asm!` into the arms of a branch.
    unsafe extern "unadjusted" {
        #[link_name = "llvm.nvvm.mma.m16n8k4.row.col.f64"]
        fn mma(a0: f64, a1: f64, b: f64, c0: f64, c1: f64, c2: f64, c3: f64) -> Sums;
    }
    // SAFETY: the caller's condition.
    let Sums(d0, d1, d2, d3) = unsafe { mma(a0, a1, b, c0, c1, c2, c3) };
    [d0, d1, d2, d3]
}
