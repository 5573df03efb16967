//! The stacks of kernel threads, which all the process's devices draw on.

use std::sync::{Condvar, LazyLock, Mutex, PoisonError};

use corosensei::stack::{DefaultStack, Stack};

use crate::fault::Finding;
use crate::{Crew, FaultKind, lock};

/// Only touched pages take memory. A GPU thread has at most 512 KiB of local memory.
pub(crate) const STACK_BYTES: usize = 640 << 10;
/// Unoptimised code takes about this many times the stack that a GPU does.
const STACK_PER_GPU_BYTE: usize = 10;
/// Enough for the largest block.
const SPARES_PER_CORE: usize = 1024;

/// What `ulimit -v` allows.
pub(crate) static ADDRESS_SPACE: LazyLock<u64> = LazyLock::new(|| {
    #[cfg(unix)]
    return rlimit::Resource::AS.get_soft().unwrap_or(u64::MAX);
    #[cfg(not(unix))]
    u64::MAX
});
/// How many there may be. A stack takes two memory mappings, of which Linux allows a process about 65,000. Stacks get at
/// most a third of the address space.
static BUDGET: LazyLock<usize> = LazyLock::new(|| (*ADDRESS_SPACE / 3 / STACK_BYTES as u64).min(16_384) as usize);

struct Spare(DefaultStack);
// SAFETY: a stack that no coroutine uses is plain memory.
unsafe impl Send for Spare {}

struct Stock {
    spares: Vec<Spare>,
    /// To the permits that exist.
    promised: usize,
    waiting: usize,
    tenants: usize,
}

static STOCK: Mutex<Stock> = Mutex::new(Stock { spares: Vec::new(), promised: 0, waiting: 0, tenants: 0 });
static RETURNED: Condvar = Condvar::new();

/// What a kernel thread needs here, if it is given `gpu_bytes` on a GPU.
pub(crate) fn bytes_for(gpu_bytes: usize) -> usize {
    STACK_BYTES.max(gpu_bytes * STACK_PER_GPU_BYTE)
}

pub(crate) fn take(bytes: usize) -> Result<DefaultStack, Finding> {
    let spare = lock(&STOCK).spares.pop().filter(|spare| spare.0.base().get() - spare.0.limit().get() >= bytes);
    spare
        .map_or_else(|| DefaultStack::new(bytes), |spare| Ok(spare.0))
        .map_err(|error| Finding::new(FaultKind::Resources, format!("no room for a thread's stack: {error}")))
}

pub(crate) fn put_back(stack: DefaultStack) {
    lock(&STOCK).spares.push(Spare(stack));
}

/// The right to take stacks for a block. A core gets it before it starts any, since other blocks may wait for that one.
pub(crate) struct Permit(usize);

impl Permit {
    /// Unless it `waits`, it gives up if other launches have them all.
    pub fn new(threads: usize, waits: bool) -> Option<Self> {
        let (count, mut stock) = (threads.min(*BUDGET), lock(&STOCK));
        while stock.promised + count > *BUDGET {
            if !waits {
                return None;
            }
            stock.waiting += 1;
            stock = RETURNED.wait(stock).unwrap_or_else(PoisonError::into_inner);
            stock.waiting -= 1;
        }
        stock.promised += count;
        Some(Self(count))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut stock = lock(&STOCK);
        stock.promised -= self.0;
        if stock.waiting > 0 {
            RETURNED.notify_all();
        }
        if stock.promised == 0 {
            stock.spares.truncate(Crew::usual().size() * SPARES_PER_CORE);
        }
    }
}

/// An open device's. Idle stacks are kept only while there is one.
pub struct Tenancy(());

impl Default for Tenancy {
    fn default() -> Self {
        lock(&STOCK).tenants += 1;
        Self(())
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        let mut stock = lock(&STOCK);
        stock.tenants -= 1;
        if stock.tenants == 0 {
            stock.spares = Vec::new();
        }
    }
}
