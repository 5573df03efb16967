//! The 16-bit floats of the crate `half`.

use half::{bf16, f16};

use crate::{Pod, arch};

/// `half`'s `f16` or `bf16`. They are for storage: a kernel widens them, computes in `f32`, and narrows the result.
///
/// These give what `to_f32` and `from_f32` give, but for a NaN's bits. On a GPU those take dozens of instructions, and
/// these take one.
///
/// ```
/// use gridstride_std::float::Half;
/// use gridstride_std::half::{bf16, f16};
/// use gridstride_std::map;
///
/// #[map(T = [f16, bf16])]
/// pub fn square<T: Half>(x: &T, y: &mut T) {
///     *y = T::narrow(x.widen() * x.widen());
/// }
/// ```
pub trait Half: Pod + Send + Sync + super::sealed::Sealed {
    /// The same value, exactly.
    fn widen(self) -> f32;
    /// The nearest value, with a tie going to the even one.
    fn narrow(value: f32) -> Self;
}

macro_rules! halves {
    ($($half:ident: $widen:ident $narrow:ident;)*) => {$(
        impl super::sealed::Sealed for $half {}

        impl Half for $half {
            #[inline(always)]
            fn widen(self) -> f32 {
                arch::half::$widen(self)
            }
            #[inline(always)]
            fn narrow(value: f32) -> Self {
                arch::half::$narrow(value)
            }
        }
    )*};
}

halves! {
    f16: from_f16 to_f16;
    bf16: from_bf16 to_bf16;
}
