//! A block's shared memory.

use crate::FaultKind;
use crate::fault::Finding;

/// What every GPU allows a kernel to declare.
const MAX_STATIC_BYTES: usize = 48 << 10;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; 128]);

pub(crate) struct SharedArray {
    /// `None` for the dynamic array.
    id: Option<u64>,
    pub bytes: usize,
    lines: Vec<Line>,
}

impl SharedArray {
    fn new(id: Option<u64>, bytes: usize) -> Self {
        // All ones is a NaN, so a kernel that counts on zeros fails here as it would on a GPU.
        // The spare line keeps the end of one array apart from the start of the next.
        Self { id, bytes, lines: vec![Line([0xff; 128]); bytes / size_of::<Line>() + 1] }
    }

    pub fn start(&self) -> usize {
        self.lines.as_ptr() as usize
    }
}

/// The dynamic array, then each declared array that a thread has asked for.
pub(crate) struct SharedMemory(pub Vec<SharedArray>);

impl SharedMemory {
    pub fn new(dynamic_bytes: usize) -> Self {
        Self(vec![SharedArray::new(None, dynamic_bytes)])
    }

    pub fn dynamic(&mut self) -> (*mut u8, usize) {
        (self.0[0].lines.as_mut_ptr().cast(), self.0[0].bytes)
    }

    pub fn declared(&mut self, id: u64, bytes: usize) -> Result<*mut u8, Finding> {
        let is_it = |array: &&mut SharedArray| array.id == Some(id) && array.bytes == bytes;
        if let Some(array) = self.0.iter_mut().find(is_it) {
            return Ok(array.lines.as_mut_ptr().cast());
        }
        let total = bytes + self.0[1..].iter().map(|array| array.bytes).sum::<usize>();
        if total > MAX_STATIC_BYTES {
            let detail = format!(
                "declares {total} bytes of shared memory, and the limit is {MAX_STATIC_BYTES}; \
                 use dynamic shared memory for more"
            );
            return Err(Finding::new(FaultKind::Resources, detail));
        }
        self.0.push(SharedArray::new(Some(id), bytes));
        self.declared(id, bytes)
    }
}
