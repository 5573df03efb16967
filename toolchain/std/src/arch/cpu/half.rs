//! Conversions of 16-bit floats.

use half::{bf16, f16};

macro_rules! conversions {
    ($($half:ident: $widen:ident $narrow:ident;)*) => {$(
        #[inline(always)]
        pub fn $widen(x: $half) -> f32 {
            x.to_f32()
        }

        #[inline(always)]
        pub fn $narrow(x: f32) -> $half {
            $half::from_f32(x)
        }
    )*};
}

conversions! {
    f16: from_f16 to_f16;
    bf16: from_bf16 to_bf16;
}
