//! Arrays on a device, and borrowed parts of them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use crate::backend::{Allocation, Place};
use crate::error::require;
use crate::{Pod, Result};

/// An array on a device. Operations take `&buffer`, `&mut buffer` or a view of a part.
///
/// Dropping it waits for the device's queued work.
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

pub(crate) const fn check_element<T>() {
    assert!(size_of::<T>() > 0 && align_of::<T>() <= 16, "an element has a size, and an alignment of at most 16");
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(allocation: Allocation) -> Self {
        const { check_element::<T>() };
        Self { allocation: Arc::new(allocation), element: PhantomData }
    }
}

impl<'a, T: Pod> View<'a, T> {
    /// The first `len` elements of an allocation, whatever it was made for.
    pub(crate) fn of(allocation: &'a Arc<Allocation>, len: usize) -> Self {
        assert!(len * size_of::<T>() <= allocation.bytes, "a view must fit its allocation");
        Self { allocation, start: 0, len, element: PhantomData }
    }

    pub(crate) fn address(&self) -> usize {
        self.allocation.address() + self.start * size_of::<T>()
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
        Self::of(&buffer.allocation, buffer.allocation.bytes / size_of::<T>())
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
