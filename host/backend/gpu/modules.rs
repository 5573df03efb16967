//! Compiling PTX, and finding kernels and constants in it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::CString;
use std::sync::Arc;

use cust::function::{Function, FunctionAttribute};
use cust::module::{Module, ModuleJitOption};
use gridstride_std::launch::Entry;

use super::Gpu;
use crate::backend::{Resources, Source, TextId, lock};
use crate::driver::{self, Outcome};
use crate::types::{Error, Result};

/// By their sources, and any cap on their registers.
pub(super) type Modules = HashMap<((TextId, Option<&'static str>), Option<u32>), Arc<Module>>;

pub(crate) struct GpuKernel {
    /// Borrows a module that its `Gpu` keeps.
    pub(in crate::backend) function: Function<'static>,
    /// For the largest block that the kernel declares, or else 0. It counts no dynamic shared memory.
    pub resident_blocks: u32,
    /// The largest block that there are registers for.
    pub max_threads: u32,
    pub(in crate::backend) declared_shared_bytes: usize,
}

impl Gpu {
    fn compile(&self, text: Cow<'_, str>, registers: Option<u32>) -> Result<Arc<Module>> {
        let line_info = text.contains("\n\t.file\t").then_some(ModuleJitOption::GenerateLineInfo(true));
        let text = CString::new(text.into_owned()).map_err(|_| Error::Ptx("the PTX holds a NUL byte".to_owned()))?;
        let options: Vec<_> = registers.map(ModuleJitOption::MaxRegisters).into_iter().chain(line_info).collect();
        let _visit = self.visit();
        self.call(|| Module::from_ptx_cstr(&text, &options)).map(Arc::new).map_err(|error| match error {
            Error::Driver { message, code } if code != driver::code::OUT_OF_MEMORY => {
                Error::Ptx(format!("the driver refused the PTX: {message}\n{}", driver::compile_log(&text)))
            }
            other => other,
        })
    }

    fn module(&self, source: &dyn Source, registers: Option<u32>) -> Result<Arc<Module>> {
        let mut modules = lock(&self.modules);
        if let Some(module) = modules.get(&(source.id(), registers)) {
            return Ok(Arc::clone(module));
        }
        let module = self.compile(source.text()?, registers)?;
        modules.insert((source.id(), registers), Arc::clone(&module));
        Ok(module)
    }

    pub(in crate::backend) fn load(
        &self,
        source: &dyn Source,
        entry: &Entry,
        registers: Option<u32>,
        shared_bytes: usize,
    ) -> Result<GpuKernel> {
        let module = self.module(source, registers)?;
        // SAFETY: `self` keeps the module, and outlives every use of its kernels.
        let module: &'static Module = unsafe { &*Arc::as_ptr(&module) };
        self.call(|| -> Outcome<GpuKernel> {
            let function = module.get_function(entry.name)?;
            let max_threads = function.get_attribute(FunctionAttribute::MaxThreadsPerBlock)? as u32;
            let declared_shared_bytes = function.get_attribute(FunctionAttribute::SharedMemorySizeBytes)? as usize;
            driver::allow_dynamic_shared(&function, shared_bytes.saturating_sub(declared_shared_bytes))?;
            let resident_blocks = match entry.shape.max_threads.min(max_threads) {
                0 => 0,
                threads => function.max_active_blocks_per_multiprocessor(threads.into(), 0)?,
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
    pub fn find_constant(&self, source: &dyn Source, name: &str, bytes: usize) -> Result<Option<usize>> {
        if !source.text()?.contains(name) {
            return Ok(None);
        }
        let (module, name) = (self.module(source, None)?, CString::new(name).unwrap_or_default());
        match self.call(|| driver::find_global(&module, &name))? {
            (address, found) if found == bytes => Ok(Some(address)),
            (_, found) => Err(Error::Ptx(format!("the constant array has {bytes} bytes, but {found} in the PTX"))),
        }
    }
}
