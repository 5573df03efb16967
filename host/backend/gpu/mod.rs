//! The GPU device, on cust.

mod health;
mod memory;
mod modules;
mod pool;
mod streams;

use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use cust::context::{Context, CurrentContext};
use cust::device::{Device, DeviceAttribute};
use cust::memory::{DevicePointer, DeviceSlice};
use cust::stream::Stream;

use self::health::Health;
pub(super) use self::memory::PinnedMemory;
pub(super) use self::modules::GpuKernel;
use self::modules::Modules;
use self::pool::Pool;
use self::streams::Streams;
use super::{Backend, Borrowed, DeviceInfo, Work};
use crate::driver::{self, AnyStream, Chain, Failure, Graph, Outcome, Visit};
use crate::types::{Error, Result, require};

pub(crate) struct Gpu {
    /// Kept until the device is dropped, since launches may be running.
    modules: Mutex<Modules>,
    pub(super) streams: Streams,
    pool: Option<Arc<Pool>>,
    /// Those that are not lent out. They are kept, since pinning and freeing are slow and wait.
    mailboxes: Mutex<Vec<PinnedMemory>>,
    threads_per_multiprocessor: u32,
    /// All that it can hold at once.
    pub(super) resident_threads: usize,
    /// It can run a launch's blocks together.
    pub(super) can_cooperate: bool,
    pub(super) health: Arc<Health>,
    ordinal: usize,
    /// Lets the fields above be dropped in the context.
    last_visit: Option<Visit>,
    /// Last, so that it outlives the rest.
    context: Context,
}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<(Backend, DeviceInfo)> {
        let count = driver::start()?;
        require!(ordinal < count, "there is no gpu:{ordinal}: this machine has {count}, numbered from 0");
        let health = Health::of_gpu(ordinal);
        health.check()?;
        let _visit = Visit::begin();
        let open = || -> Outcome<(Self, DeviceInfo)> {
            let device = Device::get_device(ordinal as u32)?;
            let attribute = |attribute| device.get_attribute(attribute).map(|value| value as u32);
            let capability = (
                attribute(DeviceAttribute::ComputeCapabilityMajor)?,
                attribute(DeviceAttribute::ComputeCapabilityMinor)?,
            );
            let info = DeviceInfo {
                id: format!("gpu:{ordinal}"),
                name: device.name()?,
                memory_bytes: device.total_memory()?,
                multiprocessors: attribute(DeviceAttribute::MultiprocessorCount)? as usize,
                max_shared_bytes: driver::max_shared_bytes(device)?,
                compute_capability: Some(capability),
            };
            let threads_per_multiprocessor = attribute(DeviceAttribute::MaxThreadsPerMultiprocessor)?;
            let context = Context::new(device)?;
            let gpu = Self {
                modules: Mutex::default(),
                streams: Streams::new()?,
                pool: Pool::of(device, info.memory_bytes),
                mailboxes: Mutex::default(),
                threads_per_multiprocessor,
                resident_threads: info.multiprocessors * threads_per_multiprocessor as usize,
                can_cooperate: driver::can_cooperate(device)?,
                health: Arc::clone(&health),
                ordinal,
                last_visit: None,
                context,
            };
            Ok((gpu, info))
        };
        let (gpu, info) = open().map_err(|failure| health.explain(failure))?;
        if let Some((major @ ..7, minor)) = info.compute_capability {
            let message = format!("{} has compute capability {major}.{minor}, and gridstride needs 7.0", info.name);
            return Err(Error::Driver { code: driver::code::NOT_SUPPORTED, message });
        }
        Ok((Backend::Gpu(gpu), info))
    }

    /// Makes the context current on this thread, for as long as the result lives.
    pub fn visit(&self) -> Visit {
        Visit::to(&self.context)
    }

    /// # Safety
    /// As for [`AnyStream::borrow`].
    pub unsafe fn borrow_stream(&self, handle: *mut c_void) -> Result<AnyStream> {
        // SAFETY: the caller's condition.
        let stream = self.call(|| unsafe { AnyStream::borrow(handle, &self.context) })?;
        let refusal = || format!("the stream {handle:p} is not of the primary context of gpu:{}", self.ordinal);
        stream.ok_or_else(|| Error::InvalidInput(refusal()))
    }

    /// Lets go of the dropped streams that have finished, and clears their kernels of any later fault.
    pub(super) fn reap_streams(&self) {
        let _visit = self.visit();
        self.streams.reap(|id| self.health.note_finished(id, u64::MAX));
    }

    /// Every call to the driver goes through here.
    pub fn call<T, E: Into<Failure>>(&self, action: impl FnOnce() -> Result<T, E>) -> Result<T> {
        self.health.check()?;
        let _visit = self.visit();
        action().map_err(|failure| self.health.explain(failure.into()))
    }

    /// Queues `work`, with the context current.
    ///
    /// # Safety
    /// Its memory must stay alive until it is done, and a launch must meet its kernel's conditions.
    pub(super) unsafe fn enqueue(stream: &Stream, work: &Borrowed<'_>) -> Outcome {
        // SAFETY: the caller's condition. The driver copies the parameters before it returns.
        unsafe {
            match *work {
                Work::Launch { kernel, launch, params } if params.is_cooperative => {
                    let (shape, pointers) = ([launch.grid(), launch.block()], &mut params.pointers());
                    driver::launch_cooperatively(stream, kernel.function(), shape, launch.shared_bytes(), pointers)
                }
                Work::Launch { kernel, launch, params } => {
                    let [grid, block] = [launch.grid(), launch.block()].map(<(u32, u32, u32)>::from);
                    Ok(stream.launch(
                        kernel.function(),
                        grid,
                        block,
                        launch.shared_bytes() as u32,
                        &params.pointers(),
                    )?)
                }
                Work::Whole { .. } => unreachable!("a GPU is given no plain loops"),
                Work::Copy(transfer) => driver::copy(stream, &transfer),
                Work::Zero { address, bytes } => {
                    let start = DevicePointer::<u8>::from_raw(address as u64);
                    Ok(DeviceSlice::from_raw_parts_mut(start, bytes).set_8_async(0, stream)?)
                }
            }
        }
    }

    /// A graph that does `work` in order.
    pub(super) fn graph_of<'a>(&self, mut work: impl Iterator<Item = Borrowed<'a>>) -> Result<Graph> {
        self.call(|| {
            let mut chain = Chain::new(&self.context)?;
            work.try_for_each(|work| match work {
                // SAFETY: the parameters were packed for this kernel.
                Work::Launch { kernel, launch, params } => unsafe {
                    let shape = [launch.grid(), launch.block()];
                    chain.push_launch(kernel.function(), shape, launch.shared_bytes(), &mut params.pointers())?;
                    if params.is_cooperative { chain.make_last_cooperative() } else { Ok(()) }
                },
                Work::Whole { .. } => unreachable!("a GPU is given no plain loops"),
                Work::Copy(transfer) => chain.push_copy(transfer),
                Work::Zero { address, bytes } => chain.push_zero(address, bytes),
            })?;
            chain.instantiate()
        })
    }
}

impl Drop for Gpu {
    /// Unloading a module does not wait for its kernels.
    fn drop(&mut self) {
        self.last_visit = Some(self.visit());
        _ = CurrentContext::synchronize();
    }
}
