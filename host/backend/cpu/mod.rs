//! The CPU device. It does each piece of work at once, so it needs no ordering.

mod bytes;
mod memory;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use gridstride_cpu::{Checking, Crew, Fault, Grid, MAX_SHARED_BYTES, Tenancy};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

pub(crate) use self::memory::HostMemory;
use super::{Backend, Borrowed, Context, DeviceInfo, Launch, Loaded, Params, Work, lock};
use crate::types::{Error, Result};

/// The machine's memory, or its container's if that is less.
static MEMORY_BYTES: LazyLock<usize> = LazyLock::new(|| {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    match system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) {
        0 => usize::MAX,
        bytes => bytes as usize,
    }
});

/// How a pattern or a built-in operation is run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Schedule {
    /// As plain loops.
    Whole,
    /// With the GPU's blocks and threads.
    Grid,
    /// The same, with the checker watching.
    Checked,
}

pub(crate) struct Cpu {
    pub schedule: Schedule,
    crew: Arc<Crew>,
    _stacks: Tenancy,
    /// The constant arrays. Work holds this lock, so a replayed graph cannot race with other work.
    constants: Mutex<HashMap<u64, Vec<u8>>>,
}

impl Cpu {
    pub fn open(schedule: Schedule, crew: Arc<Crew>) -> (Backend, DeviceInfo) {
        let id = match schedule {
            Schedule::Whole => "cpu",
            Schedule::Grid => "cpu:grid",
            Schedule::Checked => "cpu:checked",
        };
        let info = DeviceInfo {
            id: id.to_owned(),
            name: format!("the CPU ({} cores)", crew.size()),
            memory_bytes: *MEMORY_BYTES,
            multiprocessors: crew.size(),
            max_shared_bytes: MAX_SHARED_BYTES,
            compute_capability: None,
        };
        (Backend::Cpu(Self { schedule, crew, _stacks: Tenancy::default(), constants: Mutex::default() }), info)
    }

    pub fn set_constant(&self, id: u64, bytes: &[u8]) {
        lock(&self.constants).insert(id, bytes.to_vec());
    }

    /// # Safety
    /// The work's memory must be alive, and a launch must meet its kernel's conditions.
    pub unsafe fn run(&self, context: &Context, work: &Borrowed<'_>) -> Result<()> {
        let set = lock(&self.constants);
        let constants = set.iter().map(|(&id, bytes)| (id, bytes.as_ptr() as usize)).collect::<Vec<_>>();
        let in_loops = |name, work: &dyn Fn()| self.crew.run_whole(name, &constants, stack_bytes(context), work);
        // SAFETY: the caller's condition.
        let outcome = unsafe {
            match *work {
                Work::Launch { kernel, launch, params } => self.launch(context, kernel, launch, params, constants),
                Work::Whole { name, run, params } => in_loops(name, &|| run(params.pointers().as_ptr().cast())),
                Work::Copy(transfer) => in_loops("copy", &|| bytes::copy(transfer)),
                Work::Zero { address, bytes } => in_loops("clear", &|| bytes::zero(address, bytes)),
            }
        };
        outcome.map_err(|fault| Error::Kernel(Box::new(fault)))
    }

    unsafe fn launch(
        &self,
        context: &Context,
        kernel: &Loaded,
        launch: Launch,
        params: &Params,
        constants: Vec<(u64, usize)>,
    ) -> Result<(), Fault> {
        let pointers = params.pointers();
        let checking = || Checking {
            arguments: params.regions.to_vec(),
            // The rest is for the program's own arrays, and for tables that are growing.
            memory_bytes: MEMORY_BYTES.saturating_sub(lock(&context.usage).allocated_bytes) / 2,
        };
        let grid = Grid {
            name: kernel.entry.name,
            entry: kernel.entry.on_cpu,
            params: pointers.as_ptr().cast(),
            blocks: launch.grid(),
            threads: launch.block(),
            dynamic_shared: launch.shared_bytes(),
            constants,
            gpu_stack_bytes: stack_bytes(context),
            is_cooperative: params.is_cooperative,
            checked: (self.schedule == Schedule::Checked).then(checking),
        };
        // SAFETY: the condition of `run`, and the bytes to clear are those of one of the launch's arrays.
        unsafe {
            let clear = |_: &Fault| params.zero_on_fault.clone().for_each(|address| *(address as *mut u8) = 0);
            self.crew.run_grid(grid).inspect_err(clear)
        }
    }
}

fn stack_bytes(context: &Context) -> usize {
    lock(&context.reserves).stack_bytes.unwrap_or(0)
}
