//! The shape that a map or a reduction runs over, and positions in it.

use crate::Index;

/// The shape that a pattern runs over.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Extent {
    /// The number of elements.
    pub len: usize,
    /// The size of each dimension, outermost first. Only the pattern's own are read.
    pub sizes: [usize; 3],
    /// 1 if the launch has a thread for each index, with the last axis along x, and can number them in 32 bits.
    pub is_covered: usize,
}

impl Extent {
    /// The position of element `first + offset`. A packet's elements share the divisions.
    #[inline(always)]
    pub fn index<const N: usize>(&self, mut first: usize, offset: usize) -> Index<N> {
        const { assert!(N >= 1 && N <= 3, "an `Index` has one, two or three dimensions") };
        let mut index = [0; N];
        for axis in (1..N).rev() {
            let size = self.sizes[axis].max(1);
            (first, index[axis]) = (first / size, first % size);
        }
        index[0] = first;
        for _ in 0..offset {
            index = self.following(index);
        }
        Index(index)
    }

    /// The next position in row-major order.
    #[inline(always)]
    pub(super) fn following<const N: usize>(&self, mut index: [usize; N]) -> [usize; N] {
        index[N - 1] += 1;
        for axis in (1..N).rev() {
            if index[axis] == self.sizes[axis] {
                index[axis] = 0;
                index[axis - 1] += 1;
            }
        }
        index
    }
}
