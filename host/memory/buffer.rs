//! Arrays on a device, and borrowed parts of them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use bytemuck::Pod;

use crate::backend::{Access, Allocation};
use crate::driver::Place;
use crate::types::{Result, require};

/// An array on a device. Operations take `&buffer`, `&mut buffer` or a view of a part.
///
/// Dropping it does not wait. A GPU reuses its memory once the work that is queued on it is done.
pub struct Buffer<T> {
    pub(crate) allocation: Arc<Allocation>,
    element: PhantomData<T>,
}

/// A part of a [`Buffer`], to read.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub(crate) allocation: &'a Arc<Allocation>,
    start: usize,
    len: usize,
    element: PhantomData<T>,
}

/// A part of a [`Buffer`], to write.
pub struct ViewMut<'a, T>(pub(crate) View<'a, T>);

pub(super) const fn check_element<T>() {
    assert!(size_of::<T>() > 0 && align_of::<T>() <= 16, "an element has a size, and an alignment of at most 16");
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(allocation: Arc<Allocation>) -> Self {
        const { check_element::<T>() };
        Self { allocation, element: PhantomData }
    }
}

impl<'a, T: Pod> View<'a, T> {
    /// All the elements of an allocation.
    pub(crate) fn of(allocation: &'a Arc<Allocation>) -> Self {
        Self { allocation, start: 0, len: allocation.bytes / size_of::<T>(), element: PhantomData }
    }

    pub(crate) fn as_bytes(&self) -> View<'a, u8> {
        View {
            allocation: self.allocation,
            start: self.start * size_of::<T>(),
            len: self.bytes(),
            element: PhantomData,
        }
    }

    /// The same elements as `U`s, if they have its size and are aligned for it.
    pub(crate) fn retyped<U: Pod>(&self) -> Option<View<'a, U>> {
        let fits = size_of::<T>() == size_of::<U>() && self.address().is_multiple_of(align_of::<U>());
        fits.then_some(View { allocation: self.allocation, start: self.start, len: self.len, element: PhantomData })
    }

    pub(crate) fn access(&self, writes: bool) -> Access<'a> {
        let start = self.start * size_of::<T>();
        Access { allocation: self.allocation, bytes: start..start + self.bytes(), writes }
    }

    pub(crate) fn address(&self) -> usize {
        self.allocation.address() + self.start * size_of::<T>()
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.address()..self.address() + self.bytes()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// As one end of a copy, with rows `pitch` elements apart.
    pub(crate) fn place(&self, pitch: usize) -> Place {
        Place { address: self.address(), pitch: pitch * size_of::<T>(), on_host: false }
    }
}

impl<'a, T: Pod> View<'a, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A part of it.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the range is out of bounds or backwards.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'a, T>> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        require!(
            start <= end && end <= self.len as u128,
            "the range {start}..{end} is not within an array of {}",
            self.len
        );
        Ok(Self { start: self.start + start as usize, len: (end - start) as usize, ..*self })
    }

    /// The elements before `mid`, and the rest.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if `mid` is past the end.
    pub fn split_at(&self, mid: usize) -> Result<(View<'a, T>, View<'a, T>)> {
        require!(mid <= self.len, "an array of {} cannot be split at {mid}", self.len);
        Ok((self.slice(..mid)?, self.slice(mid..)?))
    }
}

/// The methods of the two types that can be written through.
macro_rules! writable {
    ($($type:ty),*) => {$(
        impl<T: Pod> $type {
            /// The number of elements.
            pub fn len(&self) -> usize {
                View::from(self).len()
            }

            /// Whether there are none.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// A part of it, to read.
            ///
            /// # Errors
            /// As for [`View::slice`].
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
                View::from(self).slice(range)
            }

            /// A part of it, to write.
            ///
            /// # Errors
            /// As for [`View::slice`].
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
                self.slice(range).map(ViewMut)
            }

            /// The elements before `mid` and the rest, to read.
            ///
            /// # Errors
            /// As for [`View::split_at`].
            pub fn split_at(&self, mid: usize) -> Result<(View<'_, T>, View<'_, T>)> {
                View::from(self).split_at(mid)
            }

            /// The elements before `mid` and the rest, to write. One operation can take both, and two
            /// streams can work on one each.
            ///
            /// # Errors
            /// As for [`View::split_at`].
            pub fn split_at_mut(&mut self, mid: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
                self.split_at(mid).map(|(front, back)| (ViewMut(front), ViewMut(back)))
            }
        }

        impl<'a, T: Pod> From<&'a mut $type> for ViewMut<'a, T> {
            fn from(array: &'a mut $type) -> Self {
                Self(View::from(&*array))
            }
        }
    )*};
}

writable!(Buffer<T>, ViewMut<'_, T>);

impl<'a, T: Pod> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::of(&buffer.allocation)
    }
}

impl<'a, T: Pod> From<&'a ViewMut<'_, T>> for View<'a, T> {
    fn from(view: &'a ViewMut<'_, T>) -> Self {
        view.0
    }
}

impl<'a, T: Pod> From<&View<'a, T>> for View<'a, T> {
    fn from(view: &Self) -> Self {
        *view
    }
}

impl<T: Pod> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] on {}", std::any::type_name::<T>(), self.len, self.allocation.context.info.id)
    }
}

impl<T: Pod> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Pod> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        View::from(self).fmt(f)
    }
}
