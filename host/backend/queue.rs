//! A stream of work, and points in it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cust::event::{Event, EventFlags};
use cust::stream::{Stream, StreamFlags};

use super::{Backend, Borrowed, Context, Gpu, Work};
use crate::driver;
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

    pub(super) fn gpu(&self) -> Option<(&Gpu, &Stream)> {
        self.context.gpu().zip(self.stream.as_ref())
    }

    pub(super) fn id(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    /// # Safety
    /// The work's memory must stay alive until it is done, and a launch must meet its kernel's conditions.
    pub unsafe fn submit(&self, work: &Borrowed<'_>) -> Result<()> {
        // SAFETY: the caller's condition.
        unsafe {
            match (&self.context.backend, &self.stream) {
                (Backend::Cpu(cpu), _) => cpu.run(&self.context, work),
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
            gpu.health.note_launch(self.id(), kernel);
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
