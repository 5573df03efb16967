use core::fmt;

use bytemuck::{Pod, Zeroable};
use cuda_std::__private::tuning::REDUCTION;
use cuda_std::__private::{Reducer, combine_by_warps, opaque_word};
use cuda_std::warp::WARP_SIZE;
use cuda_std::{block, shared};

use super::extreme::Best;
use super::{Extreme, Squares, Sum};
use crate::number::Float;

/// An array's diagnostics, from one pass over it. Each has the bits that its own reduction gives.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Stats<T> {
    len: u64,
    argmin: u64,
    argmax: u64,
    spare: u64,
    sum: T,
    sum_squares: T,
    norm: T,
    min: T,
    max: T,
    unused: [T; 3],
}

// SAFETY: the fields are `Pod`, and eight `T`s fill whole 64-bit words. So do the four `u64`s for a
// `T` aligned to 16, the most that a buffer's element may be.
unsafe impl<T: Pod> Zeroable for Stats<T> {}
// SAFETY: as above.
unsafe impl<T: Pod> Pod for Stats<T> {}

impl<T: Copy> Stats<T> {
    /// The sum of the elements.
    pub fn sum(&self) -> T {
        self.sum
    }

    /// The sum of their squares.
    pub fn sum_squares(&self) -> T {
        self.sum_squares
    }

    /// The L2 norm.
    pub fn norm(&self) -> T {
        self.norm
    }

    /// The smallest element, if there is any. NaN wins, and -0 is below +0.
    pub fn min(&self) -> Option<T> {
        (self.len > 0).then_some(self.min)
    }

    /// The largest element, if there is any. NaN wins, and -0 is below +0.
    pub fn max(&self) -> Option<T> {
        (self.len > 0).then_some(self.max)
    }

    /// The flat index of the first NaN, or else of the first smallest element.
    pub fn argmin(&self) -> Option<usize> {
        (self.len > 0).then_some(self.argmin as usize)
    }

    /// The flat index of the first NaN, or else of the first largest element.
    pub fn argmax(&self) -> Option<usize> {
        (self.len > 0).then_some(self.argmax as usize)
    }

    /// Assembles the diagnostics of `len` elements. Each extreme is a value and its index.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __new(len: usize, [sum, sum_squares, norm]: [T; 3], min: (T, u64), max: (T, u64)) -> Self {
        let ((min, argmin), (max, argmax)) = (min, max);
        Self { len: len as u64, argmin, argmax, spare: 0, sum, sum_squares, norm, min, max, unused: [sum; 3] }
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Stats<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stats")
            .field("sum", &self.sum)
            .field("sum_squares", &self.sum_squares)
            .field("norm", &self.norm)
            .field("min", &self.min())
            .field("max", &self.max())
            .field("argmin", &self.argmin())
            .field("argmax", &self.argmax())
            .finish()
    }
}

/// Runs the four operators behind [`Stats`] side by side.
#[derive(Clone, Copy)]
pub struct AllStats;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Running<T> {
    sum: f64,
    squares: [f64; 3],
    min: Best<T>,
    max: Best<T>,
}

// SAFETY: the fields are `Pod`, and two `Best`s fill whole 64-bit words.
unsafe impl<T: Float> Zeroable for Running<T> {}
// SAFETY: as above.
unsafe impl<T: Float> Pod for Running<T> {}

impl<T: Float> Running<T> {
    /// The diagnostics, once all `len` elements are in.
    #[inline(always)]
    pub fn finish(self, len: usize) -> Stats<T> {
        let sums = [T::narrow(self.sum), Squares::total(self.squares), Squares::norm(self.squares)];
        Stats::__new(len, sums, (self.min.value(), self.min.index()), (self.max.value(), self.max.index()))
    }
}

impl<T: Float> Reducer<T> for AllStats {
    type Accumulator = Running<T>;

    #[inline(always)]
    fn identity(&self) -> Running<T> {
        Running { sum: 0.0, squares: [0.0; 3], min: Extreme::<false>.identity(), max: Extreme::<true>.identity() }
    }

    #[inline(always)]
    fn fold(&self, total: Running<T>, index: usize, x: &mut T) -> Running<T> {
        let has_nan = total.min.is_nan();
        Running {
            sum: Sum.fold(total.sum, index, x),
            squares: Squares.fold(total.squares, index, x),
            min: Extreme::<false>::take_in(total.min, has_nan, index, *x),
            max: Extreme::<true>::take_in(total.max, has_nan, index, *x),
        }
    }

    #[inline(always)]
    fn combine(&self, a: Running<T>, b: Running<T>) -> Running<T> {
        Running {
            sum: a.sum + b.sum,
            squares: Reducer::<T>::combine(&Squares, a.squares, b.squares),
            min: Extreme::<false>.combine(a.min, b.min),
            max: Extreme::<true>.combine(a.max, b.max),
        }
    }

    #[inline(always)]
    unsafe fn combine_warp(&self, count: u32, own: Running<T>) -> Option<Running<T>> {
        // SAFETY: the caller's condition.
        unsafe {
            let (min, max) =
                (Extreme::<false>.combine_warp(count, own.min), Extreme::<true>.combine_warp(count, own.max));
            let sum = Reducer::<T>::combine_warp(&Sum, count, own.sum);
            let squares = Reducer::<T>::combine_warp(&Squares, count, own.squares);
            Some(Running { sum: sum?, squares: squares?, min: min?, max: max? })
        }
    }

    /// For f32, a block of whole warps takes all four operators at once.
    #[inline(always)]
    unsafe fn combine_block(&self, own: Running<T>) -> Option<Running<T>> {
        // SAFETY: the caller's condition, and the block agrees on the branch.
        unsafe {
            if size_of::<T>() == 4 && block::thread_count().is_multiple_of(WARP_SIZE) {
                return combine_by_warps(self, own);
            }
            // One operator at a time, while the rest wait in shared memory. That leaves the registers for a second
            // block.
            let (waiting, found) = (shared![[f64; 4]; REDUCTION.threads as usize], shared![Best<T>; 2]);
            let rank = || opaque_word(block::thread_rank() as i32) as usize;
            waiting.write(rank(), [own.sum, own.squares[0], own.squares[1], own.squares[2]]);
            Extreme::<false>.combine_block(own.min).inspect(|&min| found.write(0, min));
            Extreme::<true>.combine_block(own.max).inspect(|&max| found.write(1, max));
            let [sum, squares @ ..] = waiting.read(rank());
            let (sum, squares) =
                (Reducer::<T>::combine_block(&Sum, sum), Reducer::<T>::combine_block(&Squares, squares));
            Some(Running { sum: sum?, squares: squares?, min: found.read(0), max: found.read(1) })
        }
    }
}
