//! Arrays that a kernel can index in safe code.

use core::cell::Cell;
use core::ops;

use crate::{arch, grid, unroll};

/// An element's position in an array of `N` dimensions, outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Index<const N: usize>(pub [usize; N]);

/// A kernel's slice. No memory has 2⁴⁸ elements, and knowing so lets LLVM take bounds checks out of more loops.
///
/// # Safety
/// As for [`core::slice::from_raw_parts`].
#[doc(hidden)]
#[inline(always)]
pub unsafe fn __slice<'a, T>(start: *const T, len: usize) -> &'a [T] {
    // SAFETY: the caller's condition.
    unsafe { core::slice::from_raw_parts(start, if size_of::<T>() == 0 { len } else { len & (usize::MAX >> 16) }) }
}

/// An array of `N` dimensions to read, which knows its shape. A kernel or a pattern takes it as `&Shaped<T, N>`,
/// written with that name, and the host passes `(&buffer, shape)`.
///
/// Index it with `u[[row, col]]` or with an [`Index`]. Each axis is checked against the shape.
#[derive(Debug)]
pub struct Shaped<T, const N: usize> {
    start: *const T,
    shape: [usize; N],
}

impl<T, const N: usize> Shaped<T, N> {
    /// # Safety
    /// `start` must point to an array of this shape, which nothing writes while the value lives.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn __new(start: *const T, shape: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "an array has one, two or three dimensions") };
        Self { start, shape }
    }

    /// The size of each dimension, outermost first.
    #[inline(always)]
    pub fn shape(&self) -> [usize; N] {
        self.shape
    }

    /// The element at `index`, or `None` outside the array.
    #[inline(always)]
    pub fn get(&self, index: [usize; N]) -> Option<&T> {
        // SAFETY: the offset is inside the array.
        self.offset(index).map(|offset| unsafe { &*self.start.add(offset) })
    }

    #[inline(always)]
    fn offset(&self, index: [usize; N]) -> Option<usize> {
        let (mut offset, mut is_inside) = (0usize, true);
        unroll!(N, |axis| {
            is_inside &= index[axis] < self.shape[axis];
            offset = offset.wrapping_mul(self.shape[axis]).wrapping_add(index[axis]);
        });
        is_inside.then_some(offset)
    }

    #[inline(always)]
    #[track_caller]
    fn element(&self, index: [usize; N]) -> *const T {
        let Some(offset) = self.offset(index) else {
            // These copies keep the originals in registers.
            let (index, shape) = (index, self.shape);
            panic!("index {index:?} is outside the shape {shape:?}")
        };
        // SAFETY: the offset is inside the array.
        unsafe { self.start.add(offset) }
    }
}

/// An array of `N` dimensions to write, of which each thread holds only its own elements. So no two threads can
/// race, and the kernel needs no `unsafe`.
///
/// ```
/// use gridstride_std::array::Output;
/// use gridstride_std::{kernel, thread};
///
/// #[kernel]
/// pub fn saxpy(a: f32, x: &[f32], y: &mut Output<f32>) {
///     let mut i = thread::block_idx_x() as usize * thread::block_dim_x() as usize + thread::thread_idx_x() as usize;
///     while i < y.len() {
///         y[i] += a * x[i];
///         i += thread::grid_dim_x() as usize * thread::block_dim_x() as usize;
///     }
/// }
/// ```
///
/// A kernel takes it as `&mut Output<T, N>`, written with that name. The host passes `(&mut buffer, shape)`, or in
/// one dimension just `&mut buffer`.
///
/// A thread owns the elements that a grid-stride loop along each axis gives it, and [`Output::indices`] is that loop.
/// The last dimension goes with the launch's x, the one before with y, and the first of three with z. In one
/// dimension the loop is [`grid::stride`], for a launch of any shape. In two, a launch's z extends its y.
///
/// Indexing panics at an element that is outside the array, or is another thread's.
#[derive(Debug)]
pub struct Output<T, const N: usize = 1> {
    array: Shaped<T, N>,
    /// Along each axis, this thread owns `first`, `first + step` and so on.
    first: [usize; N],
    step: [usize; N],
    /// The last element that it used. A loop's next one follows from that, with no division.
    latest: Cell<[usize; N]>,
}

/// This thread's number along `axis` of an array of `rank` dimensions, and how many threads there are along it.
#[inline(always)]
fn place_along(axis: usize, rank: usize) -> (usize, usize) {
    match (rank, axis) {
        (1, _) => (grid::thread_rank(), grid::thread_count()),
        (2, 0) => {
            let ((y, height), (z, depth)) = (place_in_launch(1), place_in_launch(2));
            (z * height + y, depth * height)
        }
        _ => place_in_launch(rank - 1 - axis),
    }
}

#[inline(always)]
fn place_in_launch(axis: usize) -> (usize, usize) {
    let threads = arch::block_dim()[axis] as usize;
    let number = arch::block_idx()[axis] as usize * threads + arch::thread_idx()[axis] as usize;
    (number, arch::grid_dim()[axis] as usize * threads)
}

/// This thread's first place along each axis, and the step to its next.
#[inline(always)]
fn own_places<const N: usize>() -> ([usize; N], [usize; N]) {
    let (mut first, mut step) = ([0; N], [0; N]);
    unroll!(N, |axis| (first[axis], step[axis]) = place_along(axis, N));
    (first, step)
}

/// A grid-stride loop along each axis of `shape`.
#[inline(always)]
pub(crate) fn own_indices<const N: usize>(shape: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    let (first, step) = own_places::<N>();
    let (mut next, mut has_more) = (first, true);
    unroll!(N, |axis| has_more &= first[axis] < shape[axis]);
    core::iter::from_fn(
        #[inline(always)]
        move || {
            let index = has_more.then_some(next)?;
            // Like counting: the last axis moves, and carries into the one before when it runs out.
            has_more = false;
            unroll!(N, |turn| {
                let axis = N - 1 - turn;
                if !has_more {
                    has_more = next[axis] + step[axis] < shape[axis];
                    next[axis] = if has_more { next[axis] + step[axis] } else { first[axis] };
                }
            });
            Some(index)
        },
    )
}

#[allow(clippy::len_without_is_empty, reason = "a kernel compares an index with it")]
impl<T, const N: usize> Output<T, N> {
    /// # Safety
    /// `start` must point to an array of this shape, which the launch uses only through one such value for each thread.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn __new(start: *mut T, shape: [usize; N]) -> Self {
        // SAFETY: no other thread writes the elements that this one is let read.
        let array = unsafe { Shaped::__new(start.cast_const(), shape) };
        let (first, step) = own_places();
        // SAFETY: every axis has a thread. This spares the CPU device a test for each.
        #[cfg(not(target_os = "cuda"))]
        step.iter().for_each(|&step| unsafe { core::hint::assert_unchecked(step != 0) });
        Self { array, first, step, latest: Cell::new(first) }
    }

    /// The size of each dimension, outermost first.
    #[inline(always)]
    pub fn shape(&self) -> [usize; N] {
        self.array.shape
    }

    /// The number of elements of all threads together.
    #[inline(always)]
    pub fn len(&self) -> usize {
        let mut len = 1;
        unroll!(N, |axis| len *= self.array.shape[axis]);
        len
    }

    /// The indices of this thread's own elements, in row-major order.
    #[inline(always)]
    pub fn indices(&self) -> impl Iterator<Item = [usize; N]> + use<T, N> {
        own_indices(self.shape())
    }

    #[inline(always)]
    #[track_caller]
    fn element(&self, index: [usize; N]) -> *const T {
        let element = self.array.element(index);
        let (first, step, latest, mut is_own) = (self.first, self.step, self.latest.get(), true);
        unroll!(N, |axis| {
            let (place, step) = (index[axis], step[axis]);
            let follows = place == first[axis] || place == latest[axis] || place == latest[axis] + step;
            is_own &= follows || place % step == first[axis];
        });
        if !is_own {
            // These copies keep the originals in registers.
            let (index, first, step) = (index, first, step);
            panic!(
                "element {index:?} of an output is another thread's. This thread's start at {first:?}, and are {step:?} apart"
            );
        }
        self.latest.set(index);
        element
    }
}

macro_rules! indexing {
    ($([$($generics:tt)*] $rank:tt, $type:ty, |$index:ident| $places:expr;)*) => {$(
        indexing!(@read Shaped [$($generics)*] $rank, $type, |$index| $places);
        indexing!(@read Output [$($generics)*] $rank, $type, |$index| $places);

        impl<T, $($generics)*> ops::IndexMut<$type> for Output<T, $rank> {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, $index: $type) -> &mut T {
                // SAFETY: the element is this thread's alone, and `self` is its only way there.
                unsafe { &mut *self.element($places).cast_mut() }
            }
        }
    )*};
    (@read $array:ident [$($generics:tt)*] $rank:tt, $type:ty, |$index:ident| $places:expr) => {
        impl<T, $($generics)*> ops::Index<$type> for $array<T, $rank> {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, $index: $type) -> &T {
                // SAFETY: the element is inside the array, and no other thread writes it.
                unsafe { &*self.element($places) }
            }
        }
    };
}

indexing! {
    [] 1, usize, |index| [index];
    [const N: usize] N, [usize; N], |index| index;
    [const N: usize] N, Index<N>, |index| index.0;
}
