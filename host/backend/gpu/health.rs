//! Remembers that a GPU has faulted, and which kernels may have done it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use crate::backend::uses::StreamId;
use crate::backend::{Loaded, Needs, lock};
use crate::driver::{Failure, Loss};
use crate::types::Error;

/// A fault ends the GPU's one context in this process, so all who opened that GPU share this.
#[derive(Default)]
pub(crate) struct Health {
    lost: OnceLock<String>,
    launches: AtomicU64,
    unfinished: Mutex<Vec<Unfinished>>,
}

/// A kernel's latest launch on one stream, if nobody has yet seen it end.
struct Unfinished {
    stream: StreamId,
    kernel: &'static str,
    needs: Needs,
    number: u64,
}

impl Health {
    pub fn of_gpu(ordinal: usize) -> Arc<Self> {
        static ALL: Mutex<BTreeMap<usize, Arc<Health>>> = Mutex::new(BTreeMap::new());
        Arc::clone(lock(&ALL).entry(ordinal).or_default())
    }

    pub fn check(&self) -> Result<(), Error> {
        self.lost.get().map_or(Ok(()), |message| Err(Error::DeviceLost(message.clone())))
    }

    pub fn note_launch(&self, stream: StreamId, kernel: &Loaded) {
        let (needs, kernel) = (kernel.needs, kernel.entry.name);
        let number = self.launches.fetch_add(1, Ordering::Relaxed);
        let mut unfinished = lock(&self.unfinished);
        match unfinished.iter_mut().find(|launch| launch.stream == stream && launch.kernel == kernel) {
            Some(launch) => launch.number = launch.number.max(number),
            None => unfinished.push(Unfinished { stream, kernel, needs, number }),
        }
    }

    pub fn launches(&self) -> u64 {
        self.launches.load(Ordering::Relaxed)
    }

    /// The stream has finished those of the first `launches` that were its own.
    pub fn note_finished(&self, stream: StreamId, launches: u64) {
        lock(&self.unfinished).retain(|launch| launch.stream != stream || launch.number >= launches);
    }

    pub fn explain(&self, failure: Failure) -> Error {
        let Some(loss) = failure.loss() else { return self.check().err().unwrap_or_else(|| failure.into()) };
        let message = self.lost.get_or_init(|| {
            let unfinished = lock(&self.unfinished);
            let (cause, advice) = match loss {
                Loss::Fault => {
                    (format!("{} panicked or faulted on the GPU", culprit(&unfinished)), advice_on_a_fault(&unfinished))
                }
                Loss::TimeOut => (
                    format!("{} ran past the GPU's time limit", culprit(&unfinished)),
                    ". A GPU that drives a display stops a kernel after a few seconds: give each launch less work"
                        .to_owned(),
                ),
                Loss::Outside(cause) => (cause.to_owned(), String::new()),
            };
            format!("{cause}: {}. This process cannot use that GPU again{advice}", failure.describe())
        });
        Error::DeviceLost(message.clone())
    }
}

fn culprit(unfinished: &[Unfinished]) -> String {
    let mut names: Vec<_> = unfinished.iter().map(|launch| format!("`{}`", launch.kernel)).collect();
    names.sort();
    names.dedup();
    match &names[..] {
        [] => "a kernel".to_owned(),
        [name] => format!("kernel {name}"),
        _ => format!("one of the kernels {}", names.join(", ")),
    }
}

fn advice_on_a_fault(unfinished: &[Unfinished]) -> String {
    let mut advice = ". The CPU device reports the thread and the source line: run with \
                      GRIDSTRIDE_DEVICE=cpu:checked, or on `Device::cpu_checked()`"
        .to_owned();
    if unfinished.iter().any(|launch| launch.needs.stack.is_some()) {
        advice += ". If it passes there, suspect the stack, which a kernel that recurses or calls through pointers can \
                   overflow: see `Device::set_stack_bytes`";
    }
    if unfinished.iter().any(|launch| launch.needs.heap) {
        advice += ". The heap may have run out: see `Device::set_heap_bytes`";
    }
    advice
}
