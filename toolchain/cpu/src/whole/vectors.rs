//! Compiles a loop once for each set of vector instructions, and picks among them as the program runs.
//!
//! Only code that is inlined into the closure gets them. Every 64-bit Arm processor has NEON, so it needs one copy.

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

/// Calls `work(output, has_avx512)`. The compiler knows that nothing else which it uses overlaps `output`.
#[cfg_attr(debug_assertions, multiversion(targets("x86_64+avx2+fma+bmi1+bmi2")))]
#[cfg_attr(
    not(debug_assertions),
    multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw+fma+bmi1+bmi2", "x86_64+avx2+fma+bmi1+bmi2"))
)]
pub fn vectorised_into<T, R>(output: &mut [T], work: impl FnOnce(&mut [T], bool) -> R) -> R {
    work(output, target_cfg_f!(target_feature = "avx512f"))
}

/// Calls `work`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    vectorised_into::<(), R>(
        &mut [],
        #[inline(always)]
        |_, _| work(),
    )
}
