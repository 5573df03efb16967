//! Runs an operation over its whole range, as plain loops that share it out among the cores.
//!
//! No GPU threads are imitated. A function that asks is told that it is the only thread of its grid.

mod relay;
mod rounds;
mod sharing;
mod vectors;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

pub use self::relay::{Relay, in_order};
pub use self::rounds::{Turns, in_rounds};
pub use self::sharing::{Claims, cores, each, even_part, share};
pub use self::vectors::{vectorised, vectorised_into};
use crate::fault::Finding;
use crate::fiber::{Stop, catch_panic_messages, last_panic};
use crate::shared::SharedMemory;
use crate::thread::{Surroundings, swap_surroundings};
use crate::warp::Purpose;
use crate::{Crew, Fault, lock, stacks};

/// One operation.
struct Running<'a> {
    crew: &'a Crew,
    constants: &'a [(u64, usize)],
    stack_bytes: usize,
    has_failed: AtomicBool,
    failure: Mutex<Option<Finding>>,
}

thread_local! {
    /// The operation that this core works on, and where its frames start.
    static RUNNING: Cell<(*const Running<'static>, usize)> = const { Cell::new((std::ptr::null(), 0)) };
}

impl Crew {
    /// Runs `work`, which may use this module's functions, and returns the first panic in it. The other arguments are
    /// as in a [`Grid`](crate::Grid).
    pub fn run_whole(
        &self,
        name: &'static str,
        constants: &[(u64, usize)],
        gpu_stack_bytes: usize,
        work: &dyn Fn(),
    ) -> Result<(), Fault> {
        catch_panic_messages();
        let stack_bytes = stacks::bytes_for(gpu_stack_bytes);
        let running =
            Running { crew: self, constants, stack_bytes, has_failed: false.into(), failure: Mutex::default() };
        running.attempt(work);
        lock(&running.failure).take().map_or(Ok(()), |Finding { kind, detail, .. }| {
            Err(Fault { kind, kernel: name, block: [0; 3], threads: vec![[0; 3]], detail })
        })
    }
}

impl Running<'_> {
    /// A host thread's own stack will do, unless the program has asked for a large one.
    fn attempt(&self, work: &dyn Fn()) {
        if self.stack_bytes == stacks::STACK_BYTES {
            return self.attempt_here(work);
        }
        match stacks::take(self.stack_bytes) {
            Ok(mut stack) => {
                corosensei::on_stack(&mut stack, || self.attempt_here(work));
                stacks::put_back(stack);
            }
            Err(finding) => self.fail(finding),
        }
    }

    fn attempt_here(&self, work: &dyn Fn()) {
        let mut own = Surroundings { shared: SharedMemory::new(0), constants: self.constants.to_vec(), checker: None };
        let outer =
            (RUNNING.replace(((&raw const *self).cast(), (&raw const own).addr())), swap_surroundings(&mut own));
        if panic::catch_unwind(AssertUnwindSafe(work)).is_err() {
            self.fail(*last_panic());
        }
        RUNNING.set(outer.0);
        swap_surroundings(outer.1);
    }

    fn fail(&self, finding: Finding) {
        lock(&self.failure).get_or_insert(finding);
        self.has_failed.store(true, Ordering::Relaxed);
    }

    /// Leaves the operation if any core has failed.
    fn check(&self) {
        if self.has_failed.load(Ordering::Relaxed) {
            panic::resume_unwind(Box::new(()));
        }
    }
}

fn with_running<R>(action: impl FnOnce(&Running<'_>) -> R) -> R {
    // SAFETY: the pointer is set only while its operation lives.
    action(unsafe { RUNNING.get().0.as_ref() }.expect(crate::thread::OUTSIDE_KERNEL))
}

pub(crate) fn is_running() -> bool {
    !RUNNING.get().0.is_null()
}

/// Whether this core runs an operation, and `address` is none of that one's local variables.
#[inline(never)]
pub(crate) fn is_off_stack(address: usize) -> bool {
    /// The frame of `attempt_here` may hold some, once the work is inlined.
    const SLACK: usize = 4096;
    let marker = 0u8;
    is_running() && !((&raw const marker).addr()..RUNNING.get().1 + SLACK).contains(&address)
}

/// What a block of one thread replies when that thread stops.
#[cold]
pub(crate) fn reply_to(stop: Stop) -> u32 {
    with_running(|running| {
        let reply = match stop {
            Stop::Barrier { vote, .. } => vote,
            // SAFETY: the exchange is on the caller's stack. A shuffle already has the lane's own value.
            Stop::Warp(exchange) => unsafe { (*exchange).vote || (*exchange).purpose == Purpose::Match },
            Stop::Failed(finding) => {
                running.fail(*finding);
                false
            }
            _ => false,
        };
        running.check();
        reply.into()
    })
}
