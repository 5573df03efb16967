//! Sums, norms and extremes. docs/numerics.md states their results and error bounds.

use crate::element::Unary;
use crate::error::require;
use crate::kernels::PTX;
use crate::{Device, ExactSum, Float, Number, Pod, Result, Stats, View, ViewMut};

/// How to add floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SumMethod {
    /// In f64, in an order that depends on the length alone. The same bits on every run and device.
    #[default]
    Tree,
    /// In f64, with an atomic add for each block. The last bits may change from run to run.
    Atomic,
    /// The true sum, rounded once. The same bits for any order of the elements.
    Exact,
}

impl SumMethod {
    fn kernel<T: Float>(self) -> Unary<T, T> {
        match self {
            Self::Tree => T::REDUCTIONS.sum,
            Self::Atomic => T::KERNELS.sum_by_atomics,
            Self::Exact => T::KERNELS.sum_exact,
        }
    }
}

/// Declares a reduction that waits for its result, and its twin that leaves it on the device.
macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident, $into:ident: $bound:ident ($($option:ident: $type:ty)?; $($x:ident),+) -> $result:ty = $kernel:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// [`Error::InvalidInput`](crate::Error::InvalidInput) for another device's array, or for arrays of unequal length.
        pub fn $name<'a, T: $bound>(&self, $($option: $type,)? $($x: impl Into<View<'a, T>>),+) -> Result<$result> {
            self.load(PTX, $kernel)?.run(($($x.into(),)+))
        }

        #[doc = concat!("[`Device::", stringify!($name), "`], left in the one element of `result` with no wait.")]
        ///
        /// # Errors
        /// As for that, and if `result` has another length.
        pub fn $into<'a, T: $bound>(&self, $($option: $type,)? $($x: impl Into<View<'a, T>>,)+ result: impl Into<ViewMut<'a, $result>>) -> Result<()> {
            self.load(PTX, $kernel)?.run_into(($($x.into(),)+), result)
        }
    )*};
}

/// The same for extremes, which an empty array lacks.
macro_rules! extremes {
    ($($(#[$doc:meta])* $name:ident, $into:ident -> $result:ty, $on_device:ty;)*) => {$(
        $(#[$doc])*
        /// `None` if `x` is empty.
        ///
        /// # Errors
        /// [`Error::InvalidInput`](crate::Error::InvalidInput) for another device's array.
        pub fn $name<'a, T: Number>(&self, x: impl Into<View<'a, T>>) -> Result<Option<$result>> {
            let x = x.into();
            let found = self.load(PTX, T::REDUCTIONS.$name)?.run((x,))?;
            Ok((!x.is_empty()).then_some(found as $result))
        }

        #[doc = concat!("[`Device::", stringify!($name), "`], left in the one element of `result` with no wait.")]
        ///
        /// # Errors
        /// As for that, and if `x` is empty or `result` has another length.
        pub fn $into<'a, T: Number>(&self, x: impl Into<View<'a, T>>, result: impl Into<ViewMut<'a, $on_device>>) -> Result<()> {
            self.extreme_into(T::REDUCTIONS.$name, x.into(), result.into())
        }
    )*};
}

impl Device {
    reductions! {
        /// The sum, by [`SumMethod::Tree`]. Integers are added in 64 bits, and wrap.
        sum, sum_into: Number (; x) -> T::Sum = T::REDUCTIONS.sum;
        /// The sum, by the method of your choice.
        ///
        /// ```
        /// # let device = gridstride::Device::auto()?;
        /// let x = device.upload(&[1e100, 1.0, -1e100])?;
        /// assert_eq!(device.sum_with(gridstride::SumMethod::Exact, &x)?, 1.0);
        /// # Ok::<(), gridstride::Error>(())
        /// ```
        sum_with, sum_with_into: Float (method: SumMethod; x) -> T = method.kernel::<T>();
        /// The exact sum before it is rounded, to merge with those of other arrays.
        exact_sum, exact_sum_into: Float (; x) -> ExactSum = T::KERNELS.accumulate_exact;
        /// The dot product.
        dot, dot_into: Float (; x, y) -> T = T::KERNELS.dot;
        /// The sum of the squares.
        sum_squares, sum_squares_into: Float (; x) -> T = T::KERNELS.sum_squares;
        /// The L2 norm. It overflows or underflows only if the result does.
        norm, norm_into: Float (; x) -> T = T::KERNELS.norm;
        /// The sum, the sum of squares, the norm, and both extremes with their positions, in one pass.
        stats, stats_into: Float (; x) -> Stats<T> = T::KERNELS.stats;
    }

    extremes! {
        /// The smallest element. NaN wins, and -0 is below +0.
        min, min_into -> T, T;
        /// The largest element. NaN wins, and -0 is below +0.
        max, max_into -> T, T;
        /// The index of the first NaN, or else of the first smallest element.
        argmin, argmin_into -> usize, u64;
        /// The index of the first NaN, or else of the first largest element.
        argmax, argmax_into -> usize, u64;
    }

    fn extreme_into<'a, T: Number, R: Pod>(
        &self,
        kernel: Unary<T, R>,
        x: View<'a, T>,
        result: ViewMut<'a, R>,
    ) -> Result<()> {
        require!(!x.is_empty(), "an empty array has no smallest or largest element");
        self.load(PTX, kernel)?.run_into((x,), result)
    }
}
