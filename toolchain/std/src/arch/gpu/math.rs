//! What the hardware does in one instruction, or in a few with one rounding.

/// A function that is one instruction with one operand.
macro_rules! unary {
    ($(#[$attribute:meta])* $name:ident: $float:ident, $register:ident, $instruction:expr) => {
        $(#[$attribute])*
        #[inline(always)]
        pub fn $name(x: $float) -> $float {
            let result;
            // SAFETY: it touches only its registers.
            unsafe {
                core::arch::asm!(
                    concat!($instruction, " {}, {};"),
                    out($register) result, in($register) x, options(pure, nomem, nostack),
                );
            }
            result
        }
    };
}

macro_rules! instructions {
    ($($module:ident: $float:ident, $register:ident, $fma:ident $sqrt:ident $floor:ident $ceil:ident;)*) => {$(
        pub mod $module {
            pub use core::intrinsics::{$ceil as ceil, $floor as floor, $fma as fma, $sqrt as sqrt};

            #[inline(always)]
            pub fn max(a: $float, b: $float) -> $float {
                a.max(b)
            }

            #[inline(always)]
            pub fn min(a: $float, b: $float) -> $float {
                a.min(b)
            }

            unary! {
                /// The builder takes LLVM's own form of this instruction to be part of a `%`.
                trunc: $float, $register, concat!("cvt.rzi.", stringify!($float), ".", stringify!($float))
            }
            unary! {
                /// The builder lets no product that assembly reads be fused into a sum.
                #[cfg(gridstride_contraction)]
                rounded: $float, $register, concat!("mov.", stringify!($float))
            }
            #[cfg(not(gridstride_contraction))]
            pub use core::convert::identity as rounded;
        }
    )*};
}

instructions! {
    single: f32, reg32, fmaf32 sqrtf32 floorf32 ceilf32;
    double: f64, reg64, fmaf64 sqrtf64 floorf64 ceilf64;
}

/// The special function unit, whose bits no CPU can give. It takes subnormal numbers to be zero.
#[cfg(gridstride_fast_math)]
pub mod approximate {
    unary!(exp2: f32, reg32, "ex2.approx.ftz.f32");
    unary!(log2: f32, reg32, "lg2.approx.ftz.f32");
    unary!(sin: f32, reg32, "sin.approx.ftz.f32");
    unary!(cos: f32, reg32, "cos.approx.ftz.f32");
    unary!(reciprocal: f32, reg32, "rcp.approx.ftz.f32");
    unary!(rsqrt: f32, reg32, "rsqrt.approx.ftz.f32");
    // These two give 20 bits.
    unary!(rough_reciprocal: f64, reg64, "rcp.approx.ftz.f64");
    unary!(rough_rsqrt: f64, reg64, "rsqrt.approx.ftz.f64");
}
