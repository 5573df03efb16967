//! The checking mode: remembers who touched each word, to find races and stray accesses.

mod order;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use self::order::{Moment, Order};
use crate::fault::Finding;
use crate::shared::SharedMemory;
use crate::{FaultKind, Grid, Site, coordinates};

/// What an access does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    /// A plain load.
    Read,
    /// A plain store.
    Write,
    /// An atomic load or update.
    Atomic,
    /// An atomic store, which needs no earlier value.
    AtomicStore,
}

impl AccessKind {
    fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::AtomicStore)
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Atomic | Self::AtomicStore => "atomically accesses",
        }
    }
}

/// An array that a kernel was given.
#[derive(Clone)]
pub struct Region {
    /// Its addresses.
    pub addresses: Range<usize>,
    /// The size of an element.
    pub element_bytes: usize,
    /// Which of the kernel's arguments it is, from 1.
    pub argument: usize,
}

#[derive(Clone, Copy)]
struct Access {
    kind: AccessKind,
    moment: Moment,
    site: Site,
}

/// The last write to a word, and up to two reads and two atomics that nothing has ordered since.
#[derive(Default)]
struct History {
    write: Option<Access>,
    reads: [Option<Access>; 2],
    atomics: [Option<Access>; 2],
}

impl History {
    /// Records `access`, or returns an earlier one that it races with.
    fn record(&mut self, access: Access, order: &Order) -> Result<(), Access> {
        let is_unordered = |earlier: &Access| !order.precedes_now(earlier.moment);
        let reads = self.reads.iter().filter(|_| access.kind != AccessKind::Read);
        let atomics = self.atomics.iter().filter(|_| !access.kind.is_atomic());
        let rivals = [&self.write].into_iter().chain(reads).chain(atomics);
        if let Some(rival) = rivals.flatten().copied().find(is_unordered) {
            return Err(rival);
        }
        let kept = match access.kind {
            AccessKind::Write => {
                *self = Self { write: Some(access), ..Self::default() };
                return Ok(());
            }
            AccessKind::Read => &mut self.reads,
            AccessKind::Atomic | AccessKind::AtomicStore => &mut self.atomics,
        };
        *kept = [kept.iter().flatten().copied().find(is_unordered), Some(access)];
        Ok(())
    }
}

pub(crate) struct Checker {
    blocks: [u32; 3],
    threads: [u32; 3],
    regions: Vec<Region>,
    stack: Range<usize>,
    order: Order,
    global: HashMap<usize, History>,
    shared: HashMap<usize, History>,
    /// The addresses of the shared bytes that this block has written.
    written: HashSet<usize>,
    /// The start of each shared array that this block may have written unseen.
    escaped: HashSet<usize>,
}

impl Checker {
    pub fn new(grid: &Grid, regions: &[Region]) -> Self {
        Self {
            blocks: grid.blocks,
            threads: grid.threads,
            regions: regions.to_vec(),
            stack: 0..0,
            order: Order::new(grid.threads.iter().product::<u32>() as usize),
            global: HashMap::new(),
            shared: HashMap::new(),
            written: HashSet::new(),
            escaped: HashSet::new(),
        }
    }

    pub fn start_block(&mut self, block: u64) {
        self.order.start_block(block);
        self.shared.clear();
        self.written.clear();
        self.escaped.clear();
    }

    pub fn switch_to(&mut self, thread: usize, stack: Range<usize>) {
        self.order.switch_to(thread);
        self.stack = stack;
    }

    pub fn pass_barrier(&mut self) {
        self.order.pass_barrier();
    }

    pub fn pass_warp_barrier(&mut self, first: usize, mask: u32) {
        self.order.pass_warp_barrier(first, mask);
    }

    pub fn fence(&mut self) {
        self.order.fence();
    }

    /// Writes through an escaped pointer go unseen, so its array counts as written from here on.
    pub fn escape(&mut self, shared: &SharedMemory, address: usize) {
        if let Some(array) = self.array_at(shared, address, address).filter(Region::is_shared) {
            self.escaped.insert(array.addresses.start);
        }
    }

    pub fn access(
        &mut self,
        shared: &SharedMemory,
        kind: AccessKind,
        origin: usize,
        address: usize,
        bytes: usize,
        site: Site,
    ) -> Result<(), Finding> {
        if self.stack.contains(&origin) {
            return Ok(());
        }
        let verb = kind.verb();
        let Some(array) = self.array_at(shared, origin, address) else {
            let detail = format!("out of bounds: {verb} memory outside all of its arrays at {site}");
            return Err(Finding::new(FaultKind::OutOfBounds, detail));
        };
        let finding = |fault: FaultKind, what: &str| {
            Finding::new(fault, format!("{what}: {verb} {} at {site}", array.describe(address)))
        };
        if address < array.addresses.start || address.saturating_add(bytes) > array.addresses.end {
            return Err(finding(FaultKind::OutOfBounds, "out of bounds"));
        }
        let access = Access { kind, moment: self.order.now(), site };
        let histories = if array.is_shared() { &mut self.shared } else { &mut self.global };
        let step = if (address | bytes).is_multiple_of(4) { 4 } else { 1 };
        for word in (address..address + bytes).step_by(step) {
            if let Err(rival) = histories.entry(word).or_default().record(access, &self.order) {
                return Err(self.race(finding(FaultKind::Race, "race"), rival));
            }
        }
        if kind.is_atomic() {
            self.order.atomic();
        }
        if array.is_shared() && !self.escaped.contains(&array.addresses.start) {
            if matches!(kind, AccessKind::Write | AccessKind::AtomicStore) {
                self.written.extend(address..address + bytes);
            } else if !(address..address + bytes).all(|byte| self.written.contains(&byte)) {
                return Err(finding(FaultKind::UnwrittenRead, "unwritten shared memory"));
            }
        }
        Ok(())
    }

    /// The array that `origin` points into, or just past. Views of one buffer may overlap, so one
    /// that also holds `address` is preferred.
    fn array_at(&self, shared: &SharedMemory, origin: usize, address: usize) -> Option<Region> {
        let shared = shared.0.iter().map(|array| Region {
            addresses: array.start()..array.start() + array.bytes,
            element_bytes: 1,
            argument: 0,
        });
        (self.regions.iter().cloned().chain(shared))
            .filter(|array| (array.addresses.start..=array.addresses.end).contains(&origin))
            .max_by_key(|array| (array.addresses.contains(&origin), array.addresses.contains(&address)))
    }

    fn race(&self, mut finding: Finding, rival: Access) -> Finding {
        finding.other_thread = Some(rival.moment.thread);
        finding.detail += &format!(
            ", and thread {:?} of block {:?} {} it at {}, with nothing to order them",
            coordinates(rival.moment.thread as u64, self.threads),
            coordinates(rival.moment.block, self.blocks),
            rival.kind.verb(),
            rival.site,
        );
        finding
    }
}

impl Region {
    fn is_shared(&self) -> bool {
        self.argument == 0
    }

    fn describe(&self, address: usize) -> String {
        let size = self.element_bytes.max(1);
        let index = (address.wrapping_sub(self.addresses.start) as isize).div_euclid(size as isize);
        let len = self.addresses.len() / size;
        match self.argument {
            0 => format!("byte {index} of a shared array of {len} bytes"),
            argument => format!("element {index} of argument {argument} (length {len})"),
        }
    }
}
