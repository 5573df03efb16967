//! Elements as they lie in memory, which for a 16-bit float is not how they are computed with.

use cuda_std::__private::Operands;
use cuda_std::Pod;

use crate::number::Number;

/// An array's element.
pub trait Stored: Pod {
    /// What it is computed with as.
    type Loaded: Number;

    /// The same value, exactly.
    fn load(self) -> Self::Loaded;
    /// The nearest element.
    fn store(value: Self::Loaded) -> Self;
    /// The array, for a reduction to read.
    fn operand(array: *const Self) -> impl Operands<Item = Self::Loaded>;
}

impl<T: Number> Stored for T {
    type Loaded = T;

    #[inline(always)]
    fn load(self) -> T {
        self
    }
    #[inline(always)]
    fn store(value: T) -> T {
        value
    }
    #[inline(always)]
    fn operand(array: *const T) -> impl Operands<Item = T> {
        array
    }
}

#[cfg(any(feature = "for_f16", feature = "for_bf16"))]
mod halves {
    use cuda_std::float::Half;
    use cuda_std::half::{bf16, f16};
    use cuda_std::unroll;

    use super::{Operands, Stored};

    #[derive(Clone, Copy)]
    struct Widened<T>(*const T);

    impl<T: Half> Operands for Widened<T> {
        type Item = f32;

        #[inline(always)]
        fn are_aligned<const W: usize>(self) -> bool {
            self.0.are_aligned::<W>()
        }

        #[inline(always)]
        unsafe fn load<const W: usize>(self, first: usize, aligned: bool) -> [f32; W] {
            // SAFETY: the caller's condition.
            let (halves, mut items) = (unsafe { self.0.load::<W>(first, aligned) }, [0.0; W]);
            unroll!(W, |i| items[i] = halves[i].widen());
            items
        }

        #[inline(always)]
        unsafe fn get(self, index: usize) -> f32 {
            // SAFETY: the caller's condition.
            unsafe { self.0.get(index) }.widen()
        }
    }

    macro_rules! halves {
        ($($half:ident)*) => {$(
            impl Stored for $half {
                type Loaded = f32;

                #[inline(always)]
                fn load(self) -> f32 {
                    self.widen()
                }
                #[inline(always)]
                fn store(value: f32) -> Self {
                    Self::narrow(value)
                }
                #[inline(always)]
                fn operand(array: *const Self) -> impl Operands<Item = f32> {
                    Widened(array)
                }
            }
        )*};
    }

    halves!(f16 bf16);
}
