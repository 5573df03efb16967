//! The seam between the GPU and the CPU device: memory, launches and ordering.
//! Everything above it is written once.

mod cpu;
mod gpu;
mod health;
mod memory;
mod queue;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gridstride_std::launch::Entry;

pub(crate) use self::cpu::Cpu;
pub(crate) use self::gpu::{Gpu, GpuKernel};
pub(crate) use self::memory::{Allocation, Memory};
pub(crate) use self::queue::{Marker, Queue, Recording, Replay};
use crate::launch::{Limits, Params};
use crate::{DeviceInfo, Launch, Ptx, Result, Usage};

/// Every state that these locks guard is valid between any two statements, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) enum Backend {
    Cpu(Cpu),
    Gpu(Gpu),
}

/// One opened device, which its streams and buffers keep alive.
pub(crate) struct Context {
    pub info: DeviceInfo,
    pub usage: Mutex<Usage>,
    kernels: Mutex<HashMap<KernelKey, Arc<Loaded>>>,
    pub backend: Backend,
}

/// The identity of the PTX, and the kernel's module path and name.
type KernelKey = ((usize, usize), &'static str, &'static str);

/// A kernel that is ready to launch on one context.
pub(crate) struct Loaded {
    pub entry: Entry,
    pub limits: Limits,
    pub on_gpu: Option<GpuKernel>,
}

impl Loaded {
    pub fn function(&self) -> &cust::function::Function<'_> {
        &self.on_gpu.as_ref().expect("a GPU loaded this kernel").function
    }
}

impl Context {
    pub fn new((backend, info): (Backend, DeviceInfo)) -> Arc<Self> {
        Arc::new(Self { info, usage: Mutex::default(), kernels: Mutex::default(), backend })
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        match &self.backend {
            Backend::Gpu(gpu) => Some(gpu),
            Backend::Cpu(_) => None,
        }
    }

    /// Compiles the kernel on first use.
    pub fn load(&self, ptx: Ptx, entry: Entry) -> Result<Arc<Loaded>> {
        let key = (ptx.identity(), entry.module_path, entry.name);
        let cached = lock(&self.kernels).get(&key).cloned();
        // Two kernels can share a path and a name, as those of two versions of one crate do.
        if let Some(kernel) = cached.filter(|kernel| std::ptr::fn_addr_eq(kernel.entry.on_cpu, entry.on_cpu)) {
            return Ok(kernel);
        }
        let mut limits = Limits::of(&entry, &self.info);
        ptx.check_holds(&entry, self.gpu().is_some())?;
        let on_gpu = self.gpu().map(|gpu| gpu.load(ptx, &entry, &mut limits)).transpose()?;
        let kernel = Arc::new(Loaded { entry, limits, on_gpu });
        lock(&self.kernels).insert(key, Arc::clone(&kernel));
        Ok(kernel)
    }
}

/// One end of a copy.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub address: usize,
    /// The bytes from one row to the next.
    pub pitch: usize,
    pub on_host: bool,
}

/// A copy of `rows` runs of bytes.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub from: Place,
    pub to: Place,
    pub row_bytes: usize,
    pub rows: usize,
}

/// One piece of work for a queue. `K` and `P` borrow while it is submitted, and own in a recording.
pub(crate) enum Work<K, P> {
    Launch { kernel: K, launch: Launch, params: P },
    Copy(Transfer),
    Zero { address: usize, bytes: usize },
}

pub(crate) type Borrowed<'a> = Work<&'a Arc<Loaded>, &'a Params>;
