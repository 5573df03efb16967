//! Where a reduction of many parts of an array leaves their totals.

use crate::{Pod, global, unroll};

/// The elements that one total stands for: `len` of them from `first`, `step` apart.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Part {
    pub first: usize,
    pub step: usize,
    pub len: usize,
}

/// An array of results, and how an accumulator `A` becomes one.
pub trait Results<A> {
    /// Writes the `N` results from `index`. Each part starts one element after the part before.
    ///
    /// # Safety
    /// They must exist, and be this thread's. `index` must be a multiple of `N`.
    unsafe fn write<const N: usize>(&self, index: usize, totals: [A; N], first_part: Part);
}

impl<A: Copy, R: Pod, F: Fn(A, Part) -> R> Results<A> for (*mut R, F) {
    #[inline(always)]
    unsafe fn write<const N: usize>(&self, index: usize, totals: [A; N], part: Part) {
        let mut results = [R::zeroed(); N];
        unroll!(N, |i| results[i] = self.1(totals[i], Part { first: part.first + i, ..part }));
        // SAFETY: the caller's condition.
        unsafe {
            match N > 1 && global::is_aligned::<R, N>(self.0) {
                true => global::write_packet(self.0, index, results),
                false => unroll!(N, |i| global::write(self.0, index + i, results[i])),
            }
        }
    }
}

/// The first of two kinds of result if the flag is set, or else the second.
pub struct Either<X, Y>(pub bool, pub X, pub Y);

impl<A, X: Results<A>, Y: Results<A>> Results<A> for Either<X, Y> {
    #[inline(always)]
    unsafe fn write<const N: usize>(&self, index: usize, totals: [A; N], part: Part) {
        // SAFETY: the caller's condition.
        unsafe { if self.0 { self.1.write(index, totals, part) } else { self.2.write(index, totals, part) } }
    }
}
