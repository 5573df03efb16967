//! Deals out an operation's tasks to the cores.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::with_running;

/// Long enough to tell how fast a loop goes.
const TRIAL: Duration = Duration::from_micros(3);
/// Less work than this is not worth a helper.
const LEAST_TASK: Duration = Duration::from_micros(15);
/// Enough to even out the cores' speeds.
const TASKS_PER_CORE: usize = 16;

/// How many cores the running operation may use.
pub fn cores() -> usize {
    with_running(|running| running.crew.size())
}

/// Some tasks that are taken from the first on. It has a cache line to itself.
#[repr(align(128))]
struct Pile {
    next: AtomicUsize,
    end: usize,
}

/// The tasks that fall to one core: those of its own pile, whose data it may still have, and then the others'.
pub struct Claims<'a> {
    piles: &'a [Pile],
    own: usize,
    emptied: usize,
    has_failed: &'a AtomicBool,
}

impl Iterator for Claims<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        while self.emptied < self.piles.len() && !self.has_failed.load(Ordering::Relaxed) {
            let Pile { next, end } = &self.piles[(self.own + self.emptied) % self.piles.len()];
            if next.load(Ordering::Relaxed) < *end
                && let task = next.fetch_add(1, Ordering::Relaxed)
                && task < *end
            {
                return Some(task);
            }
            self.emptied += 1;
        }
        None
    }
}

struct AnyThread<'a>(&'a dyn Fn(usize, &AtomicBool));
// SAFETY: the condition of `call_members`.
unsafe impl Sync for AnyThread<'_> {}

impl AnyThread<'_> {
    fn call(&self, member: usize, has_failed: &AtomicBool) {
        self.0(member, has_failed);
    }
}

/// Calls `work` as [`Crew::run`](crate::Crew) does, with whether any core has failed.
///
/// # Safety
/// As for [`share`].
pub(super) unsafe fn call_members(workers: usize, work: &dyn Fn(usize, &AtomicBool)) {
    let work = AnyThread(work);
    with_running(|running| {
        match workers {
            1 => work.call(0, &running.has_failed),
            _ => running.crew.run(workers, &|member| running.attempt(&|| work.call(member, &running.has_failed))),
        }
        running.check();
    });
}

/// The `nth` of so many `parts` of `0..len`, whose lengths differ by at most one.
pub fn even_part(len: usize, parts: usize, nth: usize) -> Range<usize> {
    let start = |nth: usize| len / parts * nth + nth.min(len % parts);
    start(nth)..start(nth + 1)
}

/// # Safety
/// As for [`share`].
pub(super) unsafe fn deal(tasks: usize, workers: usize, piles: usize, work: &dyn Fn(Claims<'_>)) {
    let ranges = (0..piles).map(|pile| even_part(tasks, piles, pile));
    let piles: Vec<Pile> = ranges.map(|Range { start, end }| Pile { next: start.into(), end }).collect();
    // SAFETY: the caller's condition.
    unsafe { call_members(workers, &|own, has_failed| work(Claims { piles: &piles, own, emptied: 0, has_failed })) }
}

/// Has up to `workers` cores call `work`, and gives each of the `tasks` to one of them.
///
/// # Safety
/// Several threads must be able to call `work` at once.
pub unsafe fn share(tasks: usize, workers: usize, work: &dyn Fn(Claims<'_>)) {
    let workers = workers.min(tasks).clamp(1, cores());
    // SAFETY: the caller's condition.
    unsafe { deal(tasks, workers, workers, work) }
}

/// Calls `work` on ranges that make up `0..len`. What an element costs is not known, so it times the first few, and
/// calls in helpers only if the rest is worth them.
///
/// # Safety
/// As for [`share`].
pub unsafe fn each(len: usize, work: &dyn Fn(Range<usize>)) {
    let (start, mut done, mut spent) = (Instant::now(), 0, Duration::ZERO);
    while done < len && spent < TRIAL {
        let end = (8 * done).clamp(1, len);
        work(done..end);
        (done, spent) = (end, start.elapsed());
    }
    if done < len {
        let (left, least) = (len - done, (done as f64 * LEAST_TASK.div_duration_f64(spent)) as usize);
        // With a power of two, tasks start on a cache line.
        let step = least.max(left / (cores() * TASKS_PER_CORE)).next_power_of_two();
        let range = |task: usize| done + task * step..len.min(done + (task + 1) * step);
        // SAFETY: the caller's condition.
        unsafe { share(left.div_ceil(step), left / step, &|claims| claims.map(range).for_each(work)) }
    }
}
