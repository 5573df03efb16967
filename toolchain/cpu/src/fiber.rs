//! A coroutine that runs kernel threads, one after another, and can stop in the middle of one.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::compiler_fence;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, Yielder};

use crate::fault::Finding;
use crate::thread::{block_idx, thread_idx};
use crate::warp::Exchange;
use crate::{FaultKind, Grid, Site, stacks, whole};

/// Why a thread handed control back.
pub(crate) enum Stop {
    Exited,
    /// It is waiting in a loop for another thread, and can go on at any time. Its registers and
    /// variables are on its stack, from this address up.
    Spinning {
        live_stack: usize,
    },
    /// The same, in a loop that never said so. This is a hash of its registers and variables.
    #[allow(dead_code, reason = "not every system can interrupt a thread")]
    Interrupted {
        state: u64,
    },
    Barrier {
        vote: bool,
        site: Site,
    },
    /// The exchange lives on the thread's stack until it resumes.
    Warp(*const Exchange),
    Failed(Box<Finding>),
}

type Suspender = Yielder<u32, Stop>;

thread_local! {
    static RUNNING: Cell<*const Suspender> = const { Cell::new(std::ptr::null()) };
    /// How many times this core has resumed a thread, and the bounds of that thread's stack.
    static TURN: Cell<(u64, usize, usize)> = const { Cell::new((0, 0, 0)) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

pub(crate) struct Fiber {
    /// `None` only while being dropped.
    coroutine: Option<Coroutine<u32, Stop, (), DefaultStack>>,
    pub stack: Range<usize>,
}

impl Fiber {
    pub fn new(grid: &Grid) -> Result<Box<Self>, Finding> {
        catch_panic_messages();
        let stack = stacks::take(stacks::bytes_for(grid.gpu_stack_bytes))?;
        let range = stack.limit().get()..stack.base().get();
        let (entry, params) = (grid.entry, grid.params);
        let coroutine = Coroutine::with_stack(stack, move |suspender: &Suspender, _| {
            RUNNING.set(suspender);
            loop {
                // SAFETY: the caller of `run` vouches for the kernel and its parameters.
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| unsafe { entry(params) }));
                suspend(outcome.map_or_else(|_| Stop::Failed(last_panic()), |()| Stop::Exited));
            }
        });
        Ok(Box::new(Self { coroutine: Some(coroutine), stack: range }))
    }

    /// Runs until the thread stops. `reply` answers what it was waiting for.
    #[inline]
    pub fn resume(&mut self, reply: u32) -> Stop {
        TURN.set((TURN.get().0 + 1, self.stack.start, self.stack.end));
        let stop = self.coroutine.as_mut().and_then(|coroutine| coroutine.resume(reply).as_yield());
        stop.expect("a fiber never returns")
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        let Some(mut coroutine) = self.coroutine.take() else { return };
        // SAFETY: the stack is idle, or holds a thread of a failed launch, which is abandoned as a
        // GPU would abandon it. Nothing outside the launch points into it.
        unsafe { coroutine.force_reset() };
        stacks::put_back(coroutine.into_stack());
    }
}

/// Hands control from the running kernel thread to its block, and returns the block's reply.
#[inline]
pub(crate) fn suspend(stop: Stop) -> u32 {
    let suspender = RUNNING.replace(std::ptr::null());
    if suspender.is_null() {
        return whole::reply_to(stop);
    }
    compiler_fence(SeqCst);
    // SAFETY: `RUNNING` is set only while its fiber runs, and the suspender lives as long.
    let reply = unsafe { (*suspender).suspend(stop) };
    compiler_fence(SeqCst);
    RUNNING.set(suspender);
    reply
}

/// Runs `action`, which changes what the block's threads share, with no switch to another.
#[inline]
pub(crate) fn uninterrupted<R>(action: impl FnOnce() -> R) -> R {
    let suspender = RUNNING.replace(std::ptr::null());
    compiler_fence(SeqCst);
    let result = action();
    compiler_fence(SeqCst);
    RUNNING.set(suspender);
    result
}

/// The number of the running thread's turn, and its stack, if it is in a kernel's own code.
pub(crate) fn running() -> Option<(u64, Range<usize>)> {
    let (turn, start, end) = TURN.get();
    (!RUNNING.get().is_null()).then_some((turn, start..end))
}

/// Only a panic hook learns the source line. Panics outside kernels go to the earlier hook.
pub(crate) fn catch_panic_messages() {
    static INSTALL: Once = Once::new();
    if std::thread::panicking() {
        return;
    }
    INSTALL.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if RUNNING.get().is_null() && !whole::is_running() {
                return earlier(info);
            }
            // The process is about to end, so there will be no report. Only `Debug` tells the second case.
            if cfg!(panic = "abort") || format!("{info:?}").contains("can_unwind: false") {
                eprintln!("in a kernel, at block {:?}, thread {:?}:", block_idx(), thread_idx());
                // If unwinding has just come to a frame that cannot, this is the panic that began it.
                LAST_PANIC.with_borrow(|cause| eprint!("{cause}{}", if cause.is_empty() { "" } else { "\n" }));
                return earlier(info);
            }
            let place = info.location().map(ToString::to_string).unwrap_or_default();
            LAST_PANIC.set(format!("{} at {place}", info.payload_as_str().unwrap_or("no message")));
        }));
    });
}

pub(crate) fn last_panic() -> Box<Finding> {
    let message = LAST_PANIC.take();
    let is_index = message.contains("out of bounds") || message.contains("out of range for slice");
    let kind = if is_index { FaultKind::OutOfBounds } else { FaultKind::Panic };
    Box::new(Finding::new(kind, format!("panicked: {message}")))
}
