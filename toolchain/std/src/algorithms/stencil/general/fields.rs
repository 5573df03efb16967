//! A rule's read-only fields, as a list of nested pairs.

use super::patch::{Patch, part};
use super::place::Place;
use crate::algorithms::stencil::neighbours::Reading;
use crate::arch::prefetch_if;

/// A field in memory, of which a rule reads a `K` for each cell.
#[derive(Clone, Copy)]
pub struct Source<K: Reading> {
    /// The field, laid out as the one that is stepped.
    pub array: *const K::Item,
    /// All ones, or zero where the array is one packet that stands for every cell.
    pub mask: usize,
}

impl<K: Reading> Source<K> {
    #[inline(always)]
    pub(super) fn whole(array: *const K::Item) -> Self {
        Self { array, mask: usize::MAX }
    }
}

/// `()`, or a [`Source`] and more fields.
pub trait Fields: Copy {
    /// A thread's cells of each.
    type Patches<const S: usize, const R: usize, const C: usize>;
    /// What the rule is given of each.
    type Values;
    /// The largest radius.
    const RADIUS: usize;

    /// Patches of zeros.
    fn zeroed<const S: usize, const R: usize, const C: usize>() -> Self::Patches<S, R, C>;

    /// Reads a part of each patch. Before the fresh part, it shifts them.
    ///
    /// # Safety
    /// The sources must be fields as the place's job describes them.
    unsafe fn load<T, const PART: u8, const S: usize, const R: usize, const C: usize>(
        self,
        patches: &mut Self::Patches<S, R, C>,
        place: &Place<T, S, R, C>,
    );

    /// What the rule reads at one of the thread's cells.
    fn values<const S: usize, const R: usize, const C: usize>(
        patches: &Self::Patches<S, R, C>,
        at: [isize; 3],
    ) -> Self::Values;

    /// Asks the cache for a cell of each, if it is `wanted`.
    ///
    /// # Safety
    /// If so, the cell must be in the fields.
    unsafe fn prefetch(self, wanted: bool, index: usize);
}

impl Fields for () {
    type Patches<const S: usize, const R: usize, const C: usize> = ();
    type Values = ();
    const RADIUS: usize = 0;

    #[inline(always)]
    fn zeroed<const S: usize, const R: usize, const C: usize>() {}

    #[inline(always)]
    unsafe fn load<T, const PART: u8, const S: usize, const R: usize, const C: usize>(
        self,
        _: &mut (),
        _: &Place<T, S, R, C>,
    ) {
    }

    #[inline(always)]
    fn values<const S: usize, const R: usize, const C: usize>(_: &(), _: [isize; 3]) {}

    #[inline(always)]
    unsafe fn prefetch(self, _: bool, _: usize) {}
}

impl<K: Reading, Rest: Fields> Fields for (Source<K>, Rest) {
    type Patches<const S: usize, const R: usize, const C: usize> = (Patch<K, S, R, C>, Rest::Patches<S, R, C>);
    type Values = (K, Rest::Values);
    const RADIUS: usize = if K::RADIUS > Rest::RADIUS { K::RADIUS } else { Rest::RADIUS };

    #[inline(always)]
    fn zeroed<const S: usize, const R: usize, const C: usize>() -> Self::Patches<S, R, C> {
        (Patch::zeroed(), Rest::zeroed())
    }

    #[inline(always)]
    unsafe fn load<T, const PART: u8, const S: usize, const R: usize, const C: usize>(
        self,
        (first, rest): &mut Self::Patches<S, R, C>,
        place: &Place<T, S, R, C>,
    ) {
        if const { PART == part::FRESH } {
            first.shift();
        }
        // SAFETY: the caller's condition.
        unsafe {
            first.load::<T, PART>(self.0, place);
            self.1.load::<T, PART, S, R, C>(rest, place);
        }
    }

    #[inline(always)]
    fn values<const S: usize, const R: usize, const C: usize>(
        (first, rest): &Self::Patches<S, R, C>,
        at: [isize; 3],
    ) -> Self::Values {
        (first.around(at), Rest::values(rest, at))
    }

    #[inline(always)]
    unsafe fn prefetch(self, wanted: bool, index: usize) {
        // SAFETY: the caller's condition.
        unsafe {
            prefetch_if(wanted & (self.0.mask != 0), self.0.array.wrapping_add(index));
            self.1.prefetch(wanted, index);
        }
    }
}
