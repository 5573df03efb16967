//! The seam between the GPU and the CPU device: memory, launches and ordering.
//! Everything above it is written once.

mod allocation;
mod cpu;
mod geometry;
mod gpu;
mod info;
mod kernel;
#[cfg(feature = "mpi")]
mod mapped;
mod queue;
mod recording;
mod reserves;
mod uses;
mod work;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

pub(crate) use self::allocation::{Allocation, Memory};
pub(crate) use self::cpu::{Cpu, Schedule};
pub(crate) use self::geometry::MAX_GRID;
pub use self::geometry::{Dim, Launch};
pub(crate) use self::gpu::Gpu;
pub use self::info::{DeviceInfo, Resources, Usage};
use self::kernel::KernelKey;
pub(crate) use self::kernel::{Loaded, Needs, Source, Stack, TextId};
pub(crate) use self::queue::{Marker, Queue};
pub(crate) use self::recording::{Recording, Replay};
use self::reserves::Reserves;
pub(crate) use self::work::{Access, Borrowed, Params, Work};
use crate::driver::Visit;

/// Every state that these locks guard is valid between any two statements, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[allow(clippy::large_enum_variant, reason = "there is one for each device")]
pub(crate) enum Backend {
    Cpu(Cpu),
    Gpu(Gpu),
}

/// One opened device, which its streams and buffers keep alive.
pub(crate) struct Context {
    pub info: DeviceInfo,
    pub usage: Mutex<Usage>,
    kernels: Mutex<FxHashMap<KernelKey, Arc<Loaded>>>,
    reserves: Mutex<Reserves>,
    pub backend: Backend,
}

impl Context {
    pub fn new((backend, info): (Backend, DeviceInfo)) -> Arc<Self> {
        Arc::new(Self { info, usage: Mutex::default(), kernels: Mutex::default(), reserves: Mutex::default(), backend })
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        match &self.backend {
            Backend::Gpu(gpu) => Some(gpu),
            Backend::Cpu(_) => None,
        }
    }

    /// On a GPU, makes its context current for as long as the result lives.
    pub fn visit(&self) -> Option<Visit> {
        self.gpu().map(Gpu::visit)
    }

    /// Whether it runs patterns and built-in operations as plain loops.
    pub fn runs_whole(&self) -> bool {
        matches!(&self.backend, Backend::Cpu(cpu) if cpu.schedule == Schedule::Whole)
    }

    /// Whether it takes a launch whose blocks wait for each other. The checker takes blocks one by one.
    pub fn can_cooperate(&self) -> bool {
        match &self.backend {
            Backend::Cpu(cpu) => cpu.schedule != Schedule::Checked,
            Backend::Gpu(gpu) => gpu.can_cooperate,
        }
    }

    pub fn count_upload(&self, bytes: usize) {
        let mut usage = lock(&self.usage);
        usage.uploads += 1;
        usage.bytes_to_device += bytes as u64;
    }

    pub fn count_download(&self, bytes: usize) {
        let mut usage = lock(&self.usage);
        usage.downloads += 1;
        usage.bytes_to_host += bytes as u64;
    }
}
