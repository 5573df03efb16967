//! A file's memory, which other processes may map too.

use std::fs::File;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};

use super::{Allocation, Context, Memory};
use crate::driver;

pub(crate) struct MappedMemory {
    map: MmapRaw,
    is_pinned: bool,
}

impl MappedMemory {
    pub fn address(&self) -> usize {
        self.map.as_ptr() as usize
    }
}

impl Drop for MappedMemory {
    fn drop(&mut self) {
        if self.is_pinned {
            // SAFETY: its allocation has waited for the GPU. If this fails, the context is lost.
            _ = unsafe { driver::unpin(self.address()) };
        }
    }
}

impl Allocation {
    /// The first `bytes` of a file, which a GPU can copy without the host's help. `None` if the system refuses.
    pub fn mapped(context: &Arc<Context>, file: &File, bytes: usize) -> Option<Self> {
        let map = MmapOptions::new().len(bytes).map_raw(file).ok()?;
        // SAFETY: it is unpinned before it is unmapped.
        let pinned = context.gpu().map(|gpu| gpu.call(|| unsafe { driver::pin(map.as_ptr() as usize, bytes) }));
        let is_pinned = pinned.transpose().ok()?.is_some();
        Some(Self::adopt(context, Memory::Mapped(MappedMemory { map, is_pinned }), bytes))
    }
}
