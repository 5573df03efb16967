//! Decides whether an earlier access is certain to happen before the present one on a GPU.

use std::collections::HashMap;

use crate::warp::{LANES, lanes};

/// Who did something, and when. Time counts the checker's events, in the order that they ran.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub block: u64,
    pub thread: usize,
    pub time: u64,
}

#[derive(Clone, Copy, Default)]
struct ThreadClocks {
    /// When this thread last met each lane of its warp at a warp barrier.
    met_lane: [u64; LANES],
    /// The time of its last fence, and that of the block's last barrier before it.
    fence: Option<(u64, u64)>,
    last_atomic: u64,
    /// It has seen what was published before this time.
    acquired: u64,
}

/// The time up to which accesses were published, and the time at which they were.
type Publication = (u64, u64);

/// A fence followed by an atomic publishes what came before; an atomic followed by a fence
/// acquires it. The two atomics are not matched by address, so this errs towards "ordered".
#[derive(Default)]
pub(super) struct Order {
    block: u64,
    thread: usize,
    time: u64,
    barrier: u64,
    threads: Vec<ThreadClocks>,
    /// By block and thread (`None` for the whole block): what it has published.
    published: HashMap<(u64, Option<usize>), Vec<Publication>>,
}

impl Order {
    pub fn new(threads: usize) -> Self {
        Self { threads: vec![ThreadClocks::default(); threads], ..Self::default() }
    }

    fn tick(&mut self) -> u64 {
        self.time += 1;
        self.time
    }

    pub fn now(&mut self) -> Moment {
        Moment { block: self.block, thread: self.thread, time: self.tick() }
    }

    pub fn start_block(&mut self, block: u64) {
        self.block = block;
        self.barrier = 0;
        self.threads.fill(ThreadClocks::default());
    }

    pub fn switch_to(&mut self, thread: usize) {
        self.thread = thread;
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
        let acquired = self.threads.iter().map(|clocks| clocks.acquired).max().unwrap_or(0);
        self.threads.iter_mut().for_each(|clocks| clocks.acquired = acquired);
    }

    pub fn pass_warp_barrier(&mut self, first: usize, mask: u32) {
        let time = self.tick();
        for lane in lanes(mask) {
            lanes(mask).for_each(|other| self.threads[first + lane].met_lane[other] = time);
        }
    }

    pub fn fence(&mut self) {
        let time = self.tick();
        let clocks = &mut self.threads[self.thread];
        clocks.fence = Some((time, self.barrier));
        clocks.acquired = clocks.acquired.max(clocks.last_atomic);
    }

    pub fn atomic(&mut self) {
        let time = self.tick();
        let clocks = &mut self.threads[self.thread];
        clocks.last_atomic = time;
        if let Some((fence, barrier)) = clocks.fence.take() {
            for (thread, until) in [(Some(self.thread), fence), (None, barrier)] {
                self.published.entry((self.block, thread)).or_default().push((until, time));
            }
        }
    }

    /// Whether `earlier` is ordered before what the running thread does now.
    pub fn precedes_now(&self, earlier: Moment) -> bool {
        let clocks = &self.threads[self.thread];
        let same_warp = earlier.thread / LANES == self.thread / LANES;
        let within_block = earlier.thread == self.thread
            || earlier.time < self.barrier
            || same_warp && earlier.time < clocks.met_lane[earlier.thread % LANES];
        let is_acquired = |thread: Option<usize>| {
            let mut history = self.published.get(&(earlier.block, thread)).into_iter().flatten();
            history.any(|&(until, when)| earlier.time < until && when <= clocks.acquired)
        };
        earlier.block == self.block && within_block || is_acquired(Some(earlier.thread)) || is_acquired(None)
    }
}
