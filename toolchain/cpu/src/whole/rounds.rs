//! Parts that go through many rounds, each on a core of its own, and wait only for their neighbours.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::sharing::call_members;
use super::with_running;
use crate::crew::linger_until;

#[derive(Default)]
#[repr(align(128))]
struct Apart<T>(T);

#[derive(Default)]
struct Part {
    /// Its own core has come. Until then, the others take its rounds.
    is_attended: AtomicBool,
    begun: AtomicUsize,
    /// Its neighbours watch this.
    finished: Apart<AtomicUsize>,
}

struct Course {
    parts: Vec<Part>,
    rounds: usize,
    reach: usize,
    attended: AtomicUsize,
}

/// The parts and rounds that fall to one core. To ask for the next is to say that the last is finished.
pub struct Turns<'a> {
    course: &'a Course,
    own: usize,
    last: Option<(usize, usize)>,
}

impl Course {
    /// The part's next round, if that can begin. The caller must then take it.
    fn claim(&self, part: usize) -> Option<(usize, usize)> {
        let (count, begun) = (self.parts.len(), &self.parts[part].begun);
        let round = begun.load(Ordering::Relaxed);
        let mut around = (count + part - self.reach..=count + part + self.reach).map(|nth| &self.parts[nth % count]);
        let is_ready = round < self.rounds && around.all(|part| part.finished.0.load(Ordering::Acquire) >= round);
        let is_ours =
            is_ready && begun.compare_exchange(round, round + 1, Ordering::Relaxed, Ordering::Relaxed).is_ok();
        is_ours.then_some((part, round))
    }

    /// Its own part, and then those that nobody has come for.
    fn duties(&self, own: usize) -> impl Iterator<Item = usize> {
        let count = self.parts.len();
        let others = if self.attended.load(Ordering::Relaxed) < count { own + 1..own + count } else { 0..0 };
        let others = others.map(move |nth| nth % count);
        std::iter::once(own).chain(others.filter(|&part| !self.parts[part].is_attended.load(Ordering::Relaxed)))
    }
}

impl Iterator for Turns<'_> {
    type Item = (usize, usize);

    fn next(&mut self) -> Option<(usize, usize)> {
        let Self { course, own, last } = self;
        if let Some((part, round)) = last.take() {
            course.parts[part].finished.0.store(round + 1, Ordering::Release);
        }
        let is_left = |part: usize| course.parts[part].begun.load(Ordering::Relaxed) < course.rounds;
        while !linger_until(|| {
            *last = course.duties(*own).find_map(|part| course.claim(part));
            last.is_some() || !course.duties(*own).any(is_left)
        }) {
            with_running(|running| running.check());
        }
        *last
    }
}

/// Has up to a core for each of the `parts` call `work`. The parts lie in a ring, and one begins a round when those
/// within `reach` of it have finished the round before.
///
/// # Safety
/// As for [`share`](super::share). `work` must take all its turns.
pub unsafe fn in_rounds(parts: usize, rounds: usize, reach: usize, work: &dyn Fn(Turns<'_>)) {
    let (all, reach) = ((0..parts).map(|_| Part::default()).collect(), reach.min(parts / 2));
    let course = Course { parts: all, rounds, reach, attended: 0.into() };
    // SAFETY: the caller's condition.
    unsafe {
        call_members(parts, &|own, _| {
            course.parts[own].is_attended.store(true, Ordering::Relaxed);
            course.attended.fetch_add(1, Ordering::Relaxed);
            work(Turns { course: &course, own, last: None });
        });
    }
}
