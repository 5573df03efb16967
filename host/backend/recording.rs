//! Work that is written down, to be replayed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::{Allocation, Borrowed, Gpu, Loaded, Queue, Work, lock};
use crate::launch::Params;
use crate::{Result, driver};

/// Work that is written down and not done, with the memory that it uses and whether it writes it.
#[derive(Default)]
pub(crate) struct Recording {
    work: Vec<Work<Arc<Loaded>, Params>>,
    /// By the allocation's own address.
    memory: HashMap<usize, (Arc<Allocation>, bool)>,
}

impl Recording {
    pub fn keep(&mut self, allocation: &Arc<Allocation>, writes: bool) {
        self.memory.entry(Arc::as_ptr(allocation).addr()).or_insert_with(|| (Arc::clone(allocation), false)).1 |=
            writes;
    }

    pub fn writes(&self, allocation: &Arc<Allocation>) -> bool {
        self.memory.get(&Arc::as_ptr(allocation).addr()).is_some_and(|kept| kept.1)
    }

    /// Adds the work of an earlier recording.
    pub fn append(&mut self, Replay { recording, .. }: &Replay) {
        recording.memory.values().for_each(|(allocation, writes)| self.keep(allocation, *writes));
        recording.work().for_each(|work| self.push(&work));
    }

    pub fn push(&mut self, work: &Borrowed<'_>) {
        self.work.push(match *work {
            Work::Launch { kernel, launch, params } => {
                Work::Launch { kernel: Arc::clone(kernel), launch, params: params.clone() }
            }
            Work::Copy(transfer) => Work::Copy(transfer),
            Work::Zero { address, bytes } => Work::Zero { address, bytes },
        });
    }

    fn work(&self) -> impl Iterator<Item = Borrowed<'_>> {
        self.work.iter().map(|work| match work {
            Work::Launch { kernel, launch, params } => Work::Launch { kernel, launch: *launch, params },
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
    pub queue: Arc<Queue>,
}

impl Replay {
    pub fn new(queue: &Arc<Queue>, recording: Recording) -> Result<Self> {
        let build = |gpu: &Gpu| gpu.call(|| driver::Graph::new(recording.work(), &gpu.context)).map(Mutex::new);
        let graph = queue.context.gpu().map(build).transpose()?;
        let kernel =
            |work: Borrowed<'_>| if let Work::Launch { kernel, .. } = work { Some(Arc::clone(kernel)) } else { None };
        let mut kernels: Vec<_> = recording.work().filter_map(kernel).collect();
        kernels.sort_unstable_by_key(Arc::as_ptr);
        kernels.dedup_by_key(|kernel| Arc::as_ptr(kernel));
        Ok(Self { graph, recording, kernels, queue: Arc::clone(queue) })
    }

    pub fn run(&self) -> Result<()> {
        self.recording
            .memory
            .values()
            .try_for_each(|(allocation, writes)| allocation.order_use(&self.queue, *writes))?;
        // SAFETY: the recording keeps the memory, and each launch was vouched for when it was recorded.
        unsafe {
            let Some(((gpu, stream), graph)) = self.queue.gpu().zip(self.graph.as_ref()) else {
                return self.recording.work().try_for_each(|work| self.queue.submit(&work));
            };
            gpu.call(|| lock(graph).launch(stream))?;
            self.kernels.iter().for_each(|kernel| gpu.health.note_launch(self.queue.id(), kernel));
        }
        Ok(())
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        self.queue.context.gpu().inspect(|gpu| gpu.bind());
    }
}
