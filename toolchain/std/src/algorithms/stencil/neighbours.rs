//! The neighbourhoods that a [`macro@crate::stencil`] rule can take.
//!
//! West is the lower column, north the lower row, and front the lower plane. A cell is any [`Pod`]
//! of at most 32 bytes, so `[f32; 2]` holds two coupled fields.

use super::general::Padded;
use crate::Pod;
use crate::unroll::unroll_everywhere as unroll;

/// A cell with its neighbours: [`Line`], [`Cross`], [`Square`], [`Star`], [`Axes`] or [`Window`].
#[diagnostic::on_unimplemented(
    message = "a stencil's first parameter is a neighbourhood of `Pod` cells, and `{Self}` is not one",
    note = "write `Line<T>` in 1D, `Cross<T>` or `Square<T>` in 2D, or `Star<T>` in 3D",
    note = "to reach further, write `Axes<T, DIMENSIONS, RADIUS>` or `Window<T, DIMENSIONS, RADIUS>`"
)]
pub trait Neighbours: Copy + sealed::Sealed {
    /// The type of a cell.
    type Cell: Pod;
    /// The number of dimensions of the field.
    const RANK: usize;
    #[doc(hidden)]
    const CORNERS: bool;
    /// Collects the cells, given the one at each offset along the slices, rows and columns.
    /// A 2D field's rows count as slices, each of one row.
    #[doc(hidden)]
    fn gather(at: impl Fn(isize, isize, isize) -> Self::Cell) -> Self;
}

#[allow(missing_docs, reason = "only generated code names these")]
pub(crate) mod sealed {
    pub trait Sealed {}

    /// What a rule reads of a field: a neighbourhood, or the cell alone.
    #[diagnostic::on_unimplemented(
        message = "a rule cannot read `{Self}` from a field",
        note = "a field is read as `&T` for a `Pod` cell, or as a neighbourhood such as `&Cross<T>`"
    )]
    pub trait Reading: Copy {
        type Item: crate::Pod;
        /// Zero for the cell alone, which suits any field.
        const DIMENSIONS: usize;
        const RADIUS: usize;
        const HAS_CORNERS: bool;
        /// Room for so many slices, rows and columns, and for all that they reach.
        type Room<const S: usize, const R: usize, const C: usize>: Copy;
        fn read(at: impl Fn(isize, isize, isize) -> Self::Item) -> Self;
    }
}
pub(crate) use self::sealed::Reading;

impl<T: Pod> Reading for T {
    type Item = T;
    const DIMENSIONS: usize = 0;
    const RADIUS: usize = 0;
    const HAS_CORNERS: bool = false;
    type Room<const S: usize, const R: usize, const C: usize> = [[[T; C]; R]; S];

    #[inline(always)]
    fn read(at: impl Fn(isize, isize, isize) -> T) -> T {
        at(0, 0, 0)
    }
}

macro_rules! neighbours {
    ([$($generics:tt)*] $type:ty, rank 1, $radius:tt, $($rest:tt)*) => {
        neighbours!([$($generics)*] $type, 1, [0, 0, $radius], $($rest)*);
    };
    ([$($generics:tt)*] $type:ty, rank 2, $radius:tt, $($rest:tt)*) => {
        neighbours!([$($generics)*] $type, 2, [$radius, 0, $radius], $($rest)*);
    };
    ([$($generics:tt)*] $type:ty, rank 3, $radius:tt, $($rest:tt)*) => {
        neighbours!([$($generics)*] $type, 3, [$radius, $radius, $radius], $($rest)*);
    };
    ([$($generics:tt)*] $type:ty, $rank:literal, [$slices:tt, $rows:tt, $radius:tt], corners $corners:expr) => {
        impl<$($generics)*> sealed::Sealed for $type {}

        impl<$($generics)*> Neighbours for $type {
            type Cell = T;
            const RANK: usize = $rank;
            const CORNERS: bool = $corners;

            #[inline(always)]
            fn gather(at: impl Fn(isize, isize, isize) -> T) -> Self {
                Self::collect(at)
            }
        }

        impl<$($generics)*> Reading for $type {
            type Item = T;
            const DIMENSIONS: usize = $rank;
            const RADIUS: usize = $radius;
            const HAS_CORNERS: bool = $corners;
            type Room<const S: usize, const R: usize, const C: usize> =
                Padded<Padded<Padded<T, C, $radius>, R, $rows>, S, $slices>;

            #[inline(always)]
            fn read(at: impl Fn(isize, isize, isize) -> T) -> Self {
                Self::collect(at)
            }
        }
    };
}

macro_rules! neighbourhoods {
    ($($(#[$doc:meta])* $name:ident, rank $rank:tt, corners $corners:literal { $($field:ident $offset:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[allow(missing_docs)]
        #[repr(C)]
        pub struct $name<T> {
            $(pub $field: T,)*
        }

        impl<T> $name<T> {
            #[inline(always)]
            fn collect(at: impl Fn(isize, isize, isize) -> T) -> Self {
                Self { $($field: at $offset,)* }
            }
        }

        neighbours!([T: Pod] $name<T>, rank $rank, 1, corners $corners);
    )*};
}

neighbourhoods! {
    /// The 3 points of a 1D field.
    Line, rank 1, corners false { center(0, 0, 0) west(0, 0, -1) east(0, 0, 1) }

    /// The 5 points of a 2D field.
    Cross, rank 2, corners false {
        center(0, 0, 0) north(-1, 0, 0) south(1, 0, 0) west(0, 0, -1) east(0, 0, 1)
    }

    /// The 9 points of a 2D field.
    Square, rank 2, corners true {
        center(0, 0, 0) north(-1, 0, 0) south(1, 0, 0) west(0, 0, -1) east(0, 0, 1)
        north_west(-1, 0, -1) north_east(-1, 0, 1) south_west(1, 0, -1) south_east(1, 0, 1)
    }

    /// The 7 points of a 3D field.
    Star, rank 3, corners false {
        center(0, 0, 0) front(-1, 0, 0) back(1, 0, 0) north(0, -1, 0) south(0, 1, 0)
        west(0, 0, -1) east(0, 0, 1)
    }
}

/// A cell of an `N`-dimensional field, and the cells out to `RADIUS` along each axis. The radius is from 1 to 4.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes<T, const N: usize, const RADIUS: usize> {
    /// The cell itself.
    pub center: T,
    /// For each axis the lower arm and the upper one, each from the centre outwards.
    arms: [[[T; RADIUS]; 2]; N],
}

impl<T: Pod, const N: usize, const RADIUS: usize> Axes<T, N, RADIUS> {
    /// The cell that is `offset` away along `axis`. Axes are in the order of the field's shape.
    ///
    /// # Panics
    /// If there is no such axis, or the offset is beyond the radius.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, axis: usize, offset: isize) -> T {
        let arm = &self.arms[axis][usize::from(offset > 0)];
        if offset == 0 { self.center } else { arm[offset.unsigned_abs() - 1] }
    }

    #[inline(always)]
    fn collect(at: impl Fn(isize, isize, isize) -> T) -> Self {
        let mut arms = [[[T::zeroed(); RADIUS]; 2]; N];
        unroll!(N, |axis| unroll!(2 * at_most(RADIUS, 4), |cell| {
            let (arm, distance) = (cell % 2, cell / 2);
            let mut offset = [0; N];
            offset[axis] = (2 * arm as isize - 1) * (distance as isize + 1);
            let [slice, row, col] = in_three(offset);
            arms[axis][arm][distance] = at(slice, row, col);
        }));
        Self { center: at(0, 0, 0), arms }
    }
}

/// A cell of an `N`-dimensional field, and the whole box around it. `RADIUS` is up to 4 in 1D, 2 in 2D and 1 in 3D.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window<T, const N: usize, const RADIUS: usize> {
    /// The cell itself.
    pub center: T,
    /// In row-major order, and then zeros.
    cells: [T; MOST_IN_A_WINDOW],
}

pub(super) const MOST_IN_A_WINDOW: usize = 27;

impl<T: Pod, const N: usize, const RADIUS: usize> Window<T, N, RADIUS> {
    const SIDE: usize = 2 * RADIUS + 1;

    /// The cell at `offset`, which is in the order of the field's shape.
    ///
    /// # Panics
    /// If it is beyond the radius.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, offset: [isize; N]) -> T {
        let mut index = 0;
        for along in offset {
            assert!(along.unsigned_abs() <= RADIUS, "an offset is beyond the window's radius");
            index = index * Self::SIDE + RADIUS.wrapping_add_signed(along);
        }
        self.cells[index]
    }

    #[inline(always)]
    fn collect(at: impl Fn(isize, isize, isize) -> T) -> Self {
        let mut cells = [T::zeroed(); MOST_IN_A_WINDOW];
        unroll!(at_most(Self::SIDE.pow(N as u32), MOST_IN_A_WINDOW), |index| {
            let (mut offset, mut rest) = ([0; N], index);
            unroll!(N, |axis| {
                (offset[N - 1 - axis], rest) = ((rest % Self::SIDE) as isize - RADIUS as isize, rest / Self::SIDE);
            });
            let [slice, row, col] = in_three(offset);
            cells[index] = at(slice, row, col);
        });
        Self { center: at(0, 0, 0), cells }
    }
}

neighbours!([T: Pod, const RADIUS: usize] Axes<T, 1, RADIUS>, rank 1, RADIUS, corners false);
neighbours!([T: Pod, const RADIUS: usize] Axes<T, 2, RADIUS>, rank 2, RADIUS, corners false);
neighbours!([T: Pod, const RADIUS: usize] Axes<T, 3, RADIUS>, rank 3, RADIUS, corners false);
neighbours!([T: Pod, const RADIUS: usize] Window<T, 1, RADIUS>, rank 1, RADIUS, corners false);
neighbours!([T: Pod, const RADIUS: usize] Window<T, 2, RADIUS>, rank 2, RADIUS, corners true);
neighbours!([T: Pod, const RADIUS: usize] Window<T, 3, RADIUS>, rank 3, RADIUS, corners true);

/// An offset along the slices, rows and columns.
#[inline(always)]
fn in_three<const N: usize>(offset: [isize; N]) -> [isize; 3] {
    [if N > 1 { offset[0] } else { 0 }, if N > 2 { offset[1] } else { 0 }, offset[N - 1]]
}

/// A radius that is too large has an error of its own, and must not cause others.
pub(super) const fn at_most(count: usize, most: usize) -> usize {
    if count < most { count } else { most }
}
