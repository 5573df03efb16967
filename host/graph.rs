//! Recording a run of launches, to replay it with one call.

use std::sync::{Arc, Mutex};

use crate::backend::{Recording, Replay, lock};
use crate::{Device, Result};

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

impl Device {
    /// Records what `work` queues on the handle that it is given, and runs none of it.
    ///
    /// # Errors
    /// Those of `work`. Transfers to and from the host, waits and events cannot be recorded, and give
    /// [`Error::InvalidInput`](crate::Error::InvalidInput); a reduction's `_into` form can.
    pub fn record(&self, work: impl FnOnce(&Device) -> Result<()>) -> Result<Graph> {
        self.check_live("record another")?;
        let recording = Arc::new(Mutex::new(Some(Recording::default())));
        let outcome = work(&Self { recording: Some(Arc::clone(&recording)), ..self.clone() });
        let recording = lock(&recording).take().unwrap_or_default();
        outcome.and_then(|()| Replay::new(&self.queue, recording)).map(Graph)
    }
}

impl Graph {
    /// Queues the work on the stream that it was recorded from.
    ///
    /// # Errors
    /// [`Error::Kernel`](crate::Error::Kernel) on the CPU device.
    pub fn replay(&self) -> Result<()> {
        self.0.run()
    }
}

impl std::fmt::Debug for Graph {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Graph").finish_non_exhaustive()
    }
}
