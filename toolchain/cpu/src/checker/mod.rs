//! The checking mode: follows each access, to find races and strays.

mod arrays;
mod budget;
mod history;
mod order;

use std::ops::Range;

use rustc_hash::FxHashSet;

use self::arrays::Arrays;
pub use self::arrays::{Region, Role};
use self::budget::Budget;
use self::history::{ATOMICS, Histories, History, READS, Record, Sources, WRITE};
pub use self::order::Scope;
use self::order::{Moment, Order};
use crate::fault::Finding;
use crate::shared::SharedMemory;
use crate::{FaultKind, Grid, Site, coordinates};

/// Nothing is mapped below this on any system.
const NULL_PAGE: usize = 4096;

/// What an access does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// Makes a reference, whose uses may go unseen.
    Borrow,
    /// A plain load.
    Read,
    /// A plain store.
    Write,
    /// An atomic load.
    AtomicLoad,
    /// An atomic store.
    AtomicStore,
    /// An atomic load and store.
    AtomicUpdate,
}

impl AccessKind {
    fn reads(self) -> bool {
        matches!(self, Self::Read | Self::AtomicLoad | Self::AtomicUpdate)
    }

    fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicStore | Self::AtomicUpdate)
    }

    fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicLoad | Self::AtomicStore | Self::AtomicUpdate)
    }

    fn conflicts_with(self, other: Self) -> bool {
        (self.writes() || other.writes()) && !(self.is_atomic() && other.is_atomic())
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Borrow => "borrows",
            Self::Read => "reads",
            Self::Write => "writes",
            Self::AtomicLoad | Self::AtomicStore | Self::AtomicUpdate => "atomically accesses",
        }
    }
}

/// One use of memory.
#[derive(Clone, Copy)]
pub struct Access {
    /// What it does.
    pub kind: AccessKind,
    /// The pointer that it goes through.
    pub pointer: usize,
    /// What `pointer` must be a multiple of.
    pub align: usize,
    /// Where it starts.
    pub address: usize,
    /// How much it covers.
    pub bytes: usize,
    /// The pointer may have come from a reference, so memory that is in no array may well be the kernel's.
    pub may_be_elsewhere: bool,
}

/// What a checked launch was given.
#[derive(Clone)]
pub struct Checking {
    /// The kernel's arrays.
    pub arguments: Vec<Region>,
    /// The most memory that the checker may take.
    pub memory_bytes: usize,
}

pub(crate) struct Checker {
    blocks: [u32; 3],
    threads: [u32; 3],
    arrays: Arrays,
    order: Order,
    sources: Sources,
    global: Histories,
    shared: Histories,
    /// Addresses that are known to be a static's, since asking is slow.
    statics: FxHashSet<usize>,
    budget: Budget,
}

impl Checker {
    pub fn new(grid: &Grid, checking: &Checking) -> Self {
        Self {
            blocks: grid.blocks,
            threads: grid.threads,
            arrays: Arrays::new(&checking.arguments),
            order: Order::new(grid.threads.iter().product::<u32>() as usize),
            sources: Sources::default(),
            global: Histories::default(),
            shared: Histories::default(),
            statics: FxHashSet::default(),
            budget: Budget::new(checking.memory_bytes),
        }
    }

    pub fn start_block(&mut self) -> Result<(), Finding> {
        self.shared.clear(&mut self.budget);
        self.arrays.start_block(&mut self.budget);
        self.order.start_block(&mut self.budget)
    }

    pub fn switch_to(&mut self, thread: usize, stack: Range<usize>) {
        self.order.switch_to(thread);
        self.arrays.switch_to(stack);
    }

    pub fn pass_barrier(&mut self) {
        self.order.pass_barrier();
    }

    pub fn pass_warp_barrier(&mut self, first: usize, mask: u32) {
        self.order.pass_warp_barrier(first, mask);
    }

    pub fn fence(&mut self, scope: Scope, acquires: bool, releases: bool) {
        if acquires {
            self.order.acquire(scope);
        }
        if releases {
            self.order.release(scope);
        }
    }

    pub fn derive(&mut self, shared: &SharedMemory, base: usize, result: usize) -> Result<(), Finding> {
        self.arrays.derive(shared, base, result, &mut self.budget)
    }

    pub fn lend(&mut self, shared: &SharedMemory, pointer: usize, slice: Option<Region>) -> Result<(), Finding> {
        self.arrays.lend(shared, pointer, slice, &mut self.budget)
    }

    pub fn access(&mut self, shared: &mut SharedMemory, access: Access, site: Site) -> Result<(), Finding> {
        let Access { kind, address, .. } = access;
        if let Some(array) = self.locate(shared, access, site)? {
            let finding = |fault: FaultKind, what: &str| report(fault, what, access, &array, site);
            let addresses = address..address + access.bytes;
            match array.role {
                Role::Argument { is_writable: false, .. } if kind.writes() => {
                    return Err(finding(FaultKind::InvalidAccess, "read-only memory"));
                }
                // Where nothing may write, nothing can race.
                Role::Argument { is_writable: false, .. } => {}
                _ if kind == AccessKind::Borrow => {}
                _ => self.remember(access, &array, site)?,
            }
            if array.role == Role::Shared && !shared.touch(addresses, kind.reads(), kind.writes()) {
                return Err(finding(FaultKind::UnwrittenRead, "unwritten shared memory"));
            }
        }
        if kind.is_atomic() && kind.reads() {
            self.order.read_atomically(address);
        }
        if kind.is_atomic() && kind.writes() {
            self.order.write_atomically(address, &mut self.budget)?;
        }
        Ok(())
    }

    /// The argument or shared array that an access is to, or `None` for the stack, a static or the heap.
    fn locate(&mut self, shared: &SharedMemory, access: Access, site: Site) -> Result<Option<Region>, Finding> {
        let Access { pointer, address, .. } = access;
        let addresses = address..address.saturating_add(access.bytes);
        let source = self.arrays.take_source(pointer);
        let array = match self.arrays.stack.contains(&pointer) {
            true => None,
            false => self.arrays.around(shared, if source.is_some() { address } else { pointer }, &addresses),
        };
        if let Some(left) = source.iter().chain(&array).find(|array| !array.holds(&addresses)) {
            return Err(report(FaultKind::OutOfBounds, "out of bounds", access, left, site));
        }
        let verb = access.kind.verb();
        if array.is_none() && source.is_none() && !self.is_kernels_own(access) {
            let detail = format!("out of bounds: {verb} memory outside all of its arrays at {site}");
            return Err(Finding::new(FaultKind::OutOfBounds, detail));
        }
        if !pointer.is_multiple_of(access.align) {
            let place = array.map_or_else(|| "memory".to_owned(), |array| array.describe(address));
            let (align, past) = (access.align, pointer % access.align);
            let detail = format!(
                "misaligned: {verb} {place} at {site}, {past} bytes past the multiple of {align} that it needs"
            );
            return Err(Finding::new(FaultKind::InvalidAccess, detail));
        }
        Ok(array)
    }

    fn is_kernels_own(&mut self, Access { pointer, may_be_elsewhere, .. }: Access) -> bool {
        self.arrays.stack.contains(&pointer)
            || may_be_elsewhere && pointer >= NULL_PAGE
            || self.arrays.is_on_heap(pointer)
            || self.statics.contains(&(pointer / NULL_PAGE))
            || arrays::is_static(pointer) && self.statics.insert(pointer / NULL_PAGE)
    }

    /// Adds an access to the history of its memory, unless it races with one that is there.
    fn remember(&mut self, access: Access, array: &Region, site: Site) -> Result<(), Finding> {
        let Access { kind, address, bytes, .. } = access;
        let now = self.order.access(kind.is_atomic());
        let record = Record::new(now, self.sources.number(site, kind));
        let (order, sources, grid) = (&self.order, &self.sources.all, [self.blocks, self.threads]);
        let histories = if array.role == Role::Shared { &mut self.shared } else { &mut self.global };
        histories.update(address..address + bytes, &mut self.budget, |history: &mut History| {
            let unordered = |record: &Record| record.moment().filter(|&moment| !order.precedes_now(moment));
            let rivals = history
                .iter()
                .filter(|rival| rival.moment().is_some() && kind.conflicts_with(sources[rival.source()].1));
            if let Some((rival, moment)) = rivals.filter_map(|rival| Some((rival, unordered(rival)?))).next() {
                let finding = report(FaultKind::Race, "race", access, array, site);
                return Err(race(finding, moment, sources[rival.source()], order, grid));
            }
            if kind == AccessKind::Write {
                *history = History::default();
                history[WRITE] = record;
            } else if history[WRITE].moment() != Some(now) {
                let pair = &mut history[if kind.writes() { ATOMICS } else { READS }..][..2];
                let kept = pair.iter().copied().find(|earlier| unordered(earlier).is_some());
                pair.copy_from_slice(&kept.map_or([record, Record::default()], |kept| [kept, record]));
            }
            Ok(())
        })
    }
}

fn report(fault: FaultKind, what: &str, access: Access, array: &Region, site: Site) -> Finding {
    Finding::new(fault, format!("{what}: {} {} at {site}", access.kind.verb(), array.describe(access.address)))
}

/// Adds the other thread to a report, and what would have ordered the two.
fn race(
    mut finding: Finding,
    rival: Moment,
    (site, kind): (Site, AccessKind),
    order: &Order,
    [blocks, threads]: [[u32; 3]; 2],
) -> Finding {
    finding.other_thread = Some(rival.thread);
    finding.detail += &format!(
        ", and thread {:?} of block {:?} {} it at {site}, with nothing to order them. ",
        coordinates(rival.thread as u64, threads),
        coordinates(order.block_at(rival.time) as u64, blocks),
        kind.verb(),
    );
    let Some([needed, releasing, acquiring]) = order.attempted_hand_over(rival) else {
        finding.detail += "The checker cannot see `core`'s atomics in a helper that is not `#[traced]`";
        return finding;
    };
    let fence = if needed == Scope::Device { "`device_fence`" } else { "`block_fence`" };
    let sides = [
        (releasing, "the other thread needs a", "between its access and its atomic write (release)"),
        (acquiring, "this thread needs a", "between its atomic read and its access (acquire)"),
    ];
    let lacking = sides.into_iter().filter(|side| side.0 < needed).map(|(has, who, place)| {
        let aside = if has == Scope::Block { ", where a `block_fence` does not reach another block" } else { "" };
        format!("{who} {fence} {place}{aside}")
    });
    finding.detail += &match lacking.collect::<Vec<_>>().join("; and ") {
        lacking if lacking.is_empty() => {
            "Both fence, but this thread read no atomic that the other wrote after its fence".to_owned()
        }
        lacking => format!("To hand it over through an atomic, {lacking}"),
    };
    finding
}
