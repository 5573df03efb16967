//! A GPU's streams that may have unfinished work, by number. The context must be current for each call.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use cust::event::{Event, EventFlags};
use cust::stream::{Stream, StreamFlags};
use smallvec::SmallVec;

use super::Gpu;
use crate::backend::lock;
use crate::backend::uses::{StreamId, Waiter};
use crate::driver::{self, AnyStream, Outcome};
use crate::types::{Error, Result};

pub(crate) struct Streams {
    live: Mutex<BTreeMap<StreamId, Arc<AnyStream>>>,
    /// Those that have been dropped, and are kept only until their work is done.
    retired: Mutex<Vec<StreamId>>,
    /// It does nothing but wait for others and free memory, so it holds up no work.
    collector: Arc<AnyStream>,
}

impl Streams {
    pub(super) fn new() -> Outcome<Self> {
        Ok(Self {
            live: Mutex::default(),
            retired: Mutex::default(),
            collector: Arc::new(AnyStream::Owned(Stream::new(StreamFlags::DEFAULT, None)?)),
        })
    }

    pub fn add(&self, id: StreamId, stream: &Arc<AnyStream>) {
        lock(&self.live).insert(id, Arc::clone(stream));
    }

    /// It will be given no more work.
    pub fn retire(&self, id: StreamId) {
        if self.get(id).is_some_and(|stream| matches!(*stream, AnyStream::Borrowed(_))) {
            // Its owner may now destroy it, so the collector stands in. If this fails, the context is lost.
            _ = self.follow(&self.collector, id);
            self.add(id, &self.collector);
        }
        lock(&self.retired).push(id);
    }

    /// Destroys the retired streams that have finished, and tells `on_finished` of each.
    pub(super) fn reap(&self, on_finished: impl Fn(StreamId)) {
        let is_idle = |id: &mut StreamId| self.get(*id).is_none_or(|stream| driver::is_idle(&stream));
        for id in lock(&self.retired).extract_if(.., is_idle) {
            lock(&self.live).remove(&id);
            on_finished(id);
        }
    }

    pub fn get(&self, id: StreamId) -> Option<Arc<AnyStream>> {
        lock(&self.live).get(&id).cloned()
    }

    /// Makes `stream`'s later work wait for all that `other` has been given.
    fn follow(&self, stream: &Stream, other: StreamId) -> Outcome {
        self.get(other).map_or(Ok(()), |other| driver::wait_for_event(stream, &end_of(&other)?))
    }

    /// A stream whose later work comes after all that `streams` have been given.
    pub(super) fn one_after(&self, streams: &[StreamId]) -> Outcome<Arc<AnyStream>> {
        let live: SmallVec<[_; 2]> = streams.iter().filter_map(|&id| self.get(id)).collect();
        if let [only] = &live[..] {
            return Ok(Arc::clone(only));
        }
        streams.iter().try_for_each(|&id| self.follow(&self.collector, id))?;
        Ok(Arc::clone(&self.collector))
    }
}

fn end_of(stream: &Stream) -> Outcome<Event> {
    let event = Event::new(EventFlags::DISABLE_TIMING)?;
    event.record(stream)?;
    Ok(event)
}

impl Waiter for (&Gpu, &Stream) {
    type Mark = Event;
    type Error = Error;

    fn wait_for(&mut self, other: StreamId, mark: Option<&Event>) -> Result<()> {
        let (gpu, stream) = *self;
        gpu.call(|| mark.map_or_else(|| gpu.streams.follow(stream, other), |mark| driver::wait_for_event(stream, mark)))
    }

    fn mark(&mut self) -> Result<Option<Event>> {
        let (gpu, stream) = *self;
        let has_company = lock(&gpu.streams.live).len() > 1;
        has_company.then(|| gpu.call(|| end_of(stream))).transpose()
    }
}
