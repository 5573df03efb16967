//! Tasks that hand a value on, each to the next.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::sharing::{Claims, cores, deal};
use super::with_running;
use crate::crew::linger_until;

/// The value, and whose turn it is.
pub struct Relay<T> {
    turn: AtomicUsize,
    value: Cell<T>,
}

impl<T: Copy> Relay<T> {
    /// Waits for what the earlier tasks have left, and leaves `change` of it. Returns what it found.
    pub fn pass(&self, task: usize, change: impl FnOnce(T) -> T) -> T {
        wait_for(&self.turn, task);
        let found = self.value.get();
        self.value.set(change(found));
        self.turn.store(task + 1, Ordering::Release);
        found
    }
}

fn wait_for(turn: &AtomicUsize, task: usize) {
    while !linger_until(|| turn.load(Ordering::Acquire) == task) {
        with_running(|running| running.check());
    }
}

/// As [`share`](super::share), but tasks start in their order. Returns what the last left in the relay.
///
/// # Safety
/// As for that. Each task must pass the relay once, with its own number, before its core claims another.
pub unsafe fn in_order<T: Copy>(tasks: usize, workers: usize, first: T, work: &dyn Fn(Claims<'_>, &Relay<T>)) -> T {
    let relay = Relay { turn: AtomicUsize::new(0), value: Cell::new(first) };
    // SAFETY: the caller's condition, and only the task whose turn it is uses the value.
    unsafe { deal(tasks, workers.clamp(1, cores()), 1, &|claims| work(claims, &relay)) };
    relay.value.get()
}
