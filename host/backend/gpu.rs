//! The GPU device, on cust.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::CString;
use std::sync::{Arc, Mutex};

use cust::context::{Context, CurrentContext};
use cust::device::{Device, DeviceAttribute};
use cust::function::{Function, FunctionAttribute};
use cust::memory::{DevicePointer, DeviceSlice};
use cust::module::{Module, ModuleJitOption};
use cust::stream::Stream;
use gridstride_std::launch::Entry;

use super::health::Health;
use super::{Backend, Borrowed, Work, lock};
use crate::driver::{self, Failure, Outcome};
use crate::error::require;
use crate::ptx::{Part, PartIdentity};
use crate::{DeviceInfo, Error, Ptx, Resources, Result};

/// A part of some PTX, and any cap on its registers.
type ModuleKey = (PartIdentity, Option<u32>);

pub(crate) struct Gpu {
    /// Kept until the device is dropped, since launches may be running.
    modules: Mutex<HashMap<ModuleKey, Arc<Module>>>,
    threads_per_multiprocessor: u32,
    /// All that it can hold at once.
    pub(super) resident_threads: usize,
    pub(super) health: Arc<Health>,
    /// Last, so that it outlives the modules.
    pub(super) context: Context,
}

pub(crate) struct GpuKernel {
    /// Borrows a module that its `Gpu` keeps.
    pub(super) function: Function<'static>,
    /// For the block that the kernel requires, or else 0.
    pub resident_blocks: u32,
    /// The largest block that there are registers for.
    pub(super) max_threads: u32,
    pub(super) declared_shared_bytes: usize,
}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<(Backend, DeviceInfo)> {
        let count = driver::start()?;
        require!(ordinal < count, "there is no gpu:{ordinal}: this machine has {count}, numbered from 0");
        let health = Health::of_gpu(ordinal);
        health.check()?;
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
            let gpu = Self {
                modules: Mutex::default(),
                threads_per_multiprocessor,
                resident_threads: info.multiprocessors * threads_per_multiprocessor as usize,
                health: Arc::clone(&health),
                context: Context::new(device)?,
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

    /// Makes the context current on this thread. Whatever is dropped next is dropped in it.
    pub fn bind(&self) {
        // If this fails, so does the call that follows, and that one is reported.
        _ = CurrentContext::set_current(&self.context);
    }

    /// Every call to the driver goes through here.
    pub fn call<T, E: Into<Failure>>(&self, action: impl FnOnce() -> Result<T, E>) -> Result<T> {
        self.health.check()?;
        self.bind();
        action().map_err(|failure| self.health.explain(failure.into()))
    }

    fn compile(&self, text: Cow<'_, str>, registers: Option<u32>) -> Result<Arc<Module>> {
        let text = CString::new(text.into_owned()).map_err(|_| Error::Ptx("the PTX holds a NUL byte".to_owned()))?;
        let options: Vec<_> = registers.map(ModuleJitOption::MaxRegisters).into_iter().collect();
        self.call(|| Module::from_ptx_cstr(&text, &options)).map(Arc::new).map_err(|error| match error {
            Error::Driver { message, code } if code != driver::code::OUT_OF_MEMORY => {
                Error::Ptx(format!("the driver refused the PTX: {message}\n{}", driver::compile_log(&text)))
            }
            other => other,
        })
    }

    fn module(&self, part: Part, registers: Option<u32>) -> Result<Arc<Module>> {
        let mut modules = lock(&self.modules);
        if let Some(module) = modules.get(&(part.identity(), registers)) {
            return Ok(Arc::clone(module));
        }
        let module = self.compile(part.text()?, registers)?;
        modules.insert((part.identity(), registers), Arc::clone(&module));
        Ok(module)
    }

    pub(super) fn load(
        &self,
        ptx: Ptx,
        entry: &Entry,
        registers: Option<u32>,
        shared_bytes: usize,
    ) -> Result<GpuKernel> {
        let module = self.module(ptx.part_with(entry)?, registers)?;
        // SAFETY: `self` keeps the module, and outlives every use of its kernels.
        let module: &'static Module = unsafe { &*Arc::as_ptr(&module) };
        self.call(|| -> Outcome<GpuKernel> {
            let function = module.get_function(entry.name)?;
            let max_threads = function.get_attribute(FunctionAttribute::MaxThreadsPerBlock)? as u32;
            let declared_shared_bytes = function.get_attribute(FunctionAttribute::SharedMemorySizeBytes)? as usize;
            driver::allow_dynamic_shared(&function, shared_bytes.saturating_sub(declared_shared_bytes))?;
            let resident_blocks = match entry.shape.block {
                Some([x, y, z]) => function.max_active_blocks_per_multiprocessor((x, y, z).into(), 0)?,
                None => 0,
            };
            Ok(GpuKernel { function, resident_blocks, max_threads, declared_shared_bytes })
        })
    }

    pub fn resources(&self, kernel: &GpuKernel, threads: u32, shared_bytes: usize) -> Result<Resources> {
        self.call(|| -> Outcome<Resources> {
            let attribute = |attribute| kernel.function.get_attribute(attribute).map(|value| value as usize);
            let blocks = kernel.function.max_active_blocks_per_multiprocessor(threads.into(), shared_bytes)?;
            Ok(Resources {
                registers: attribute(FunctionAttribute::NumRegisters)?,
                shared_bytes: attribute(FunctionAttribute::SharedMemorySizeBytes)? + shared_bytes,
                local_bytes: attribute(FunctionAttribute::LocalSizeBytes)?,
                blocks_per_multiprocessor: blocks as usize,
                occupancy: f64::from(blocks * threads.next_multiple_of(32))
                    / f64::from(self.threads_per_multiprocessor),
            })
        })
    }

    /// The address of a constant array of `bytes`, or `None` if no kernel of the PTX reads it.
    pub fn find_constant(&self, ptx: Ptx, id: u64, bytes: usize) -> Result<Option<usize>> {
        let name = format!("constant_{id}");
        let part = ptx.part_with_constant(&name);
        if !part.text()?.contains(&name) {
            return Ok(None);
        }
        let (module, name) = (self.module(part, None)?, CString::new(name).unwrap_or_default());
        match self.call(|| driver::find_global(&module, &name))? {
            (address, found) if found == bytes => Ok(Some(address)),
            (_, found) => Err(Error::Ptx(format!("the constant array has {bytes} bytes, but {found} in the PTX"))),
        }
    }

    /// Queues `work`, with the context current.
    ///
    /// # Safety
    /// Its memory must stay alive until it is done, and a launch must meet its kernel's conditions.
    pub(super) unsafe fn enqueue(stream: &Stream, work: &Borrowed<'_>) -> Outcome {
        // SAFETY: the caller's condition. The driver copies the parameters before it returns.
        unsafe {
            match *work {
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
                Work::Copy(transfer) => driver::copy(stream, &transfer),
                Work::Zero { address, bytes } => {
                    let start = DevicePointer::<u8>::from_raw(address as u64);
                    Ok(DeviceSlice::from_raw_parts_mut(start, bytes).set_8_async(0, stream)?)
                }
            }
        }
    }
}

impl Drop for Gpu {
    /// Unloading a module does not wait for its kernels.
    fn drop(&mut self) {
        self.bind();
        _ = CurrentContext::synchronize();
    }
}
