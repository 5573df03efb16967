//! The host threads that share a launch with the thread that makes it.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::stacks::ADDRESS_SPACE;

/// The most host threads for one device.
pub const MAX_THREADS: usize = 1024;
/// glibc reserves this much address space for each thread that allocates. Helpers get at most an eighth.
const HELPER_BYTES: u64 = 64 << 20;
/// Waking a thread takes as long as a small pass of a solver, so one that is idle stays awake for this long.
const LINGER: Duration = Duration::from_micros(200);
const SPINS_PER_YIELD: usize = 100;

/// The calling thread, and its helpers.
pub struct Crew {
    size: usize,
    /// A pool of our own, so that a launch from inside the user's pool never waits for that pool.
    helpers: OnceLock<Option<ThreadPool>>,
    board: Arc<Board>,
}

/// Where helpers look for work.
#[derive(Default)]
struct Board {
    notices: RwLock<Notices>,
    /// How many jobs there have been, which an idle helper watches.
    posted: AtomicU64,
}

#[derive(Default)]
struct Notices {
    open: Vec<Arc<Job>>,
    /// The helpers that are sure to look again.
    awake: usize,
}

struct Job {
    /// It is called only while `working` counts the call, and [`Crew::run`] waits for that to be zero.
    work: &'static (dyn Fn(usize) + Sync),
    helpers: usize,
    free_seats: AtomicUsize,
    working: AtomicUsize,
    idle: (Mutex<()>, Condvar),
}

impl Crew {
    /// `size` counts the calling thread.
    pub fn new(size: usize) -> Arc<Self> {
        let size = (size.min(MAX_THREADS) as u64).min(1 + *ADDRESS_SPACE / 8 / HELPER_BYTES) as usize;
        Arc::new(Self { size, helpers: OnceLock::new(), board: Arc::default() })
    }

    /// The one that devices share. As in rayon, a setting that is 0 or no number leaves a thread for each core.
    pub fn usual() -> Arc<Self> {
        static USUAL: LazyLock<Arc<Crew>> = LazyLock::new(|| {
            let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.trim().parse().ok());
            Crew::new(asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from))
        });
        Arc::clone(&USUAL)
    }

    /// How many threads it has.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Calls `work(0)`, and meanwhile `work(member)` on other members, up to `workers` in all. They may come late or
    /// never, so each call must take what work is left. None may unwind.
    pub(crate) fn run(&self, workers: usize, work: &(dyn Fn(usize) + Sync)) {
        let helpers = workers.clamp(1, self.size) - 1;
        let start = || ThreadPoolBuilder::new().num_threads(self.size - 1).build().ok();
        let Some(pool) = (helpers > 0).then(|| self.helpers.get_or_init(start).as_ref()).flatten() else {
            return work(0);
        };
        let job = Arc::new(Job {
            // SAFETY: see the field.
            work: unsafe { std::mem::transmute::<&(dyn Fn(usize) + Sync), &'static (dyn Fn(usize) + Sync)>(work) },
            helpers,
            free_seats: helpers.into(),
            working: 0.into(),
            idle: Default::default(),
        });
        for _ in 0..self.board.post(&job, self.size - 1) {
            let board = Arc::clone(&self.board);
            pool.spawn(move || board.help());
        }
        work(0);
        self.board.edit().open.retain(|open| !Arc::ptr_eq(open, &job));
        let is_done = || job.working.load(Ordering::Acquire) == 0;
        if !linger_until(is_done) {
            drop(job.idle.1.wait_while(crate::lock(&job.idle.0), |()| !is_done()));
        }
    }
}

impl Board {
    fn edit(&self) -> std::sync::RwLockWriteGuard<'_, Notices> {
        self.notices.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns how many more helpers to wake.
    fn post(&self, job: &Arc<Job>, all_helpers: usize) -> usize {
        let mut notices = self.edit();
        notices.open.push(Arc::clone(job));
        let wanted = notices.open.iter().map(|job| job.helpers).sum::<usize>().min(all_helpers);
        let missing = wanted.saturating_sub(notices.awake);
        notices.awake += missing;
        drop(notices);
        self.posted.fetch_add(1, Ordering::Release);
        missing
    }

    fn join(&self) -> Option<Arc<Job>> {
        let notices = self.notices.read().unwrap_or_else(PoisonError::into_inner);
        let sit = |job: &&Arc<Job>| {
            job.free_seats.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |seats| seats.checked_sub(1)).is_ok()
        };
        notices.open.iter().find(sit).inspect(|job| _ = job.working.fetch_add(1, Ordering::Relaxed)).cloned()
    }

    fn help(&self) {
        let (member, mut has_worked) = (1 + rayon_core::current_thread_index().unwrap_or(0), true);
        loop {
            let seen = self.posted.load(Ordering::Acquire);
            if let Some(job) = self.join() {
                (job.work)(member);
                has_worked = true;
                if job.working.fetch_sub(1, Ordering::Release) == 1 {
                    let _in_step = crate::lock(&job.idle.0);
                    job.idle.1.notify_one();
                }
            } else if !(std::mem::take(&mut has_worked) && linger_until(|| self.posted.load(Ordering::Relaxed) != seen))
            {
                let mut notices = self.edit();
                if notices.open.iter().all(|job| job.free_seats.load(Ordering::Relaxed) == 0) {
                    notices.awake -= 1;
                    return;
                }
            }
        }
    }
}

/// Waits for a short time without sleeping, and tells whether `is_done` has come true.
pub(crate) fn linger_until(is_done: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..SPINS_PER_YIELD {
            if is_done() {
                return true;
            }
            std::hint::spin_loop();
        }
        if start.get_or_insert_with(Instant::now).elapsed() > LINGER {
            return false;
        }
        // The thread that it waits for may be waiting for this core.
        std::thread::yield_now();
    }
}
