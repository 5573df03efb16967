//! What went wrong in a kernel.

use std::fmt;

/// The kinds of bug that the CPU device reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// Two threads touched the same memory in no fixed order, and one of them wrote.
    Race,
    /// A thread read shared memory that its block had not written.
    UnwrittenRead,
    /// A barrier, shuffle or vote was not reached by all the threads that it waits for, or a
    /// shuffle read a lane that took no part.
    Divergence,
    /// An index or pointer lay outside its array.
    OutOfBounds,
    /// A thread panicked.
    Panic,
    /// The kernel needed more shared memory than a GPU has, or the host had no room for a stack or
    /// for the checker's history.
    Resources,
    /// A pointer was misaligned, or wrote to an array that was passed to be read.
    InvalidAccess,
    /// A thread waits in a loop for something that no running thread will do.
    Hang,
}

/// A bug that the CPU device found in a kernel. Its text gives the source lines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// The kind of bug.
    pub kind: FaultKind,
    /// The kernel's name.
    pub kernel: &'static str,
    /// The index of the block in which it showed.
    pub block: [u32; 3],
    /// The index of the thread in which it showed, then that of the other thread involved, if any.
    pub threads: Vec<[u32; 3]>,
    pub(crate) detail: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kernel, block, thread) = (self.kernel, self.block, self.threads[0]);
        write!(f, "kernel `{kernel}`, block {block:?}, thread {thread:?}: {}", self.detail)
    }
}

impl std::error::Error for Fault {}

/// A fault, before the block that it belongs to has added its own particulars.
pub(crate) struct Finding {
    pub kind: FaultKind,
    pub other_thread: Option<usize>,
    pub detail: String,
}

impl Finding {
    pub fn new(kind: FaultKind, detail: String) -> Self {
        Self { kind, other_thread: None, detail }
    }
}
