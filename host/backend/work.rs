//! One piece of work for a queue, and the memory that it uses.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

use gridstride_cpu::Region;
use smallvec::SmallVec;

use super::{Allocation, Launch, Loaded};
use crate::driver::Transfer;

/// `K` and `P` borrow while the work is submitted, and own in a recording.
pub(crate) enum Work<K, P> {
    Launch {
        kernel: K,
        launch: Launch,
        params: P,
    },
    /// Plain loops, which only the CPU device is given.
    Whole {
        name: &'static str,
        run: unsafe fn(*const *const u8),
        params: P,
    },
    Copy(Transfer),
    Zero {
        address: usize,
        bytes: usize,
    },
}

pub(crate) type Borrowed<'a> = Work<&'a Arc<Loaded>, &'a Params>;

/// The part of an allocation that some work reads, or writes too.
#[derive(Clone)]
pub(crate) struct Access<'a> {
    pub allocation: &'a Arc<Allocation>,
    pub bytes: Range<usize>,
    pub writes: bool,
}

/// A kernel's parameters, end to end. A struct's padding is not initialised.
#[derive(Clone, Default)]
pub(crate) struct Params {
    bytes: SmallVec<[MaybeUninit<u8>; 256]>,
    offsets: SmallVec<[usize; 16]>,
    /// The arrays among them, for the checker.
    pub regions: SmallVec<[Region; 8]>,
    /// Addresses that the kernel would have left at zero, to clear if it is cut short.
    pub zero_on_fault: Range<usize>,
    /// A pattern was given atomics. One element can then wait for another, which a plain loop would never reach.
    pub may_wait: bool,
    /// The kernel's blocks wait for each other, so they must all run at once.
    pub is_cooperative: bool,
}

impl Params {
    pub fn push<T: Copy>(&mut self, value: T) {
        self.offsets.push(self.bytes.len());
        // SAFETY: any value's bytes can be viewed as bytes that may be uninitialised.
        let bytes = unsafe { std::slice::from_raw_parts((&raw const value).cast(), size_of::<T>()) };
        self.bytes.extend_from_slice(bytes);
    }

    pub fn count(&self) -> usize {
        self.offsets.len()
    }

    /// What the driver and the CPU device take. Neither needs the parameters to be aligned.
    pub(super) fn pointers(&self) -> SmallVec<[*mut c_void; 16]> {
        self.offsets.iter().map(|&offset| self.bytes[offset..].as_ptr().cast_mut().cast()).collect()
    }
}
