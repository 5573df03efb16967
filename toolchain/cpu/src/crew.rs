//! The host threads that share a launch with the thread that makes it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::lock;
use crate::stacks::ADDRESS_SPACE;

/// The most host threads for one device.
pub const MAX_THREADS: usize = 1024;
/// glibc reserves this much address space for each thread that allocates. Helpers get at most an eighth.
const HELPER_BYTES: u64 = 64 << 20;
/// Patterns run on it, so `RUST_MIN_STACK` must not shrink it.
const HELPER_STACK_BYTES: usize = 2 << 20;
/// Waking a thread takes as long as a small pass of a solver, so one that is idle stays awake for this long.
const LINGER: Duration = Duration::from_micros(200);
const SPINS_PER_YIELD: usize = 100;

/// The calling thread, and its helpers.
pub struct Crew {
    /// A pool of our own, so that a launch from inside the user's pool never waits for that pool.
    pool: OnceLock<Option<ThreadPool>>,
    /// One for each helper. If they all looked in one place, fighting over it would take longer than a small pass.
    desks: Arc<[Desk]>,
}

#[derive(Default)]
#[repr(align(128))]
struct Desk {
    tray: Mutex<Tray>,
    /// What an idle helper watches.
    has_mail: AtomicBool,
}

#[derive(Default)]
struct Tray {
    jobs: VecDeque<Arc<Job>>,
    /// A helper is sure to look again.
    is_watched: bool,
}

struct Job {
    /// It is called only by helpers that came before the job was closed, and [`Crew::run`] waits for those.
    work: &'static (dyn Fn(usize) + Sync),
    /// The helpers that have come and not left, and `CLOSED`.
    state: AtomicUsize,
    idle: (Mutex<()>, Condvar),
}

const CLOSED: usize = 1 << (usize::BITS - 1);

impl Crew {
    /// `size` counts the calling thread.
    pub fn new(size: usize) -> Arc<Self> {
        let size = (size.min(MAX_THREADS) as u64).min(1 + *ADDRESS_SPACE / 8 / HELPER_BYTES) as usize;
        Arc::new(Self { pool: OnceLock::new(), desks: (1..size).map(|_| Desk::default()).collect() })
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
        1 + self.desks.len()
    }

    /// Calls `work(0)`, and meanwhile `work(member)` on other members, up to `workers` in all. They may come late or
    /// never, so each call must take what work is left. None may unwind.
    pub(crate) fn run(&self, workers: usize, work: &(dyn Fn(usize) + Sync)) {
        let desks = &self.desks[..workers.clamp(1, self.size()) - 1];
        let start =
            || ThreadPoolBuilder::new().num_threads(self.desks.len()).stack_size(HELPER_STACK_BYTES).build().ok();
        let Some(pool) = (!desks.is_empty()).then(|| self.pool.get_or_init(start).as_ref()).flatten() else {
            return work(0);
        };
        // SAFETY: see the field.
        let lasting = unsafe { std::mem::transmute::<&(dyn Fn(usize) + Sync), &'static (dyn Fn(usize) + Sync)>(work) };
        let job = Arc::new(Job { work: lasting, state: 0.into(), idle: Default::default() });
        for (nth, desk) in desks.iter().enumerate() {
            if !desk.deliver(&job) {
                let desks = Arc::clone(&self.desks);
                pool.spawn(move || desks[nth].serve(1 + nth));
            }
        }
        work(0);
        job.state.fetch_or(CLOSED, Ordering::Relaxed);
        let is_done = || job.state.load(Ordering::Acquire) == CLOSED;
        if !linger_until(is_done) {
            drop(job.idle.1.wait_while(lock(&job.idle.0), |()| !is_done()));
        }
    }
}

impl Desk {
    /// Returns whether a helper will see it. If not, the caller must send one.
    fn deliver(&self, job: &Arc<Job>) -> bool {
        let mut tray = lock(&self.tray);
        tray.jobs.retain(|earlier| earlier.state.load(Ordering::Relaxed) & CLOSED == 0);
        tray.jobs.push_back(Arc::clone(job));
        let was_watched = std::mem::replace(&mut tray.is_watched, true);
        drop(tray);
        self.has_mail.store(true, Ordering::Relaxed);
        was_watched
    }

    fn serve(&self, member: usize) {
        let mut is_patient = true;
        loop {
            self.has_mail.store(false, Ordering::Relaxed);
            let mut tray = lock(&self.tray);
            let job = tray.jobs.pop_front();
            tray.is_watched = is_patient || job.is_some();
            drop(tray);
            is_patient = match job {
                Some(job) => {
                    job.help(member);
                    true
                }
                None if is_patient => linger_until(|| self.has_mail.load(Ordering::Relaxed)),
                None => return,
            };
        }
    }
}

impl Job {
    fn help(&self, member: usize) {
        if self.state.fetch_add(1, Ordering::Relaxed) & CLOSED == 0 {
            (self.work)(member);
        }
        if self.state.fetch_sub(1, Ordering::Release) == CLOSED + 1 {
            let _in_step = lock(&self.idle.0);
            self.idle.1.notify_one();
        }
    }
}

/// Waits for a short time without sleeping, and tells whether `is_done` has come true.
pub(crate) fn linger_until(mut is_done: impl FnMut() -> bool) -> bool {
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
