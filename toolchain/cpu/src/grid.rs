//! Spreads the blocks of one launch across cores.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::block::Block;
use crate::{Checking, Fault};

/// What `ulimit -v` allows.
static ADDRESS_SPACE: LazyLock<u64> = LazyLock::new(|| {
    #[cfg(unix)]
    return rlimit::Resource::AS.get_soft().unwrap_or(u64::MAX);
    #[cfg(not(unix))]
    u64::MAX
});
/// How many kernel threads may have stacks at once. A stack takes two memory mappings, of which Linux
/// allows a process about 65,000. Stacks get at most a third of the address space.
static MAX_LIVE_THREADS: LazyLock<u64> =
    LazyLock::new(|| (*ADDRESS_SPACE / 3 / crate::fiber::STACK_BYTES as u64).min(16_384));
/// glibc reserves this much address space for each thread that allocates. Helpers get at most an eighth.
const HELPER_BYTES: u64 = 64 << 20;
/// Each core claims about this many runs of blocks: enough to balance, few enough to be cheap.
const CLAIMS_PER_CORE: u64 = 8;

/// One launch.
pub struct Grid {
    /// The kernel's name, for reports.
    pub name: &'static str,
    /// Runs one thread, given a pointer to each parameter.
    pub entry: unsafe fn(*const *const u8),
    /// The pointers to the parameters.
    pub params: *const *const u8,
    /// Blocks along x, y and z, none zero.
    pub blocks: [u32; 3],
    /// Threads in a block along x, y and z, none zero.
    pub threads: [u32; 3],
    /// Bytes of dynamic shared memory in a block.
    pub dynamic_shared: usize,
    /// The identifier and address of each constant array that has been set.
    pub constants: Vec<(u64, usize)>,
    /// The stack that a thread is given on a GPU, if the program has set it, and else 0.
    pub gpu_stack_bytes: usize,
    /// `Some` if its accesses are to be checked.
    pub checked: Option<Checking>,
}

struct Job {
    grid: Grid,
    block_count: u64,
    claim: u64,
    next_block: AtomicU64,
    /// The workers that are running blocks, and are not stalled.
    active: AtomicUsize,
    has_failed: AtomicBool,
    progress: Mutex<Progress>,
    idle: Condvar,
}

#[derive(Default)]
struct Progress {
    working: usize,
    fault: Option<Fault>,
}

// SAFETY: the parameters are only read, and only while `run` waits for the blocks that read them.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

/// How many cores run blocks.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        (cores as u64).min(1 + *ADDRESS_SPACE / 8 / HELPER_BYTES) as usize
    });
    *CORES
}

/// A pool of our own, so that a launch from inside the user's pool never waits for that pool.
static HELPERS: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(cores() - 1).build().ok());

/// Runs every block of `grid` and returns the first fault.
///
/// # Safety
/// The parameters must be those of the entry point, and must meet the kernel's own conditions.
pub unsafe fn run(grid: Grid) -> Result<(), Fault> {
    let count = |extent: [u32; 3]| extent.map(u64::from).iter().product::<u64>();
    let block_count = count(grid.blocks);
    // The checker keeps one history of accesses, so it takes the blocks in order.
    let workers = match grid.checked {
        Some(_) => 1,
        None => block_count.min(cores() as u64).min(*MAX_LIVE_THREADS / count(grid.threads)).max(1),
    };
    let job = Arc::new(Job {
        grid,
        block_count,
        claim: block_count.div_ceil(workers * CLAIMS_PER_CORE),
        next_block: AtomicU64::new(0),
        active: AtomicUsize::new(0),
        has_failed: AtomicBool::new(false),
        progress: Mutex::default(),
        idle: Condvar::new(),
    });
    for _ in 1..workers {
        if let Some(pool) = &*HELPERS {
            let job = Arc::clone(&job);
            pool.spawn(move || job.work());
        }
    }
    job.work();
    let progress = job.idle.wait_while(job.progress(), |progress| progress.working > 0);
    progress.unwrap_or_else(PoisonError::into_inner).fault.take().map_or(Ok(()), Err)
}

impl Job {
    fn progress(&self) -> std::sync::MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A helper that starts after the launch has ended finds no block left, and touches nothing.
    fn work(&self) {
        self.progress().working += 1;
        self.active.fetch_add(1, Ordering::Relaxed);
        let outcome = self.run_blocks();
        self.active.fetch_sub(1, Ordering::Relaxed);
        let mut progress = self.progress();
        if let Err(fault) = outcome {
            self.next_block.store(self.block_count, Ordering::Relaxed);
            progress.fault.get_or_insert(fault);
            self.has_failed.store(true, Ordering::Release);
        }
        progress.working -= 1;
        self.idle.notify_all();
    }

    fn run_blocks(&self) -> Result<(), Fault> {
        let mut block = None;
        loop {
            let first = self.next_block.fetch_add(self.claim, Ordering::Relaxed);
            if first >= self.block_count {
                return Ok(());
            }
            let block = block.get_or_insert_with(|| Block::new(&self.grid));
            for rank in first..self.block_count.min(first + self.claim) {
                block.run(rank, &self.active, || self.has_failed.load(Ordering::Acquire))?;
            }
        }
    }
}
