//! The whole launch, numbered in 64 bits whatever its shape.

use crate::{arch, block};

/// This block's number in the grid, with x running fastest.
#[inline(always)]
pub fn block_rank() -> usize {
    let ([x, y, z], [width, height, _]) = (arch::block_idx(), arch::grid_dim());
    (z * height + y) as usize * width as usize + x as usize
}

/// The number of blocks in the grid.
#[inline(always)]
pub fn block_count() -> usize {
    let [x, y, z] = arch::grid_dim();
    (y * z) as usize * x as usize
}

/// This thread's number among all the launch's threads.
#[inline(always)]
pub fn thread_rank() -> usize {
    block_rank() * block::thread_count() as usize + block::thread_rank() as usize
}

/// The number of threads in the launch.
#[inline(always)]
pub fn thread_count() -> usize {
    block_count() * block::thread_count() as usize
}

/// The grid-stride loop: this thread's share of `0..len`. Each index goes to exactly one thread.
#[inline(always)]
pub fn stride(len: usize) -> impl Iterator<Item = usize> {
    Stride::new(thread_rank(), thread_count(), len)
}

/// This block's share of `0..len`. All its threads get the same indices, so the loop may hold barriers.
#[inline(always)]
pub fn block_stride(len: usize) -> impl Iterator<Item = usize> {
    Stride::new(block_rank(), block_count(), len)
}

/// `step_by` would divide to count its turns.
pub(crate) struct Stride {
    next: usize,
    step: usize,
    len: usize,
    has_begun: bool,
}

impl Stride {
    #[inline(always)]
    pub fn new(next: usize, step: usize, len: usize) -> Self {
        Self { next, step, len, has_begun: false }
    }
}

impl Iterator for Stride {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        self.next = index.wrapping_add(self.step);
        if index >= self.len {
            return None;
        }
        // On the CPU device most threads have one turn. This has LLVM set up the loop only for those that have more.
        if cfg!(not(target_os = "cuda")) && core::mem::replace(&mut self.has_begun, true) {
            core::hint::cold_path();
            core::hint::black_box(());
        }
        Some(index)
    }
}
