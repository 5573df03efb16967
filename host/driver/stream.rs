//! A stream of our own, or another library's.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr::null_mut;

use cust::context::Context;
use cust::stream::Stream;
use cust::sys;

use super::{Outcome, check};

pub(crate) enum AnyStream {
    Owned(Stream),
    Borrowed(ManuallyDrop<Stream>),
}

impl AnyStream {
    /// `None` if the stream is another context's. The default stream is that of the current one.
    ///
    /// # Safety
    /// `handle` must be a stream, and stay one while the result is used.
    pub unsafe fn borrow(handle: *mut c_void, context: &Context) -> Outcome<Option<Self>> {
        let mut owner = null_mut();
        // SAFETY: the caller's condition. A `Stream` is its handle and nothing else.
        unsafe {
            check(sys::cuStreamGetCtx(handle.cast(), &mut owner))?;
            let stream = std::mem::transmute::<*mut c_void, ManuallyDrop<Stream>>(handle);
            Ok((owner == context.as_raw()).then_some(Self::Borrowed(stream)))
        }
    }
}

impl Deref for AnyStream {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        match self {
            Self::Owned(stream) => stream,
            Self::Borrowed(stream) => stream,
        }
    }
}
