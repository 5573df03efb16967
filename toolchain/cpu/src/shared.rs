//! A block's shared memory.

use std::any::TypeId;
use std::ops::Range;

use crate::FaultKind;
use crate::fault::Finding;

/// What every GPU allows a kernel to declare.
pub const MAX_DECLARED_BYTES: usize = 48 << 10;
/// An H100's limit on declared and dynamic memory together.
pub const MAX_SHARED_BYTES: usize = 227 << 10;

/// A NaN as an f32 and as an f64, so that a kernel that counts on zeros fails here as it would on a
/// GPU. No kernel is likely to write it, so a word that has changed was written, even if unseen.
const UNWRITTEN: u32 = 0x7ff9_b5d3;

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u32; 32]);

pub(crate) struct SharedArray {
    /// `None` for the dynamic array.
    site: Option<TypeId>,
    bytes: usize,
    lines: Vec<Line>,
    /// For each byte, whether the checker has seen this block write it.
    written: Vec<bool>,
}

impl SharedArray {
    fn new(site: Option<TypeId>, bytes: usize) -> Self {
        // The spare line keeps the end of one array apart from the start of the next.
        Self { site, bytes, lines: vec![Line([UNWRITTEN; 32]); bytes / size_of::<Line>() + 1], written: Vec::new() }
    }

    pub fn addresses(&self) -> Range<usize> {
        self.lines.as_ptr() as usize..self.lines.as_ptr() as usize + self.bytes
    }

    /// Whether any part of the word around `byte` has changed with no write seen.
    fn was_written_unseen(&self, byte: usize) -> bool {
        let word = self.lines[byte / size_of::<Line>()].0[byte / 4 % 32].to_ne_bytes();
        (0..4).any(|i| word[i] != UNWRITTEN.to_ne_bytes()[i] && self.written.get(byte / 4 * 4 + i) != Some(&true))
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

    pub fn declared(&mut self, site: TypeId, bytes: usize) -> Result<*mut u8, Finding> {
        if let Some(array) = self.0.iter_mut().find(|array| array.site == Some(site)) {
            return Ok(array.lines.as_mut_ptr().cast());
        }
        let (dynamic, declared) = (self.0[0].bytes, bytes + self.0[1..].iter().map(|array| array.bytes).sum::<usize>());
        let detail = if declared > MAX_DECLARED_BYTES {
            format!("and the limit is {MAX_DECLARED_BYTES}; use dynamic shared memory for more")
        } else if declared + dynamic > MAX_SHARED_BYTES {
            format!("and is given {dynamic} of dynamic shared memory; the limit for both is {MAX_SHARED_BYTES}")
        } else {
            self.0.push(SharedArray::new(Some(site), bytes));
            return self.declared(site, bytes);
        };
        Err(Finding::new(FaultKind::Resources, format!("declares {declared} bytes of shared memory, {detail}")))
    }

    pub fn holds(&self, address: usize) -> bool {
        self.0.iter().any(|array| array.addresses().contains(&address))
    }

    /// Makes all of it unwritten again.
    pub fn forget(&mut self) {
        for array in &mut self.0 {
            array.lines.fill(Line([UNWRITTEN; 32]));
            array.written.clear();
        }
    }

    /// Notes an access that is within one array. Returns false if it reads what nothing has written.
    pub fn touch(&mut self, addresses: Range<usize>, reads: bool, writes: bool) -> bool {
        let Some(array) = self.0.iter_mut().find(|array| array.addresses().contains(&addresses.start)) else {
            return true;
        };
        array.written.resize(array.bytes, false);
        let bytes = addresses.start - array.addresses().start..addresses.end - array.addresses().start;
        let is_sound = !reads || bytes.clone().all(|byte| array.written[byte] || array.was_written_unseen(byte));
        if writes {
            array.written[bytes].fill(true);
        }
        is_sound
    }
}
