//! Schedules the threads of one block: warp by warp, from one barrier to the next.

use std::cell::UnsafeCell;
use std::sync::atomic::AtomicUsize;

use crate::checker::Checker;
use crate::fault::Finding;
use crate::fiber::{Fiber, Stop};
use crate::shared::SharedMemory;
use crate::stall::{Watch, hash_stack};
use crate::thread::{self, Surroundings};
use crate::warp::{Exchange, LANES, Purpose, lanes};
use crate::{Fault, FaultKind, Grid, Site, coordinates, preempt};

/// A warp makes way after this many shuffles and votes, since it may be waiting for another.
const MEETINGS_PER_TURN: usize = 4096;

#[derive(Clone, Copy)]
enum State {
    /// Can run, and will be given this reply.
    Ready(u32),
    /// See [`Stop::Spinning`].
    Spinning {
        live_stack: usize,
    },
    /// See [`Stop::Interrupted`].
    Interrupted {
        state: u64,
    },
    AtBarrier {
        vote: bool,
        site: Site,
    },
    InWarp(*const Exchange),
    Exited,
}

struct Thread {
    index: [u32; 3],
    state: State,
    fiber: Option<Box<Fiber>>,
}

impl Thread {
    fn exchange(&self) -> Option<&Exchange> {
        match self.state {
            // SAFETY: the exchange is on the stack of this thread, which is suspended.
            State::InWarp(exchange) => Some(unsafe { &*exchange }),
            _ => None,
        }
    }

    /// A hash of all that a thread in a loop holds.
    fn state_hash(&self) -> u64 {
        match (self.state, &self.fiber) {
            // SAFETY: this is the live part of the stack of a suspended thread.
            (State::Spinning { live_stack }, Some(fiber)) => unsafe { hash_stack(live_stack..fiber.stack.end) },
            (State::Interrupted { state }, _) => state,
            _ => 0,
        }
    }

    fn is_spinning(&self) -> bool {
        matches!(self.state, State::Spinning { .. } | State::Interrupted { .. })
    }

    /// Where the thread is, to finish the sentence "thread N ...".
    fn whereabouts(&self) -> String {
        match (self.state, self.exchange()) {
            (_, Some(exchange)) => format!("waits at the {} at {}", exchange.name(), exchange.site),
            (State::AtBarrier { site, .. }, _) => format!("waits at the barrier at {site}"),
            _ => "has returned".to_owned(),
        }
    }
}

/// One core's means of running blocks, kept from one block to the next.
pub(crate) struct Block<'a> {
    grid: &'a Grid,
    index: [u32; 3],
    threads: Vec<Thread>,
    #[allow(clippy::vec_box, reason = "a fiber changes hands for every thread, and a box is small")]
    idle_fibers: Vec<Box<Fiber>>,
    /// Shared with the running kernel thread, which never runs at the same time as the scheduler.
    surroundings: Box<UnsafeCell<Surroundings>>,
}

impl<'a> Block<'a> {
    pub fn new(grid: &'a Grid) -> Self {
        let count = grid.threads.iter().product::<u32>();
        let threads = (0..count).map(|rank| Thread {
            index: coordinates(rank.into(), grid.threads),
            state: State::Exited,
            fiber: None,
        });
        let surroundings = Box::new(UnsafeCell::new(Surroundings {
            shared: SharedMemory::new(grid.dynamic_shared),
            constants: grid.constants.clone(),
            checker: grid.checked.as_ref().map(|checking| Checker::new(grid, checking)),
        }));
        thread::enter(grid, surroundings.get());
        preempt::start();
        Self { grid, index: [0; 3], threads: threads.collect(), idle_fibers: vec![], surroundings }
    }

    /// `active` counts the launch's workers that are not stalled. A block that waits gives up once another
    /// `has_failed`.
    pub fn run(&mut self, rank: u64, active: &AtomicUsize, has_failed: impl Fn() -> bool) -> Result<(), Fault> {
        self.index = coordinates(rank, self.grid.blocks);
        thread::set_block(self.index);
        // SAFETY: no kernel thread runs while the scheduler does.
        if let Surroundings { checker: Some(checker), shared, .. } = unsafe { &mut *self.surroundings.get() } {
            shared.forget();
            checker.start_block().map_err(|finding| self.fault(0, finding))?;
        }
        if self.start_threads()? {
            return Ok(());
        }
        let mut watch = Watch::new(active);
        loop {
            let mut spinning = false;
            for first in (0..self.threads.len()).step_by(LANES) {
                spinning |= self.run_warp(first)?;
            }
            if spinning {
                let has_met = self.threads.iter().any(|thread| matches!(thread.state, State::Ready(_)));
                let has_progressed = thread::take_changes() || has_met;
                if has_failed() || watch.is_hung(has_progressed, self.threads.iter().map(Thread::state_hash)) {
                    return Err(self.hang());
                }
                if !has_progressed {
                    // The block that it waits for may be waiting for a core.
                    std::thread::yield_now();
                }
            } else if self.pass_barrier()? {
                watch = Watch::new(active);
            } else {
                return Ok(());
            }
        }
    }

    /// Runs the threads one after another on one stack, until one has to wait. Returns whether all have ended.
    fn start_threads(&mut self) -> Result<bool, Fault> {
        let mut fiber = self.fiber_for(0).map_err(|finding| self.fault(0, finding))?;
        // The checker must be told of each thread.
        if self.grid.checked.is_none() {
            thread::allow_run();
        }
        let stop = fiber.resume(0);
        let reached = thread::stopped_rank();
        self.note(reached, fiber, stop).map_err(|finding| self.fault(reached, finding))?;
        // The threads before it are still as the last block left them, which is ended.
        self.threads[reached + 1..].iter_mut().for_each(|thread| thread.state = State::Ready(0));
        Ok(matches!(self.threads[reached..], [Thread { state: State::Exited, .. }]))
    }

    fn hang(&self) -> Fault {
        let spinner = self.threads.iter().position(Thread::is_spinning).unwrap_or(0);
        let blocked =
            self.threads.iter().position(|thread| matches!(thread.state, State::AtBarrier { .. } | State::InWarp(_)));
        let aside = match blocked.map(|rank| &self.threads[rank]) {
            Some(thread) => format!("; thread {:?} {}", thread.index, thread.whereabouts()),
            None => ". A block that has not started yet may never start, on a GPU too".to_owned(),
        };
        let detail = format!("hang: waits in a loop for something that no running thread does{aside}");
        self.fault(spinner, Finding { kind: FaultKind::Hang, other_thread: blocked, detail })
    }

    fn with_checker(&self, action: impl FnOnce(&mut Checker)) {
        // SAFETY: no kernel thread runs while the scheduler does.
        if let Some(checker) = unsafe { &mut (*self.surroundings.get()).checker } {
            action(checker);
        }
    }

    /// Runs a warp until it needs the rest of the block. Returns whether a lane can still go on.
    fn run_warp(&mut self, first: usize) -> Result<bool, Fault> {
        let end = self.threads.len().min(first + LANES);
        for _ in 0..MEETINGS_PER_TURN {
            let (mut spinning, mut meeting, mut live) = (false, 0, 0);
            for rank in first..end {
                let reply = match self.threads[rank].state {
                    State::Ready(reply) => Some(reply),
                    _ => self.threads[rank].is_spinning().then_some(0),
                };
                if let Some(reply) = reply {
                    self.resume(rank, reply).map_err(|finding| self.fault(rank, finding))?;
                }
                let state = self.threads[rank].state;
                spinning |= self.threads[rank].is_spinning();
                meeting |= u32::from(matches!(state, State::InWarp(_))) << (rank - first);
                live |= u32::from(!matches!(state, State::Exited)) << (rank - first);
            }
            let mut met = false;
            while meeting != 0 {
                let (present, complete) = self.meet(first, meeting, live)?;
                meeting &= !present;
                met |= complete;
            }
            if spinning || !met {
                return Ok(spinning || met);
            }
        }
        Ok(true)
    }

    fn resume(&mut self, rank: usize, reply: u32) -> Result<(), Finding> {
        let mut fiber = self.fiber_for(rank)?;
        let stop = fiber.resume(reply);
        self.note(rank, fiber, stop)
    }

    /// Makes thread `rank` the running one.
    #[inline]
    fn fiber_for(&mut self, rank: usize) -> Result<Box<Fiber>, Finding> {
        let fiber = match self.threads[rank].fiber.take().or_else(|| self.idle_fibers.pop()) {
            Some(fiber) => fiber,
            None => Fiber::new(self.grid)?,
        };
        thread::set_thread(self.threads[rank].index);
        self.with_checker(|checker| checker.switch_to(rank, fiber.stack.clone()));
        Ok(fiber)
    }

    #[inline]
    fn note(&mut self, rank: usize, fiber: Box<Fiber>, stop: Stop) -> Result<(), Finding> {
        let thread = &mut self.threads[rank];
        thread.state = match stop {
            Stop::Exited => State::Exited,
            Stop::Spinning { live_stack } => State::Spinning { live_stack },
            Stop::Interrupted { state } => State::Interrupted { state },
            Stop::Barrier { vote, site } => State::AtBarrier { vote, site },
            Stop::Warp(exchange) => State::InWarp(exchange),
            Stop::Failed(finding) => return Err(*finding),
        };
        match thread.state {
            State::Exited => self.idle_fibers.push(fiber),
            _ => thread.fiber = Some(fiber),
        }
        Ok(())
    }

    /// Holds the meeting that the lowest of the `waiting` lanes is at, if all have come.
    /// Returns the lanes that are at it, and whether it was held.
    fn meet(&mut self, first: usize, waiting: u32, live: u32) -> Result<(u32, bool), Fault> {
        let warp = &self.threads[first..self.threads.len().min(first + LANES)];
        let at = |lane: usize| warp[lane].exchange().expect("a waiting lane has an exchange");
        let leader = waiting.trailing_zeros() as usize;
        let (mask, purpose) = (at(leader).mask, at(leader).purpose);
        let present = lanes(waiting).filter(|&lane| at(lane).meets(at(leader)));
        let present = present.fold(0, |bits, lane| bits | 1 << lane);
        let mask = if matches!(purpose, Purpose::RollCall(_)) { present } else { mask };
        if let Some(lane) = lanes(present & !mask).next() {
            let detail = format!("{} with mask {mask:#x}, which leaves it out", warp[lane].whereabouts());
            return Err(self.fault(first + lane, Finding::new(FaultKind::Divergence, detail)));
        }
        if mask & live != present {
            return Ok((present, false));
        }
        // A GPU goes on without lanes that have returned, but what they would have sent is lost.
        let returned = lanes(mask & !live).find(|&lane| lane < warp.len());
        if let Some(lane) = returned.filter(|_| self.grid.checked.is_some()) {
            return Err(self.divergence(first + leader, first + lane));
        }
        let mut ballot = 0;
        for lane in lanes(present) {
            let exchange = at(lane);
            ballot |= u32::from(exchange.vote) << lane;
            if present >> exchange.source_lane & 1 == 1 {
                exchange.receive(at(exchange.source_lane as usize));
            } else if exchange.needs_source && self.grid.checked.is_some() {
                let source = exchange.source_lane;
                let outside =
                    if source as usize >= warp.len() { "the block".to_owned() } else { format!("the mask {mask:#x}") };
                let detail =
                    format!("the shuffle at {} reads lane {source}, which is outside {outside}", exchange.site);
                return Err(self.fault(first + lane, Finding::new(FaultKind::Divergence, detail)));
            }
        }
        if purpose == Purpose::Barrier {
            self.with_checker(|checker| checker.pass_warp_barrier(first, present));
        }
        let mut replies = [ballot; LANES];
        if purpose == Purpose::Match {
            let mut keys = [0; LANES];
            lanes(present).for_each(|lane| keys[lane] = at(lane).key);
            let equal_to = |key: u64| keys.iter().rfold(0, |bits, &other| bits << 1 | u32::from(other == key));
            replies = keys.map(|key| equal_to(key) & present);
        }
        lanes(present).for_each(|lane| self.threads[first + lane].state = State::Ready(replies[lane]));
        Ok((present, true))
    }

    /// Lets every waiting thread through the barrier. Returns false if all have returned.
    fn pass_barrier(&mut self) -> Result<bool, Fault> {
        let (mut leader, mut votes) = (None, 0);
        for (rank, thread) in self.threads.iter().enumerate() {
            if let Some(exchange) = thread.exchange() {
                return Err(self.divergence(rank, self.missing_lane(rank, exchange)));
            }
            if let State::AtBarrier { vote, site } = thread.state {
                leader.get_or_insert((rank, site));
                votes += u32::from(vote);
            }
        }
        let Some((leader, barrier)) = leader else { return Ok(false) };
        for rank in 0..self.threads.len() {
            match self.threads[rank].state {
                State::AtBarrier { site, .. } if std::ptr::eq(site, barrier) || site == barrier => {}
                State::Exited if self.grid.checked.is_none() => {}
                _ => return Err(self.divergence(leader, rank)),
            }
        }
        for thread in self.threads.iter_mut().filter(|thread| thread.fiber.is_some()) {
            thread.state = State::Ready(votes);
        }
        self.with_checker(Checker::pass_barrier);
        Ok(true)
    }

    /// A thread that `exchange`, at which thread `rank` is stuck, waits for in vain.
    fn missing_lane(&self, rank: usize, exchange: &Exchange) -> usize {
        let mut named = lanes(exchange.mask).map(|lane| rank - rank % LANES + lane);
        let is_elsewhere =
            |thread: &Thread| thread.fiber.is_some() && !thread.exchange().is_some_and(|other| other.meets(exchange));
        named.find(|&other| self.threads.get(other).is_some_and(is_elsewhere)).unwrap_or(rank)
    }

    fn divergence(&self, waiting: usize, absent: usize) -> Fault {
        let (here, there) = (&self.threads[waiting], &self.threads[absent]);
        let detail = format!("{}, but thread {:?} {}", here.whereabouts(), there.index, there.whereabouts());
        self.fault(waiting, Finding { kind: FaultKind::Divergence, other_thread: Some(absent), detail })
    }

    fn fault(&self, rank: usize, finding: Finding) -> Fault {
        let ranks = [rank].into_iter().chain(finding.other_thread);
        Fault {
            kind: finding.kind,
            kernel: self.grid.name,
            block: self.index,
            threads: ranks.map(|rank| self.threads[rank].index).collect(),
            detail: finding.detail,
        }
    }
}

impl Drop for Block<'_> {
    fn drop(&mut self) {
        preempt::stop();
        thread::leave();
    }
}
