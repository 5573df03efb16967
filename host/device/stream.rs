//! Streams, events and timing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Device;
use crate::backend::{Context, Marker};
use crate::types::{Result, require};

/// A point in a stream, which is reached when all the work before it is done.
pub struct Event {
    marker: Marker,
    context: Arc<Context>,
}

impl Device {
    /// The same device with a stream of its own, whose work can overlap that of other streams.
    ///
    /// Buffers are shared. Where one stream uses elements that another writes, the later call waits
    /// for the other stream, so results never depend on timing. Give each stream its own buffers, or its
    /// own part of one, to have them overlap.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) in a recording, as for all of this group.
    pub fn new_stream(&self) -> Result<Self> {
        self.check_live("start a stream")?;
        Self::on_new_stream(Arc::clone(self.context()))
    }

    /// Waits for this stream's work.
    ///
    /// # Errors
    /// A kernel's fault on a GPU shows here, or in the next call that waits.
    pub fn synchronize(&self) -> Result<()> {
        self.check_live("wait")?;
        self.queue.synchronize()
    }

    /// Marks the present end of this stream.
    ///
    /// # Errors
    /// As for [`Device::new_stream`].
    pub fn event(&self) -> Result<Event> {
        self.check_live("hold an event")?;
        Ok(Event { marker: self.queue.mark()?, context: Arc::clone(self.context()) })
    }

    /// Makes this stream's later work wait for `event`. The host does not wait.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if the event is another device's.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.check_live("wait")?;
        event.check_belongs_to(self.context())?;
        self.queue.wait_for(&event.marker)
    }

    /// How long the device takes over what `work` queues on this stream.
    ///
    /// # Errors
    /// Those of `work`.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let start = self.event()?;
        work()?;
        self.event()?.since(&start)
    }
}

impl Event {
    /// Waits until the event is reached.
    ///
    /// # Errors
    /// As for [`Device::synchronize`].
    pub fn wait(&self) -> Result<()> {
        self.marker.wait(&self.context)
    }

    /// Waits for both events, and gives the time from `earlier` to this one, or else zero.
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) if they belong to different devices.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        earlier.check_belongs_to(&self.context)?;
        earlier.wait()?;
        self.wait()?;
        self.marker.since(&earlier.marker, &self.context)
    }

    fn check_belongs_to(&self, context: &Arc<Context>) -> Result<()> {
        require!(Arc::ptr_eq(&self.context, context), "the event belongs to a device that was opened separately");
        Ok(())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if let Some(_visit) = self.context.visit() {
            self.marker = Marker::Cpu(Instant::now());
        }
    }
}

impl std::fmt::Debug for Event {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "an event on {}", self.context.info.id)
    }
}
