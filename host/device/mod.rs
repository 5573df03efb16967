//! Opening a device, and giving it work.

mod compare;
mod graph;
mod stream;

use std::fmt;
use std::sync::Arc;

use gridstride_cpu::{Crew, MAX_THREADS};

pub use self::graph::Graph;
use self::graph::Mode;
pub use self::stream::Event;
use crate::backend::{
    Access, Allocation, Borrowed, Context, Cpu, DeviceInfo, Gpu, Launch, Queue, Schedule, Usage, Work, lock,
};
use crate::driver;
use crate::types::{Error, Result, require};

/// A GPU or the CPU, with a stream of work on it.
///
/// Operations are queued, and run in the order of the calls. One that returns data waits for it.
/// Clones share the device and the stream, and may be used from any thread. A buffer belongs to the
/// device that made it, and keeps that device open.
#[derive(Clone)]
pub struct Device {
    pub(crate) queue: Arc<Queue>,
    pub(crate) launch: Option<Launch>,
    mode: Mode,
}

impl Device {
    /// The device that the environment variable `GRIDSTRIDE_DEVICE` names, as for [`Device::open`].
    /// Without it, the first GPU, or the CPU if there is no driver or no GPU. Printing the device
    /// tells which.
    ///
    /// # Errors
    /// As for [`Device::open`]. A broken GPU is an error, and no reason to use the CPU.
    pub fn auto() -> Result<Self> {
        Self::open(&default_name())
    }

    /// The device named `auto`, `cpu`, `cpu:grid`, `cpu:checked`, `gpu` or `gpu:N`.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] for another name, and those of [`Device::gpu`].
    pub fn open(name: &str) -> Result<Self> {
        Self::open_with(name, || Ok(0))
    }

    /// Asks `ordinal` which GPU to open if the name leaves that open.
    pub(crate) fn open_with(name: &str, ordinal: impl FnOnce() -> Result<usize>) -> Result<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "cpu" => Ok(Self::cpu()),
            "cpu:grid" => Ok(Self::on_cpu(Schedule::Grid, Crew::usual())),
            "cpu:checked" => Ok(Self::cpu_checked()),
            "gpu" => Self::gpu(ordinal()?),
            "auto" => match ordinal().and_then(Self::gpu) {
                Err(Error::NoGpu { .. }) => Ok(Self::cpu()),
                other => other,
            },
            other => match other.strip_prefix("gpu:").map(str::parse) {
                Some(Ok(ordinal)) => Self::gpu(ordinal),
                _ => Err(Error::InvalidInput(format!(
                    "`{name}` is not a device: use auto, cpu, cpu:grid, cpu:checked, gpu or gpu:N"
                ))),
            },
        }
    }

    /// The GPU with this number, from 0.
    ///
    /// # Errors
    /// [`Error::NoGpu`] if there is no driver or no GPU, and [`Error::InvalidInput`] if there are fewer.
    pub fn gpu(ordinal: usize) -> Result<Self> {
        Self::on_new_stream(Context::new(Gpu::open(ordinal)?))
    }

    /// The number of GPUs, which is at least 1.
    ///
    /// # Errors
    /// [`Error::NoGpu`] if there is no driver or no GPU.
    pub fn gpu_count() -> Result<usize> {
        driver::start()
    }

    /// The CPU device, which runs the kernels' own source. It has as many threads as the environment variable
    /// `RAYON_NUM_THREADS` says, or else one for each core that the process may use.
    pub fn cpu() -> Self {
        Self::on_cpu(Schedule::Whole, Crew::usual())
    }

    /// The CPU device with `threads` of its own, of which the caller's is one. Their number changes no promised bits.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] unless they are from 1 to 1,024.
    pub fn cpu_with_threads(threads: usize) -> Result<Self> {
        require!(
            (1..=MAX_THREADS).contains(&threads),
            "the CPU device takes 1 to {MAX_THREADS} threads, not {threads}"
        );
        Ok(Self::on_cpu(Schedule::Whole, Crew::new(threads)))
    }

    /// The CPU device in its checking mode. It is far slower, and reports races, stray accesses and
    /// divergent barriers as [`Error::Kernel`].
    pub fn cpu_checked() -> Self {
        Self::on_cpu(Schedule::Checked, Crew::usual())
    }

    fn on_cpu(schedule: Schedule, crew: Arc<Crew>) -> Self {
        Self::on_queue(Queue::on(Context::new(Cpu::open(schedule, crew)), None))
    }

    fn on_new_stream(context: Arc<Context>) -> Result<Self> {
        Queue::new(context).map(Self::on_queue)
    }

    pub(crate) fn on_queue(queue: Arc<Queue>) -> Self {
        Self { queue, launch: None, mode: Mode::Ordinary }
    }

    /// What this device is.
    pub fn info(&self) -> &DeviceInfo {
        &self.context().info
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.context().gpu().is_some()
    }

    /// The counts of transfers and allocations.
    pub fn usage(&self) -> Usage {
        *lock(&self.context().usage)
    }

    /// A handle on the same stream, whose operations and patterns use this grid and block in place
    /// of their tuned ones. A sum's last bits may differ, and all other results are the same. A stencil
    /// may take only the block. Scans, selections, sorts, histograms and reductions along an axis or over segments
    /// keep their own launches. The CPU device runs it all thread by thread.
    #[must_use]
    pub fn with_launch(&self, launch: Launch) -> Self {
        Self { launch: Some(launch), ..self.clone() }
    }

    /// Gives each GPU thread a stack of this size, for kernels that recurse or call through pointers.
    ///
    /// Without this call such kernels get 64 kB if they recurse and 8 kB if not, or less where that would
    /// take over a quarter of the free memory. A GPU keeps a stack for every thread that it can hold,
    /// which on an H100 is 270,336, and the size holds for the whole process. It first waits for every stream.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] above 500 kB, and [`Error::OutOfMemory`].
    pub fn set_stack_bytes(&self, bytes: usize) -> Result<()> {
        self.check_live("set the stack's size")?;
        self.context().set_stack_bytes(bytes)
    }

    /// Sets the size of the heap from which a GPU's kernels allocate, for the whole process. Without
    /// this call it is 256 MB. The CPU device uses the host's heap.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] once a kernel has been loaded from a PTX that allocates, and [`Error::OutOfMemory`].
    pub fn set_heap_bytes(&self, bytes: usize) -> Result<()> {
        self.check_live("set the heap's size")?;
        self.context().set_heap_bytes(bytes)
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.queue.context
    }

    /// Whether patterns and built-in operations are run as plain loops.
    pub(crate) fn runs_whole(&self) -> bool {
        self.launch.is_none() && self.context().runs_whole()
    }

    pub(crate) fn check_owns(&self, allocation: &Allocation) -> Result<()> {
        require!(
            Arc::ptr_eq(&allocation.context, self.context()),
            "a buffer from {} was given to {self}, which was opened separately",
            allocation.context.info.id
        );
        Ok(())
    }

    /// Refuses another device's memory.
    pub(crate) fn check_owns_all(&self, accesses: &[Access<'_>]) -> Result<()> {
        accesses.iter().try_for_each(|access| self.check_owns(access.allocation))
    }

    /// Queues or records `work`.
    ///
    /// # Safety
    /// As for [`Queue::submit`].
    pub(crate) unsafe fn submit(&self, work: &Borrowed<'_>, accesses: &[Access<'_>]) -> Result<()> {
        self.check_owns_all(accesses)?;
        let is_transfer = matches!(work, Work::Copy(transfer) if transfer.from.on_host || transfer.to.on_host);
        if !is_transfer
            && let Some(recorder) = self.recorder()
            && let Some(recording) = &mut *lock(&recorder)
        {
            accesses.iter().for_each(|access| recording.keep(access));
            recording.push(work);
            return Ok(());
        }
        // SAFETY: the caller's condition.
        unsafe { self.queue.submit(work, accesses) }
    }
}

pub(crate) fn default_name() -> String {
    let name = std::env::var_os("GRIDSTRIDE_DEVICE").filter(|name| !name.is_empty());
    name.map_or_else(|| "auto".to_owned(), |name| name.to_string_lossy().into_owned())
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.info().id, self.info().name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.info().id).finish()
    }
}
