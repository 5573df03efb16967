//! Decides whether an earlier access is certain to happen before the present one on a GPU.
//!
//! Barriers order threads directly. Otherwise there must be a hand-over, with fences of a scope that
//! covers both threads:
//!
//! ```text
//! one thread:   access … fence … atomic write            publishes the access
//! another:                         atomic read … fence … access       acquires it
//! ```
//!
//! A thread that acquires one publication is taken to have acquired all the earlier ones. That errs
//! towards "ordered", and makes each step take constant time, where vector clocks would not.

use rustc_hash::FxHashMap;

use super::budget::Budget;
use crate::fault::Finding;
use crate::warp::{LANES, lanes};

/// Who did something, and when. Blocks run one after another, so the time also tells the block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Moment {
    pub thread: usize,
    pub time: u64,
}

/// The threads that a fence orders.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// No fence at all. Such hand-overs order nothing, and are kept to say what they lack.
    Unfenced,
    /// The block.
    Block,
    /// The grid.
    Device,
}

const SCOPES: [Scope; 3] = [Scope::Unfenced, Scope::Block, Scope::Device];

/// Whose accesses a publication covers: a thread's, a warp's or the block's.
type Group = usize;
const WARPS: Group = 1024;
const BLOCK: Group = WARPS + 32;

/// A group's accesses before `until` were published at `when`. The key sorts by list, and then by time.
#[derive(Clone, Copy)]
struct Publication {
    list_and_until: u64,
    when: u64,
}

/// A list is thinned out at this length, so that a thread's memory does not grow with its turns at a lock.
const LONGEST_LIST: usize = 64;

/// Joins the older publications in pairs, each under the earlier date. That errs towards "ordered".
fn thin_out(list: &mut Vec<Publication>) {
    let join = |pair: &[Publication]| Publication { when: pair[0].when, ..pair[1] };
    let older: Vec<Publication> = list[..LONGEST_LIST / 2].chunks(2).map(join).collect();
    list.splice(..LONGEST_LIST / 2, older);
}

fn list_of(group: Group, scope: Scope) -> usize {
    group * SCOPES.len() + scope as usize
}

fn key(list: usize, time: u64) -> u64 {
    (list as u64) << 48 | time
}

/// The times before which a thread has seen its own accesses, its warp's and its block's.
type Horizon = [u64; 3];

/// What passes from thread to thread at a barrier. Arrays have an element for each scope.
#[derive(Clone, Copy, Default)]
struct Knowledge {
    /// The latest publication at an address that it has read.
    read: u64,
    /// It has seen what was published up to this time.
    acquired: [u64; 3],
    /// The time of its last atomic read before a fence, at any address. For reports.
    listened: [u64; 3],
}

impl Knowledge {
    fn join(self, other: Self) -> Self {
        let later = |a: [u64; 3], b: [u64; 3]| std::array::from_fn(|scope| a[scope].max(b[scope]));
        Self {
            read: self.read.max(other.read),
            acquired: later(self.acquired, other.acquired),
            listened: later(self.listened, other.listened),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Thread {
    knows: Knowledge,
    /// It has seen each lane's accesses before this time.
    met_lane: [u64; LANES],
    last_meeting: u64,
    last_access: u64,
    last_plain_access: u64,
    /// What its last fence of each scope covered, or another thread's before a barrier.
    fenced: [Horizon; 3],
}

struct FinishedBlock {
    start: u64,
    publications: Box<[Publication]>,
}

#[derive(Default)]
pub(super) struct Order {
    time: u64,
    thread: usize,
    start: u64,
    barrier: u64,
    threads: Vec<Thread>,
    /// The running block's, by [`list_of`].
    lists: FxHashMap<usize, Vec<Publication>>,
    /// What the block's threads had acquired from the grid when they last fenced.
    relayed: u64,
    finished: Vec<FinishedBlock>,
    /// For each eight bytes, the latest publication that an atomic write has left there.
    flags: FxHashMap<usize, u64>,
}

impl Order {
    pub fn new(threads: usize) -> Self {
        Self { threads: vec![Thread::default(); threads], ..Self::default() }
    }

    fn tick(&mut self) -> u64 {
        self.time += 1;
        self.time
    }

    /// The moment of an access by the running thread.
    #[inline]
    pub fn access(&mut self, is_atomic: bool) -> Moment {
        let thread = &mut self.threads[self.thread];
        thread.last_access = self.time;
        if !is_atomic {
            thread.last_plain_access = self.time;
        }
        Moment { thread: self.thread, time: self.time }
    }

    pub fn start_block(&mut self, budget: &mut Budget) -> Result<(), Finding> {
        if self.start > 0 {
            let mut publications = Vec::new();
            budget.grow(publications.try_reserve_exact(self.lists.values().map(Vec::len).sum()), 0)?;
            publications.extend(self.lists.drain().flat_map(|list| list.1));
            publications.sort_unstable_by_key(|publication: &Publication| publication.list_and_until);
            budget.grow(self.finished.try_reserve(1), size_of::<FinishedBlock>())?;
            self.finished.push(FinishedBlock { start: self.start, publications: publications.into() });
        }
        (self.start, self.barrier, self.relayed) = (self.tick(), 0, 0);
        self.threads.fill(Thread::default());
        Ok(())
    }

    pub fn switch_to(&mut self, thread: usize) {
        self.thread = thread;
    }

    /// The rank of the block that was running at `time`.
    pub fn block_at(&self, time: u64) -> usize {
        match time >= self.start {
            true => self.finished.len(),
            false => self.finished.partition_point(|block| block.start <= time) - 1,
        }
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
        self.pool(0..self.threads.len(), 2);
    }

    pub fn pass_warp_barrier(&mut self, first: usize, mask: u32) {
        let (time, mut met) = (self.tick(), [0; LANES]);
        for lane in lanes(mask) {
            met = std::array::from_fn(|other| met[other].max(self.threads[first + lane].met_lane[other]));
        }
        lanes(mask).for_each(|lane| met[lane] = time);
        for lane in lanes(mask) {
            (self.threads[first + lane].met_lane, self.threads[first + lane].last_meeting) = (met, time);
        }
        self.pool(lanes(mask).map(|lane| first + lane), 1);
    }

    /// Gives each of `threads` what any of them knows or has fenced. `level` is their place in a [`Horizon`].
    fn pool(&mut self, threads: impl Iterator<Item = usize> + Clone, level: usize) {
        let (mut knows, mut fenced) = (Knowledge::default(), [0; 3]);
        for thread in threads.clone().map(|thread| &self.threads[thread]) {
            knows = knows.join(thread.knows);
            fenced = std::array::from_fn(|scope| {
                thread.fenced[scope][..=level].iter().copied().fold(fenced[scope], u64::max)
            });
        }
        for thread in threads {
            self.threads[thread].knows = knows;
            (0..SCOPES.len()).for_each(|scope| self.threads[thread].fenced[scope][level] = fenced[scope]);
        }
    }

    fn horizon(&mut self) -> Horizon {
        let (now, thread) = (self.tick(), &self.threads[self.thread]);
        // What was handed over within the block goes on with its own accesses.
        let handed_over = thread.knows.acquired[Scope::Block as usize];
        [now, thread.last_meeting, self.barrier.max(if handed_over > self.start { handed_over } else { 0 })]
    }

    /// The half of a fence that orders earlier accesses before later atomic writes.
    pub fn release(&mut self, scope: Scope) {
        let horizon = self.horizon();
        let thread = &mut self.threads[self.thread];
        thread.fenced[Scope::Block as usize..=scope as usize].fill(horizon);
        self.relayed = self.relayed.max(thread.knows.acquired[Scope::Device as usize]);
    }

    /// The half that orders earlier atomic reads before later accesses.
    pub fn acquire(&mut self, scope: Scope) {
        let knows = &mut self.threads[self.thread].knows;
        for scope in Scope::Block as usize..=scope as usize {
            (knows.acquired[scope], knows.listened[scope]) = (knows.acquired[scope].max(knows.read), knows.listened[0]);
        }
        if knows.read > self.start {
            knows.acquired[Scope::Device as usize] = knows.acquired[Scope::Device as usize].max(self.relayed);
        }
    }

    pub fn read_atomically(&mut self, address: usize) {
        let now = self.tick();
        let knows = &mut self.threads[self.thread].knows;
        knows.read = knows.read.max(self.flags.get(&(address / 8)).copied().unwrap_or(0));
        knows.listened[Scope::Unfenced as usize] = now;
    }

    pub fn write_atomically(&mut self, address: usize, budget: &mut Budget) -> Result<(), Finding> {
        let unfenced = self.horizon();
        let (when, thread) = (self.time, &mut self.threads[self.thread]);
        thread.fenced[Scope::Unfenced as usize] = unfenced;
        for (level, group) in [self.thread, WARPS + self.thread / LANES, BLOCK].into_iter().enumerate() {
            let mut covered = 0;
            for scope in SCOPES.into_iter().rev() {
                // A thread's own list need not move on unless it has made an access. A run of atomics is no hand-over.
                let last_access = if scope == Scope::Unfenced { thread.last_plain_access } else { thread.last_access };
                let until = thread.fenced[scope as usize][level].min(if level == 0 { last_access + 1 } else { when });
                if until <= covered.max(self.start) {
                    continue;
                }
                covered = until;
                let (list, list_and_until) =
                    (self.lists.entry(list_of(group, scope)).or_default(), key(list_of(group, scope), until));
                match list.last_mut() {
                    Some(last) if last.list_and_until >= list_and_until => {}
                    // This only words a report, for which the first date will do.
                    Some(last) if scope == Scope::Unfenced => last.list_and_until = list_and_until,
                    _ => {
                        budget.spend(size_of::<Publication>())?;
                        list.push(Publication { list_and_until, when });
                    }
                }
                if list.len() == LONGEST_LIST {
                    thin_out(list);
                    budget.refund((LONGEST_LIST - list.len()) * size_of::<Publication>());
                }
            }
        }
        if thread.fenced[Scope::Block as usize] != Horizon::default() {
            budget.grow(self.flags.try_reserve(1), 0)?;
            if self.flags.insert(address / 8, when).is_none() {
                budget.spend(40)?;
            }
        }
        Ok(())
    }

    /// When `earlier` was first published in `scope` or a wider one.
    fn published(&self, earlier: Moment, scope: Scope) -> Option<u64> {
        let finished = self.finished.get(self.block_at(earlier.time));
        let groups = [earlier.thread, WARPS + earlier.thread / LANES, BLOCK];
        let lists = groups
            .into_iter()
            .flat_map(|group| SCOPES[scope as usize..].iter().map(move |&scope| list_of(group, scope)));
        let first_in = |list: usize| {
            let publications = finished.map(|block| &*block.publications).or_else(|| Some(self.lists.get(&list)?))?;
            let next =
                publications.partition_point(|publication| publication.list_and_until <= key(list, earlier.time));
            publications.get(next).filter(|found| found.list_and_until < key(list + 1, 0)).map(|found| found.when)
        };
        lists.filter_map(first_in).min()
    }

    fn scope_for(&self, earlier: Moment) -> Scope {
        if earlier.time >= self.start { Scope::Block } else { Scope::Device }
    }

    /// Whether `earlier` is ordered before what the running thread does now.
    #[inline]
    pub fn precedes_now(&self, earlier: Moment) -> bool {
        let (thread, scope) = (&self.threads[self.thread], self.scope_for(earlier));
        let is_met =
            || earlier.thread / LANES == self.thread / LANES && earlier.time < thread.met_lane[earlier.thread % LANES];
        let acquired = thread.knows.acquired[scope as usize];
        scope == Scope::Block && (earlier.thread == self.thread || earlier.time < self.barrier || is_met())
            || acquired > earlier.time && self.published(earlier, scope).is_some_and(|when| when <= acquired)
    }

    /// If the threads tried a hand-over, the scope that it needs and the scopes of their two fences.
    pub fn attempted_hand_over(&self, earlier: Moment) -> Option<[Scope; 3]> {
        let listened = self.threads[self.thread].knows.listened;
        let published = |scope: Scope| self.published(earlier, scope).filter(|&when| when < listened[0]);
        let signalled = published(Scope::Unfenced)?;
        let releasing = SCOPES.into_iter().rfind(|&scope| published(scope).is_some())?;
        let acquiring = SCOPES.into_iter().rfind(|&scope| listened[scope as usize] > signalled)?;
        Some([self.scope_for(earlier), releasing, acquiring])
    }
}
