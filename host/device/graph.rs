//! Recording a run of launches, to replay it with one call.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use super::Device;
use crate::backend::{Access, Context, Queue, Recording, Replay, lock};
use crate::types::{Error, Result};

/// A recorded run of work. On a GPU it is a CUDA graph, which costs one launch however long it is.
///
/// It keeps the buffers that it uses alive, and each replay reads and writes those same buffers.
///
/// ```
/// # let device = gridstride::Device::auto()?;
/// let (x, mut y) = (device.upload(&[1.0f32; 8])?, device.zeros(8)?);
/// let graph = device.record(|device| (0..10).try_for_each(|_| device.axpy(1.0, &x, &mut y)))?;
/// graph.replay()?;
/// graph.replay()?;
/// assert_eq!(device.download(&y)?, [20.0; 8]);
/// # Ok::<(), gridstride::Error>(())
/// ```
pub struct Graph(Replay);

/// Holds `None` once the recording has ended.
pub(crate) type Recorder = Arc<Mutex<Option<Recording>>>;

/// What a handle does with its work while a graph is being recorded.
#[derive(Clone, Default)]
pub(super) enum Mode {
    /// Adds it to any recording that the calling thread is making on the device.
    #[default]
    Ordinary,
    /// Adds it to this recording, from any thread. Once that has ended the handle is an ordinary one.
    Recording(Recorder),
    /// Does it at once.
    Unrecorded,
}

thread_local! {
    /// This thread's recordings, with the address of each one's context.
    static OPEN: RefCell<Vec<(usize, Recorder)>> = const { RefCell::new(Vec::new()) };
}

fn open_on(context: &Arc<Context>) -> Option<Recorder> {
    let find = |open: &RefCell<Vec<(usize, Recorder)>>| {
        open.borrow().iter().find(|open| open.0 == Arc::as_ptr(context).addr()).map(|open| Arc::clone(&open.1))
    };
    OPEN.try_with(find).ok().flatten()
}

/// Ends a recording, even on a panic.
struct Closer(Recorder);

impl Drop for Closer {
    fn drop(&mut self) {
        OPEN.with_borrow_mut(Vec::pop);
        lock(&self.0).take();
    }
}

impl Device {
    /// Records what `work` queues on this device, and runs none of it. That takes in the handle that it
    /// is given, and every other handle, launcher, solver and graph of the device that it uses on this thread.
    ///
    /// # Errors
    /// Those of `work`. Transfers to and from the host, waits and events cannot be recorded, and give
    /// [`Error::InvalidInput`]; a reduction's `_into` form can. An earlier
    /// handle may still wait, make a new buffer, and read one that the recording has not written.
    pub fn record(&self, work: impl FnOnce(&Device) -> Result<()>) -> Result<Graph> {
        self.check_unrecorded("record another")?;
        let recorder = Closer(Arc::new(Mutex::new(Some(Recording::new(&self.queue)))));
        OPEN.with_borrow_mut(|open| open.push((Arc::as_ptr(self.context()).addr(), Arc::clone(&recorder.0))));
        work(&Self { mode: Mode::Recording(Arc::clone(&recorder.0)), ..self.clone() })?;
        let recording = lock(&recorder.0).take().expect("only this call ends the recording");
        Replay::new(recording).map(Graph)
    }

    fn own_recorder(&self) -> Option<&Recorder> {
        if let Mode::Recording(recorder) = &self.mode {
            Some(recorder).filter(|recorder| lock(recorder).is_some())
        } else {
            None
        }
    }

    /// The recording that this handle's work belongs in.
    pub(crate) fn recorder(&self) -> Option<Recorder> {
        match self.mode {
            Mode::Unrecorded => None,
            _ => self.own_recorder().cloned().or_else(|| open_on(self.context())),
        }
    }

    /// The queue that will do this handle's work, which in a recording is the graph's.
    pub(crate) fn working_queue(&self) -> Cow<'_, Arc<Queue>> {
        let recorded = self.recorder().and_then(|recorder| Some(Arc::clone(&lock(&recorder).as_ref()?.queue)));
        recorded.map_or(Cow::Borrowed(&self.queue), Cow::Owned)
    }

    /// Refuses what a recording's own handle cannot do.
    pub(crate) fn check_live(&self, action: &str) -> Result<()> {
        if self.own_recorder().is_some() { Err(cannot_record(action)) } else { Ok(()) }
    }

    /// Refuses what no handle can do during a recording.
    pub(crate) fn check_unrecorded(&self, action: &str) -> Result<()> {
        if self.recorder().is_some() { Err(cannot_record(action)) } else { Ok(()) }
    }

    /// A handle for work that the host waits for, or that fills a new buffer.
    pub(crate) fn unrecorded(&self) -> Self {
        Self { mode: Mode::Unrecorded, ..self.clone() }
    }

    /// Refuses to run at once, during a recording, what writes an array or needs the recorded work done.
    pub(crate) fn check_independent(&self, action: &str, accesses: &[Access<'_>]) -> Result<()> {
        self.check_live(action)?;
        let is_tied =
            |recording: &Recording| accesses.iter().any(|access| access.writes || recording.writes(access.allocation));
        match self.recorder().is_some_and(|recorder| lock(&recorder).as_ref().is_some_and(is_tied)) {
            true => Err(cannot_record(action)),
            false => Ok(()),
        }
    }
}

fn cannot_record(action: &str) -> Error {
    Error::InvalidInput(format!("a graph cannot {action}: only work that stays on the device can be recorded"))
}

impl Graph {
    /// Queues the work on the stream that it was recorded from, or adds it to a recording.
    ///
    /// # Errors
    /// [`Error::Kernel`] on the CPU device.
    pub fn replay(&self) -> Result<()> {
        let Some(recorder) = open_on(&self.0.queue().context) else { return self.0.run() };
        lock(&recorder).iter_mut().for_each(|recording| recording.append(&self.0));
        Ok(())
    }
}

impl std::fmt::Debug for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Graph").finish_non_exhaustive()
    }
}
