//! A stream of work, points in it, and recorded runs of it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use cust::event::{Event, EventFlags};
use cust::stream::{Stream, StreamFlags};

use super::{Allocation, Backend, Borrowed, Context, Gpu, Loaded, Work, lock};
use crate::driver;
use crate::launch::Params;
use crate::{Error, Result};

pub(crate) struct Queue {
    /// `None` on the CPU device.
    pub stream: Option<Stream>,
    pub context: Arc<Context>,
}

/// A point in a queue. A GPU's must be dropped with its context current.
pub(crate) enum Marker {
    Cpu(Instant),
    Gpu(Event),
}

impl Queue {
    pub fn new(context: Arc<Context>) -> Result<Arc<Self>> {
        let stream = context.gpu().map(|gpu| gpu.call(|| Stream::new(StreamFlags::DEFAULT, None))).transpose()?;
        Ok(Arc::new(Self { stream, context }))
    }

    fn gpu(&self) -> Option<(&Gpu, &Stream)> {
        self.context.gpu().zip(self.stream.as_ref())
    }

    fn id(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    /// # Safety
    /// The work's memory must stay alive until it is done, and a launch must meet its kernel's conditions.
    pub unsafe fn submit(&self, work: &Borrowed<'_>) -> Result<()> {
        // SAFETY: the caller's condition.
        unsafe {
            match (&self.context.backend, &self.stream) {
                (Backend::Cpu(cpu), _) => cpu.run(work),
                (Backend::Gpu(gpu), stream) => {
                    gpu.call(|| Gpu::enqueue(stream.as_ref().expect("a GPU's queue has a stream"), work))?;
                    self.note_launch(gpu, work);
                    Ok(())
                }
            }
        }
    }

    fn note_launch(&self, gpu: &Gpu, work: &Borrowed<'_>) {
        if let Work::Launch { kernel, .. } = work {
            gpu.health.note_launch(self.id(), kernel.entry.name);
        }
    }

    pub fn synchronize(&self) -> Result<()> {
        let Some((gpu, stream)) = self.gpu() else { return Ok(()) };
        let launches = gpu.health.launches();
        gpu.call(|| stream.synchronize())?;
        gpu.health.note_finished(self.id(), launches);
        Ok(())
    }

    pub fn mark(&self) -> Result<Marker> {
        let Some((gpu, stream)) = self.gpu() else { return Ok(Marker::Cpu(Instant::now())) };
        gpu.call(|| Event::new(EventFlags::DEFAULT).and_then(|event| event.record(stream).map(|()| Marker::Gpu(event))))
    }

    pub fn wait_for(&self, marker: &Marker) -> Result<()> {
        match (self.gpu(), marker) {
            (Some((gpu, stream)), Marker::Gpu(event)) => gpu.call(|| driver::wait_for_event(stream, event)),
            _ => Ok(()),
        }
    }

    /// Makes later work here wait for all that `other` has been given.
    pub fn follow(&self, other: &Self) -> Result<()> {
        self.wait_for(&other.mark()?)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Waiting clears this stream's kernels of suspicion for any later fault.
        _ = self.synchronize();
        self.context.gpu().inspect(|gpu| gpu.bind());
    }
}

impl Marker {
    pub fn wait(&self, context: &Context) -> Result<()> {
        match (context.gpu(), self) {
            (Some(gpu), Self::Gpu(event)) => gpu.call(|| event.synchronize()),
            _ => Ok(()),
        }
    }

    /// Both must have been reached. It is zero if `earlier` was the later one.
    pub fn since(&self, earlier: &Self, context: &Context) -> Result<Duration> {
        match (context.gpu(), self, earlier) {
            (Some(gpu), Self::Gpu(end), Self::Gpu(start)) => gpu.call(|| end.elapsed(start)),
            (_, Self::Cpu(end), Self::Cpu(start)) => Ok(end.saturating_duration_since(*start)),
            _ => Err(Error::InvalidInput("the events belong to different devices".to_owned())),
        }
    }
}

/// Work that is written down and not done, with the memory that it uses and whether it writes it.
#[derive(Default)]
pub(crate) struct Recording {
    work: Vec<Work<Arc<Loaded>, Params>>,
    memory: Vec<(Arc<Allocation>, bool)>,
}

impl Recording {
    pub fn keep(&mut self, allocation: &Arc<Allocation>, writes: bool) {
        match self.memory.iter_mut().find(|(kept, _)| Arc::ptr_eq(kept, allocation)) {
            Some((_, is_written)) => *is_written |= writes,
            None => self.memory.push((Arc::clone(allocation), writes)),
        }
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
    kernels: Vec<&'static str>,
    queue: Arc<Queue>,
}

impl Replay {
    pub fn new(queue: &Arc<Queue>, recording: Recording) -> Result<Self> {
        let build = |gpu: &Gpu| gpu.call(|| driver::Graph::new(recording.work(), &gpu.context)).map(Mutex::new);
        let graph = queue.context.gpu().map(build).transpose()?;
        let name =
            |work: Borrowed<'_>| if let Work::Launch { kernel, .. } = work { Some(kernel.entry.name) } else { None };
        let mut kernels: Vec<_> = recording.work().filter_map(name).collect();
        kernels.sort_unstable();
        kernels.dedup();
        Ok(Self { graph, recording, kernels, queue: Arc::clone(queue) })
    }

    pub fn run(&self) -> Result<()> {
        self.recording.memory.iter().try_for_each(|(allocation, writes)| allocation.order_use(&self.queue, *writes))?;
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
