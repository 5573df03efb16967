//! Tells a block whose threads wait for ever from one that is slow.
//!
//! A stopped thread's registers are on its stack, so a hash of the stack is its whole state. If no
//! thread reaches a new state and no atomic changes anything, nothing ever will.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rustc_hash::{FxBuildHasher, FxHashSet};

/// Each stage of the suspicion lasts at least this long, and at least `ROUNDS` turns of every thread.
const PATIENCE: Duration = Duration::from_millis(700);
const ROUNDS: u32 = 16;
const MAX_STATES: usize = 1 << 16;

/// A hash of some live stack.
///
/// # Safety
/// The addresses must be mapped.
pub(crate) unsafe fn hash_stack(addresses: Range<usize>) -> u64 {
    let words = (addresses.start.next_multiple_of(8)..addresses.end).step_by(8);
    // SAFETY: the caller's condition. The reads are volatile since a stack has gaps that were never written.
    words.fold(0, |hash, address| FxBuildHasher.hash_one((hash, unsafe { (address as *const u64).read_volatile() })))
}

/// A wait that is measured both in time and in rounds.
struct Wait(Instant, u32);

impl Wait {
    fn is_over(wait: &mut Option<Self>) -> bool {
        let Self(start, rounds) = wait.get_or_insert_with(|| Self(Instant::now(), 0));
        *rounds = rounds.saturating_add(1);
        *rounds > ROUNDS && start.elapsed() > PATIENCE
    }
}

/// Watches one block, from one barrier to the next.
pub(crate) struct Watch<'a> {
    /// How many of the launch's workers are not stalled. Any of them may yet end this block's wait.
    active: &'a AtomicUsize,
    is_stalled: bool,
    states: FxHashSet<u64>,
    spinning: Option<Wait>,
    unchanged: Option<Wait>,
    alone: Option<Wait>,
}

impl<'a> Watch<'a> {
    pub fn new(active: &'a AtomicUsize) -> Self {
        Self { active, is_stalled: false, states: FxHashSet::default(), spinning: None, unchanged: None, alone: None }
    }

    fn set_stalled(&mut self, is_stalled: bool) {
        match (std::mem::replace(&mut self.is_stalled, is_stalled), is_stalled) {
            (false, true) => _ = self.active.fetch_sub(1, Ordering::Relaxed),
            (true, false) => _ = self.active.fetch_add(1, Ordering::Relaxed),
            _ => {}
        }
    }

    /// Called after each round in which a thread spun.
    pub fn is_hung(&mut self, has_progressed: bool, states: impl Iterator<Item = u64>) -> bool {
        if has_progressed {
            self.spinning = None;
        }
        let is_watching = Wait::is_over(&mut self.spinning);
        if self.states.len() > MAX_STATES {
            self.states.clear();
        }
        let known = self.states.len();
        if is_watching {
            self.states.extend(states);
        }
        if !is_watching || self.states.len() > known {
            self.unchanged = None;
        }
        let is_stalled = is_watching && Wait::is_over(&mut self.unchanged);
        self.set_stalled(is_stalled);
        if self.active.load(Ordering::Relaxed) > 0 {
            self.alone = None;
        }
        is_stalled && Wait::is_over(&mut self.alone)
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.set_stalled(false);
    }
}
