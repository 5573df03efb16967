//! Finds a kernel in its PTX, and launches it without its types.

use std::borrow::Cow;
use std::sync::Arc;

use gridstride_std::launch::Entry;

use super::{Packed, Ptx, limits};
use crate::backend::{Access, Launch, Loaded, Params, Resources, Work};
use crate::device::Device;
use crate::types::{Error, Result, require};

/// On every GPU from compute capability 7.0 on. They go to warps in fours, and to threads in eights.
const REGISTERS_PER_BLOCK: u32 = 1 << 16;

/// A kernel that one device has loaded. That is the `device` of each method, by any handle.
pub(crate) struct ReadyKernel {
    pub ptx: Ptx,
    pub loaded: Arc<Loaded>,
}

fn load(device: &Device, ptx: Ptx, entry: &Entry, registers: Option<u32>) -> Result<Arc<Loaded>> {
    device.context().load((ptx.id(), entry, registers), || ptx.find(entry, device.is_gpu()))
}

impl ReadyKernel {
    /// Compiles the kernel on first use.
    pub fn new(device: &Device, ptx: Ptx, entry: &Entry) -> Result<Self> {
        if let Some(explain) = entry.unlisted {
            return Err(Error::Ptx(explain()));
        }
        Ok(Self { ptx, loaded: load(device, ptx, entry, None)? })
    }

    /// # Safety
    /// The arguments must be those of the kernel, and must meet its conditions.
    pub unsafe fn launch(&self, device: &Device, launch: Launch, packed: &Packed<'_>) -> Result<()> {
        packed.check_shapes(self.loaded.entry.name)?;
        // SAFETY: the caller's condition.
        unsafe { self.launch_checked(device, launch, &packed.params, &packed.accesses) }
    }

    /// # Safety
    /// As for `launch`. The arrays must also have their shapes, and `accesses` must have all of them.
    pub unsafe fn launch_checked(
        &self,
        device: &Device,
        launch: Launch,
        params: &Params,
        accesses: &[Access<'_>],
    ) -> Result<()> {
        let (kernel, entry) = (&*self.form_for(device, &launch)?, &self.loaded.entry);
        let bytes: usize = entry.param_bytes.iter().sum();
        require!(bytes <= 4096, "the parameters of `{}` take {bytes} bytes, and the limit is 4096", entry.name);
        let work = match entry.whole.filter(|_| device.runs_whole() && !params.may_wait) {
            Some(run) => Work::Whole { name: entry.name, run, params },
            None => Work::Launch { kernel, launch, params },
        };
        // SAFETY: the caller's condition.
        unsafe { device.submit(&work, accesses) }
    }

    pub fn resources(&self, device: &Device, launch: Launch) -> Result<Option<Resources>> {
        let (kernel, threads) = (self.form_for(device, &launch)?, launch.block().iter().product());
        let on_gpu = device.context().gpu().zip(kernel.on_gpu.as_ref());
        on_gpu.map(|(gpu, kernel)| gpu.resources(kernel, threads, launch.shared_bytes())).transpose()
    }

    /// The kernel, if it accepts the launch. If a block's registers would not fit on a multiprocessor,
    /// a form of it that is compiled to use fewer, since the CPU device has no such limit.
    fn form_for(&self, device: &Device, launch: &Launch) -> Result<Cow<'_, Arc<Loaded>>> {
        let (kernel, entry) = (&self.loaded, &self.loaded.entry);
        limits::check(kernel, device.info(), launch)?;
        let threads: u32 = launch.block().iter().product();
        let fitting = kernel.on_gpu.as_ref().map_or(threads, |on_gpu| on_gpu.max_threads);
        if threads <= fitting {
            return Ok(Cow::Borrowed(kernel));
        }
        if !kernel.needs.is_stateless {
            return Err(Error::InvalidLaunch(format!(
                "cannot launch `{}`: a block has {threads} threads, and this GPU has registers for {fitting}. \
                 Mark it `#[kernel(max_threads = {threads})]` to have it use fewer",
                entry.name
            )));
        }
        load(device, self.ptx, entry, Some(REGISTERS_PER_BLOCK / threads.next_multiple_of(128) / 8 * 8)).map(Cow::Owned)
    }
}
