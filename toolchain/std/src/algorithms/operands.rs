//! The arrays that a pattern walks in step.

use super::tuning::SCAN;
use crate::{Pod, arch, global, thread, unroll};

/// An array to read (`*const T`), one to update (`*mut T`), a pair of operands, or none.
pub trait Operands: Copy {
    /// One element of each array.
    type Item: Copy;

    /// Whether packets of `W` can be moved whole.
    fn are_aligned<const W: usize>(self) -> bool;

    /// Reads the `W` items from `first`.
    ///
    /// # Safety
    /// They must exist, and no other thread may use them. If `aligned`, `are_aligned` must hold and
    /// `first` must be a multiple of `W`.
    unsafe fn load<const W: usize>(self, first: usize, aligned: bool) -> [Self::Item; W];

    /// Writes back the elements of the arrays that are updated.
    ///
    /// # Safety
    /// As for `load`.
    #[inline(always)]
    unsafe fn store<const W: usize>(self, _first: usize, _aligned: bool, _items: [Self::Item; W]) {}

    /// Reads one item, in a plain loop that the checker never watches.
    ///
    /// # Safety
    /// It must exist, and no other thread may use it.
    unsafe fn get(self, index: usize) -> Self::Item;

    /// Writes it back in the same way.
    ///
    /// # Safety
    /// As for `get`.
    #[inline(always)]
    unsafe fn set(self, _index: usize, _item: Self::Item) {}

    /// Tells a CPU's cache that a plain loop will soon read `len` items, which need not exist.
    #[cfg(not(target_os = "cuda"))]
    #[inline(always)]
    fn expect(self, _first: usize, _len: usize) {}

    /// Has a block of `SCAN.threads` start to bring `len` items into the cache, if they are `wanted`.
    ///
    /// # Safety
    /// Wanted items must exist.
    #[inline(always)]
    unsafe fn prefetch(self, _wanted: bool, _first: usize, _len: usize) {}
}

impl Operands for () {
    type Item = ();

    #[inline(always)]
    fn are_aligned<const W: usize>(self) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn load<const W: usize>(self, _: usize, _: bool) -> [(); W] {
        [(); W]
    }

    #[inline(always)]
    unsafe fn get(self, _: usize) {}
}

impl<T: Pod> Operands for *const T {
    type Item = T;

    #[inline(always)]
    fn are_aligned<const W: usize>(self) -> bool {
        global::is_aligned::<T, W>(self)
    }

    #[inline(always)]
    unsafe fn load<const W: usize>(self, first: usize, aligned: bool) -> [T; W] {
        let mut items = [T::zeroed(); W];
        // SAFETY: the caller's condition.
        unsafe {
            match aligned {
                true => items = global::read_packet(self, first),
                false => unroll!(W, |i| items[i] = global::read(self, first + i)),
            }
        }
        items
    }

    #[inline(always)]
    unsafe fn get(self, index: usize) -> T {
        // SAFETY: the caller's condition.
        unsafe { *self.add(index) }
    }

    #[cfg(not(target_os = "cuda"))]
    #[inline(always)]
    fn expect(self, first: usize, len: usize) {
        arch::expect(self.wrapping_add(first).cast(), len * size_of::<T>());
    }

    #[inline(always)]
    unsafe fn prefetch(self, wanted: bool, first: usize, len: usize) {
        const LINE_BYTES: usize = 128;
        let (start, bytes) = (self.wrapping_add(first).cast::<u8>(), len * size_of::<T>());
        for row in 0..bytes.div_ceil(SCAN.threads as usize * LINE_BYTES) {
            let offset = (row * SCAN.threads as usize + thread::thread_idx_x() as usize) * LINE_BYTES;
            // SAFETY: the caller's condition.
            unsafe { arch::prefetch_if(wanted & (offset < bytes), start.wrapping_add(offset)) };
        }
    }
}

impl<T: Pod> Operands for *mut T {
    type Item = T;

    #[inline(always)]
    fn are_aligned<const W: usize>(self) -> bool {
        self.cast_const().are_aligned::<W>()
    }

    #[inline(always)]
    unsafe fn load<const W: usize>(self, first: usize, aligned: bool) -> [T; W] {
        // SAFETY: the caller's condition.
        unsafe { self.cast_const().load(first, aligned) }
    }

    #[inline(always)]
    unsafe fn store<const W: usize>(self, first: usize, aligned: bool, items: [T; W]) {
        // SAFETY: the caller's condition.
        unsafe {
            match aligned {
                true => global::write_packet(self, first, items),
                false => unroll!(W, |i| global::write(self, first + i, items[i])),
            }
        }
    }

    #[inline(always)]
    unsafe fn get(self, index: usize) -> T {
        // SAFETY: the caller's condition.
        unsafe { *self.add(index) }
    }

    #[inline(always)]
    unsafe fn set(self, index: usize, item: T) {
        // SAFETY: the caller's condition.
        unsafe { *self.add(index) = item }
    }

    #[cfg(not(target_os = "cuda"))]
    #[inline(always)]
    fn expect(self, first: usize, len: usize) {
        self.cast_const().expect(first, len);
    }

    #[inline(always)]
    unsafe fn prefetch(self, wanted: bool, first: usize, len: usize) {
        // SAFETY: the caller's condition.
        unsafe { self.cast_const().prefetch(wanted, first, len) }
    }
}

/// An array that is written without being read.
#[derive(Clone, Copy)]
pub struct Written<T>(pub *mut T);

impl<T: Pod> Operands for Written<T> {
    type Item = T;

    #[inline(always)]
    fn are_aligned<const W: usize>(self) -> bool {
        self.0.are_aligned::<W>()
    }

    #[inline(always)]
    unsafe fn load<const W: usize>(self, _: usize, _: bool) -> [T; W] {
        [T::zeroed(); W]
    }

    #[inline(always)]
    unsafe fn store<const W: usize>(self, first: usize, aligned: bool, items: [T; W]) {
        // SAFETY: the caller's condition.
        unsafe { self.0.store(first, aligned, items) }
    }

    #[inline(always)]
    unsafe fn get(self, _: usize) -> T {
        T::zeroed()
    }

    #[inline(always)]
    unsafe fn set(self, index: usize, item: T) {
        // SAFETY: the caller's condition.
        unsafe { self.0.set(index, item) }
    }
}

impl<A: Operands, B: Operands> Operands for (A, B) {
    type Item = (A::Item, B::Item);

    #[inline(always)]
    fn are_aligned<const W: usize>(self) -> bool {
        self.0.are_aligned::<W>() & self.1.are_aligned::<W>()
    }

    #[inline(always)]
    unsafe fn load<const W: usize>(self, first: usize, aligned: bool) -> [Self::Item; W] {
        // SAFETY: the caller's condition.
        let (a, b) = unsafe { (self.0.load::<W>(first, aligned), self.1.load::<W>(first, aligned)) };
        let mut items = [(a[0], b[0]); W];
        unroll!(W, |i| items[i] = (a[i], b[i]));
        items
    }

    #[inline(always)]
    unsafe fn store<const W: usize>(self, first: usize, aligned: bool, items: [Self::Item; W]) {
        let (mut a, mut b) = ([items[0].0; W], [items[0].1; W]);
        unroll!(W, |i| (a[i], b[i]) = items[i]);
        // SAFETY: the caller's condition.
        unsafe {
            self.0.store(first, aligned, a);
            self.1.store(first, aligned, b);
        }
    }

    #[inline(always)]
    unsafe fn get(self, index: usize) -> Self::Item {
        // SAFETY: the caller's condition.
        unsafe { (self.0.get(index), self.1.get(index)) }
    }

    #[inline(always)]
    unsafe fn set(self, index: usize, (a, b): Self::Item) {
        // SAFETY: the caller's condition.
        unsafe {
            self.0.set(index, a);
            self.1.set(index, b);
        }
    }

    #[cfg(not(target_os = "cuda"))]
    #[inline(always)]
    fn expect(self, first: usize, len: usize) {
        self.0.expect(first, len);
        self.1.expect(first, len);
    }

    #[inline(always)]
    unsafe fn prefetch(self, wanted: bool, first: usize, len: usize) {
        // SAFETY: the caller's condition.
        unsafe {
            self.0.prefetch(wanted, first, len);
            self.1.prefetch(wanted, first, len);
        }
    }
}
