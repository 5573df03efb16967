//! A stream of work, and points in it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bytemuck::Pod;
use cust::event::{Event, EventFlags};
use cust::stream::{Stream, StreamFlags};
use gridstride_std::__private::{KEPT_CHAIN_WORDS, SCRATCH_WORDS};
use smallvec::SmallVec;

use super::uses::{StreamId, Use};
use super::{Access, Allocation, Backend, Borrowed, Context, Gpu, Work, lock};
use crate::driver::{self, AnyStream};
use crate::types::{Error, Result};

pub(crate) struct Queue {
    pub(super) id: StreamId,
    /// `None` on the CPU device.
    stream: Option<Arc<AnyStream>>,
    workspace: OnceLock<Arc<Allocation>>,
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
        Ok(Self::on(context, stream.map(AnyStream::Owned)))
    }

    /// A GPU's queue needs a stream, and the CPU device's takes none.
    pub fn on(context: Arc<Context>, stream: Option<AnyStream>) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (id, stream) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), stream.map(Arc::new));
        if let Some((gpu, stream)) = context.gpu().zip(stream.as_ref()) {
            gpu.streams.add(id, stream);
        }
        Arc::new(Self { id, stream, workspace: OnceLock::new(), context })
    }

    pub fn gpu(&self) -> Option<(&Gpu, &Stream)> {
        self.context.gpu().zip(self.stream.as_deref().map(|stream| &**stream))
    }

    /// # Safety
    /// The work may touch no device memory but `accesses`, and a launch must meet its kernel's conditions.
    /// Host memory must stay valid until the work is done.
    pub unsafe fn submit(&self, work: &Borrowed<'_>, accesses: &[Access<'_>]) -> Result<()> {
        // SAFETY: the caller's condition. An allocation is freed only after the work that uses it.
        self.in_order(accesses, || unsafe {
            match (&self.context.backend, &self.stream) {
                (Backend::Cpu(cpu), _) => cpu.run(&self.context, work),
                (Backend::Gpu(gpu), stream) => {
                    gpu.call(|| Gpu::enqueue(stream.as_ref().expect("a GPU's queue has a stream"), work))?;
                    if let Work::Launch { kernel, .. } = work {
                        gpu.health.note_launch(self.id, kernel);
                    }
                    Ok(())
                }
            }
        })
    }

    /// Puts what `enqueue` queues here after the other queues' work that conflicts with `accesses`,
    /// and before any such work of theirs that comes later.
    pub(super) fn in_order(&self, accesses: &[Access<'_>], enqueue: impl FnOnce() -> Result<()>) -> Result<()> {
        self.order(accesses, false, enqueue)
    }

    /// The same for work that the program will itself queue on this stream.
    pub fn lend(&self, access: Access<'_>) -> Result<()> {
        self.order(&[access], true, || Ok(()))
    }

    fn order(&self, accesses: &[Access<'_>], is_open: bool, enqueue: impl FnOnce() -> Result<()>) -> Result<()> {
        let use_of =
            |access: &Access<'_>| Use { stream: self.id, bytes: access.bytes.clone(), writes: access.writes, is_open };
        let _turns: SmallVec<[_; 1]> =
            accesses.iter().filter_map(|access| access.allocation.turn.as_ref()).map(lock).collect();
        let Some((gpu, stream)) = self.gpu() else { return enqueue() };
        let _visit = gpu.visit();
        accesses
            .iter()
            .try_for_each(|access| lock(&access.allocation.uses).order(&use_of(access), &mut (gpu, stream)))?;
        // Some of the work may have been queued even if this fails.
        let outcome = enqueue();
        for access in accesses {
            lock(&access.allocation.uses).add(use_of(access), |other| gpu.streams.get(other).is_some());
        }
        outcome
    }

    /// The memory in which this queue's reductions meet, and after that its short chains. It outlives
    /// them because each leaves it ready for the next, which saves clearing it.
    pub fn workspace(&self) -> Result<&Arc<Allocation>> {
        if let Some(workspace) = self.workspace.get() {
            return Ok(workspace);
        }
        let bytes = (SCRATCH_WORDS + KEPT_CHAIN_WORDS) * size_of::<u64>();
        let workspace = Allocation::on_device(self, bytes as u128)?.unborrowed().made_on(self)?;
        let clearing = Work::Zero { address: workspace.address(), bytes: workspace.bytes };
        // SAFETY: it writes the allocation and nothing else.
        unsafe { self.submit(&clearing, &[workspace.written_whole()])? };
        Ok(self.workspace.get_or_init(|| workspace))
    }

    /// Waits for the value that the work which `send` queues writes at the address that it is given.
    pub fn receive<R: Pod>(&self, send: impl FnOnce(usize) -> Result<()>) -> Result<R> {
        let at = |address: usize| {
            send(address).and_then(|()| self.synchronize())?;
            self.context.count_download(size_of::<R>());
            // SAFETY: the address is that of an `R` on the host, which no work is writing any more.
            Ok(unsafe { (address as *const R).read_volatile() })
        };
        match self.context.gpu() {
            Some(gpu) => gpu.with_mailbox(size_of::<R>(), at),
            None => at(std::ptr::from_mut(&mut R::zeroed()) as usize),
        }
    }

    pub fn synchronize(&self) -> Result<()> {
        let Some((gpu, stream)) = self.gpu() else { return Ok(()) };
        let (launches, _visit) = (gpu.health.launches(), gpu.visit());
        gpu.call(|| stream.synchronize())?;
        gpu.health.note_finished(self.id, launches);
        gpu.reap_streams();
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
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Some(gpu) = self.context.gpu() {
            let _visit = gpu.visit();
            self.stream = None;
            gpu.streams.retire(self.id);
            gpu.reap_streams();
        }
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
