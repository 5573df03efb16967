//! Kernels that are ready to launch.

use std::borrow::Cow;
use std::sync::Arc;

use gridstride_std::launch::Entry;

use super::gpu::GpuKernel;
use super::{Context, lock};
use crate::types::Result;

/// Why a kernel's stack has no known size.
#[derive(Clone, Copy)]
pub(crate) enum Stack {
    /// It calls through pointers. One frame of each function holds this many bytes of data.
    Indirect(usize),
    /// It recurses. The bytes are as above.
    Recursive(usize),
}

/// What a kernel needs of a GPU.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    pub declared_shared_bytes: usize,
    pub stack: Option<Stack>,
    /// It, or another kernel of its PTX, allocates.
    pub heap: bool,
    /// It shares no variable with any other launch, so a second copy of it would do as well.
    pub is_stateless: bool,
}

/// The address and length of some static text, which tell it from any other.
pub(crate) type TextId = (usize, usize);

/// PTX that the driver compiles at one time.
pub(crate) trait Source {
    /// The text that it is cut from, and the name of the cut.
    fn id(&self) -> (TextId, Option<&'static str>);
    fn text(&self) -> Result<Cow<'static, str>>;
}

/// The PTX, the kernel's module path and name, its address on the host, and any cap on its registers.
/// Two kernels can share a path and a name, as those of two versions of one crate do.
pub(super) type KernelKey = (TextId, [&'static str; 2], usize, Option<u32>);

/// A kernel that is ready to launch on one context.
pub(crate) struct Loaded {
    pub entry: Entry,
    pub needs: Needs,
    pub on_gpu: Option<GpuKernel>,
}

impl Loaded {
    pub(super) fn function(&self) -> &cust::function::Function<'_> {
        &self.on_gpu.as_ref().expect("a GPU loaded this kernel").function
    }
}

impl Context {
    /// The kernel `entry` of the PTX `ptx`, compiled to use at most `registers`. On first use, `find`
    /// tells what it needs and where its code is.
    pub fn load<S: Source>(
        &self,
        (ptx, entry, registers): (TextId, &Entry, Option<u32>),
        find: impl FnOnce() -> Result<(Needs, S)>,
    ) -> Result<Arc<Loaded>> {
        let key = (ptx, [entry.module_path, entry.name], entry.on_cpu as usize, registers);
        if let Some(kernel) = lock(&self.kernels).get(&key) {
            return Ok(Arc::clone(kernel));
        }
        let (mut needs, source) = find()?;
        self.reserve_for(&needs)?;
        let on_gpu =
            self.gpu().map(|gpu| gpu.load(&source, entry, registers, self.info.max_shared_bytes)).transpose()?;
        if let Some(kernel) = &on_gpu {
            needs.declared_shared_bytes = kernel.declared_shared_bytes;
        }
        let kernel = Arc::new(Loaded { entry: *entry, needs, on_gpu });
        lock(&self.kernels).insert(key, Arc::clone(&kernel));
        Ok(kernel)
    }
}
