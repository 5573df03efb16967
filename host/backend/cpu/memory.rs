//! The CPU device's memory.

use std::alloc::{self, Layout};

use crate::backend::{Context, lock};

/// Arrays start on a cache line, so that no vector straddles two.
const CACHE_LINE: usize = 64;

pub(crate) struct HostMemory(usize, Layout);

impl HostMemory {
    pub fn zeroed(context: &Context, bytes: usize) -> Option<Self> {
        // The system would promise memory that it does not have, and kill us when we touch it.
        let fits = lock(&context.usage).allocated_bytes.saturating_add(bytes) <= context.info.memory_bytes;
        // If the allocator did the aligning, it would also write every zero.
        let layout = Layout::array::<u8>(bytes.checked_add(CACHE_LINE)?).ok().filter(|_| fits)?;
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc_zeroed(layout) } as usize;
        (start != 0).then(|| Self(start, layout)).inspect(Self::ask_for_huge_pages)
    }

    pub fn address(&self) -> usize {
        self.0.next_multiple_of(CACHE_LINE)
    }

    /// With small pages, first touching an array takes longer than most operations on it.
    fn ask_for_huge_pages(&self) {
        #[cfg(target_os = "linux")]
        {
            const HUGE_PAGE: usize = 2 << 20;
            let (first, end) = (self.0.next_multiple_of(HUGE_PAGE), (self.0 + self.1.size()) / HUGE_PAGE * HUGE_PAGE);
            if first < end {
                // SAFETY: the pages are ours, and the advice changes no contents.
                unsafe { libc::madvise(first as *mut _, end - first, libc::MADV_HUGEPAGE) };
            }
        }
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.0 as *mut u8, self.1) };
    }
}
