//! Which context is current on a thread, and whose memory an address is.

use std::ops::Range;
use std::ptr::null_mut;

use cust::context::Context;
use cust::sys::{self, CUpointer_attribute};

use super::{Outcome, check};

/// Makes current again, when it is dropped on the same thread, the context that it found there. That may be none.
#[must_use]
pub(crate) struct Visit {
    /// `None` if there is nothing to undo.
    found: Option<usize>,
}

impl Visit {
    /// For code that will change the context itself.
    pub fn begin() -> Self {
        let mut found = null_mut();
        // SAFETY: it writes one handle.
        let outcome = check(unsafe { sys::cuCtxGetCurrent(&mut found) });
        Self { found: outcome.ok().map(|()| found as usize) }
    }

    /// Makes `context` current. If that fails, so does the call that follows, and that one is reported.
    pub fn to(context: &Context) -> Self {
        let mut visit = Self::begin();
        if visit.found.take_if(|found| *found == context.as_raw() as usize).is_none() {
            // SAFETY: the context is alive.
            unsafe { sys::cuCtxSetCurrent(context.as_raw()) };
        }
        visit
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        // SAFETY: the driver gave this handle. Setting one replaces the top of the thread's stack, and null pops it.
        self.found.inspect(|&found| _ = unsafe { sys::cuCtxSetCurrent(found as sys::CUcontext) });
    }
}

/// The GPU and the reserved addresses of the memory at `address`. It fails for memory that the driver does not know.
pub(crate) fn gpu_memory_at(address: usize) -> Outcome<(usize, Range<usize>)> {
    let ask = |attribute| {
        // The shorter answers fill the low bytes.
        let mut answer = 0usize;
        // SAFETY: none of the attributes below is longer than that.
        check(unsafe { sys::cuPointerGetAttribute((&raw mut answer).cast(), attribute, address as u64) })
            .map(|()| answer)
    };
    let start = ask(CUpointer_attribute::CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)?;
    let bytes = ask(CUpointer_attribute::CU_POINTER_ATTRIBUTE_RANGE_SIZE)?;
    Ok((ask(CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)?, start..start + bytes))
}
