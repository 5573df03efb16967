//! Spreads the blocks of one launch across cores.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use crate::block::Block;
use crate::stacks::Permit;
use crate::{Checking, Crew, Fault, lock};

/// Each core claims about this many runs of blocks: enough to balance, few enough to be cheap.
const CLAIMS_PER_CORE: u64 = 8;

/// One launch.
pub struct Grid {
    /// The kernel's name, for reports.
    pub name: &'static str,
    /// Given a pointer to each parameter, it calls [`run_threads`](crate::thread::run_threads).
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
    /// Its blocks wait for each other, so each needs a host thread. Such a launch cannot be checked.
    pub is_cooperative: bool,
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
    fault: Mutex<Option<Fault>>,
}

// SAFETY: the parameters are only read, and only while `run` waits for the blocks that read them.
unsafe impl Sync for Job {}

impl Crew {
    /// Runs every block of `grid` and returns the first fault.
    ///
    /// # Safety
    /// The parameters must be those of the entry point, and must meet the kernel's own conditions.
    pub unsafe fn run_grid(&self, grid: Grid) -> Result<(), Fault> {
        let block_count = grid.blocks.map(u64::from).iter().product::<u64>();
        // The checker keeps one history of accesses, so it takes the blocks in order.
        let workers = if grid.checked.is_some() { 1 } else { block_count.min(self.size() as u64) };
        let job = Job {
            claim: if grid.is_cooperative { 1 } else { block_count.div_ceil(workers * CLAIMS_PER_CORE) },
            grid,
            block_count,
            next_block: AtomicU64::new(0),
            active: AtomicUsize::new(0),
            has_failed: AtomicBool::new(false),
            fault: Mutex::default(),
        };
        let threads = job.grid.threads.iter().product::<u32>() as usize;
        if job.grid.is_cooperative {
            let _permit = Permit::new(threads * block_count as usize, true);
            std::thread::scope(|scope| (0..block_count).for_each(|_| _ = scope.spawn(|| job.work())));
        } else {
            self.run(workers as usize, &|member| {
                if let Some(_permit) = Permit::new(threads, member == 0) {
                    job.work();
                }
            });
        }
        lock(&job.fault).take().map_or(Ok(()), Err)
    }
}

impl Job {
    fn work(&self) {
        self.active.fetch_add(1, Ordering::Relaxed);
        let outcome = self.run_blocks();
        self.active.fetch_sub(1, Ordering::Relaxed);
        if let Err(fault) = outcome {
            self.next_block.store(self.block_count, Ordering::Relaxed);
            lock(&self.fault).get_or_insert(fault);
            self.has_failed.store(true, Ordering::Release);
        }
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
