//! The seam between the GPU and the CPU device: memory, launches and ordering.
//! Everything above it is written once.

mod cpu;
mod gpu;
mod health;
mod memory;
mod queue;
mod recording;
mod reserves;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gridstride_std::launch::Entry;

pub(crate) use self::cpu::Cpu;
pub(crate) use self::gpu::{Gpu, GpuKernel};
pub(crate) use self::memory::{Allocation, Memory};
pub(crate) use self::queue::{Marker, Queue};
pub(crate) use self::recording::{Recording, Replay};
use self::reserves::Reserves;
use crate::launch::{Limits, Params};
use crate::ptx::Needs;
use crate::{DeviceInfo, Error, Launch, Ptx, Result, Usage};

/// On every GPU from compute capability 7.0 on. They go to warps in fours, and to threads in eights.
const REGISTERS_PER_BLOCK: u32 = 1 << 16;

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
    reserves: Mutex<Reserves>,
    pub backend: Backend,
}

/// The identity of the PTX, the kernel's module path and name, and any cap on its registers.
type KernelKey = ((usize, usize), &'static str, &'static str, Option<u32>);

/// A kernel that is ready to launch on one context.
pub(crate) struct Loaded {
    pub entry: Entry,
    pub limits: Limits,
    pub needs: Needs,
    ptx: Ptx,
    pub on_gpu: Option<GpuKernel>,
}

impl Loaded {
    pub fn function(&self) -> &cust::function::Function<'_> {
        &self.on_gpu.as_ref().expect("a GPU loaded this kernel").function
    }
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

    /// Compiles the kernel on first use.
    pub fn load(&self, ptx: Ptx, entry: Entry) -> Result<Arc<Loaded>> {
        self.load_capped(ptx, entry, None)
    }

    /// A form of `kernel` for blocks of `threads`. If a block's registers would not fit on a
    /// multiprocessor, that is one compiled to use fewer, since the CPU device has no such limit.
    pub fn for_blocks_of(&self, threads: u32, kernel: &Arc<Loaded>) -> Result<Option<Arc<Loaded>>> {
        let Some(fitting) =
            kernel.on_gpu.as_ref().map(|on_gpu| on_gpu.max_threads).filter(|&fitting| threads > fitting)
        else {
            return Ok(None);
        };
        if !kernel.needs.is_stateless {
            return Err(Error::InvalidLaunch(format!(
                "cannot launch `{}`: a block has {threads} threads, and this GPU has registers for {fitting}. \
                 Mark it `#[kernel(max_threads = {threads})]` to have it use fewer",
                kernel.entry.name
            )));
        }
        self.load_capped(kernel.ptx, kernel.entry, Some(REGISTERS_PER_BLOCK / threads.next_multiple_of(128) / 8 * 8))
            .map(Some)
    }

    fn load_capped(&self, ptx: Ptx, entry: Entry, registers: Option<u32>) -> Result<Arc<Loaded>> {
        let key = (ptx.identity(), entry.module_path, entry.name, registers);
        let cached = lock(&self.kernels).get(&key).cloned();
        // Two kernels can share a path and a name, as those of two versions of one crate do.
        if let Some(kernel) = cached.filter(|kernel| std::ptr::fn_addr_eq(kernel.entry.on_cpu, entry.on_cpu)) {
            return Ok(kernel);
        }
        let needs = ptx.check_holds(&entry, self.gpu().is_some())?;
        self.reserve_for(&needs)?;
        let on_gpu = self.gpu().map(|gpu| gpu.load(ptx, &entry, registers, self.info.max_shared_bytes)).transpose()?;
        let declared = on_gpu.as_ref().map_or(needs.declared_shared_bytes, |kernel| kernel.declared_shared_bytes);
        let kernel = Arc::new(Loaded { entry, limits: Limits::of(&entry, &self.info, declared), needs, ptx, on_gpu });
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
