//! Work that is written down, to be replayed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::uses::hull;
use super::{Access, Allocation, Borrowed, Loaded, Params, Queue, Work, lock};
use crate::driver;
use crate::types::Result;

/// Work that is written down and not done, with the memory that it uses.
pub(crate) struct Recording {
    work: Vec<Work<Arc<Loaded>, Params>>,
    /// In the order of the allocations' own addresses.
    memory: BTreeMap<usize, Kept>,
    /// Where it will be replayed.
    pub queue: Arc<Queue>,
}

/// All of a recording's accesses to one allocation, as one.
struct Kept {
    allocation: Arc<Allocation>,
    bytes: Range<usize>,
    writes: bool,
}

impl Recording {
    pub fn new(queue: &Arc<Queue>) -> Self {
        Self { work: Vec::new(), memory: BTreeMap::new(), queue: Arc::clone(queue) }
    }

    pub fn keep(&mut self, Access { allocation, bytes, writes }: &Access<'_>) {
        let first = || Kept { allocation: Arc::clone(allocation), bytes: bytes.clone(), writes: false };
        let kept = self.memory.entry(Arc::as_ptr(allocation).addr()).or_insert_with(first);
        kept.bytes = hull(&kept.bytes, bytes);
        kept.writes |= writes;
    }

    fn accesses(&self) -> impl Iterator<Item = Access<'_>> {
        self.memory.values().map(|kept| Access {
            allocation: &kept.allocation,
            bytes: kept.bytes.clone(),
            writes: kept.writes,
        })
    }

    pub fn writes(&self, allocation: &Arc<Allocation>) -> bool {
        self.memory.get(&Arc::as_ptr(allocation).addr()).is_some_and(|kept| kept.writes)
    }

    /// Adds the work of an earlier recording.
    pub fn append(&mut self, Replay { recording, .. }: &Replay) {
        recording.accesses().for_each(|access| self.keep(&access));
        recording.work().for_each(|work| self.push(&work));
    }

    pub fn push(&mut self, work: &Borrowed<'_>) {
        self.work.push(match *work {
            Work::Launch { kernel, launch, params } => {
                Work::Launch { kernel: Arc::clone(kernel), launch, params: params.clone() }
            }
            Work::Whole { name, run, params } => Work::Whole { name, run, params: params.clone() },
            Work::Copy(transfer) => Work::Copy(transfer),
            Work::Zero { address, bytes } => Work::Zero { address, bytes },
        });
    }

    fn work(&self) -> impl Iterator<Item = Borrowed<'_>> {
        self.work.iter().map(|work| match work {
            Work::Launch { kernel, launch, params } => Work::Launch { kernel, launch: *launch, params },
            &Work::Whole { name, run, ref params } => Work::Whole { name, run, params },
            &Work::Copy(transfer) => Work::Copy(transfer),
            &Work::Zero { address, bytes } => Work::Zero { address, bytes },
        })
    }
}

/// A finished recording, which on a GPU is one CUDA graph.
pub(crate) struct Replay {
    graph: Option<Mutex<driver::Graph>>,
    recording: Recording,
    kernels: Vec<Arc<Loaded>>,
}

impl Replay {
    pub fn new(recording: Recording) -> Result<Self> {
        let graph = recording.queue.context.gpu().map(|gpu| gpu.graph_of(recording.work())).transpose()?;
        let kernel =
            |work: Borrowed<'_>| if let Work::Launch { kernel, .. } = work { Some(Arc::clone(kernel)) } else { None };
        let mut kernels: Vec<_> = recording.work().filter_map(kernel).collect();
        kernels.sort_unstable_by_key(Arc::as_ptr);
        kernels.dedup_by_key(|kernel| Arc::as_ptr(kernel));
        Ok(Self { graph: graph.map(Mutex::new), recording, kernels })
    }

    pub fn queue(&self) -> &Queue {
        &self.recording.queue
    }

    pub fn run(&self) -> Result<()> {
        let (queue, accesses) = (self.queue(), Vec::from_iter(self.recording.accesses()));
        // SAFETY: the recording keeps the memory, and each launch was vouched for when it was recorded.
        queue.in_order(&accesses, || unsafe {
            let Some(((gpu, stream), graph)) = queue.gpu().zip(self.graph.as_ref()) else {
                return self.recording.work().try_for_each(|work| queue.submit(&work, &[]));
            };
            gpu.call(|| lock(graph).launch(stream))?;
            self.kernels.iter().for_each(|kernel| gpu.health.note_launch(queue.id, kernel));
            Ok(())
        })
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        let _visit = self.queue().context.visit();
        self.graph = None;
    }
}
