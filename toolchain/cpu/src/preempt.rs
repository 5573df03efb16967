//! Interrupts a thread that spins where we cannot see it, as on `core`'s atomics in a helper.
//!
//! While a block runs, a timer sends its core a signal, whose handler switches to the block's other
//! threads. Those share the core's thread-local state, so it must never do that inside an allocator.
//! It switches only in the program's own code, and only where the thread is plainly in a loop of its
//! own: its whole state has come round again, or this is the outermost frame in a second of samples.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::OnceLock;
use std::time::Duration;

use crate::fiber::{self, Stop};
use crate::stall::hash_stack;

/// Ignored by default, and debuggers pass it on without stopping.
const SIGNAL: c_int = libc::SIGURG;
const SLOW_TICK: Duration = Duration::from_millis(10);
/// Once one thread has been caught spinning, others are likely to.
const QUICK_TICK: Duration = Duration::from_micros(250);
const SAMPLES_FOR_OUTERMOST: usize = 100;
/// A sample this near to an earlier switch, and as deep in its stack, is in the same loop.
const LOOP_BYTES: usize = 256;
/// A function that calls no other may keep this much below the stack pointer.
const RED_ZONE: usize = 128;

/// The program's own code, as against the C library's. It is set only if the handler is ours.
static OWN_CODE: OnceLock<Option<Range<usize>>> = OnceLock::new();

struct Timer(libc::timer_t);

/// The samples of one thread since it was last resumed.
struct Samples {
    turn: u64,
    count: usize,
    states: [u64; 64],
    least_depth: usize,
    /// The instruction and the depth of the last switch.
    known_loop: Option<(usize, usize)>,
}

const NO_SAMPLES: Samples = Samples { turn: 0, count: 0, states: [0; 64], least_depth: usize::MAX, known_loop: None };

thread_local! {
    static TIMER: Option<Timer> = Timer::new();
    /// The handler must not be the first to touch `TIMER`, which has a destructor.
    static ARMED: Cell<Option<libc::timer_t>> = const { Cell::new(None) };
    static SAMPLES: RefCell<Samples> = const { RefCell::new(NO_SAMPLES) };
}

impl Timer {
    fn new() -> Option<Self> {
        OWN_CODE.get_or_init(install).as_ref()?;
        // SAFETY: zeros are a valid description, and the call writes one handle.
        unsafe {
            let (mut event, mut timer): (libc::sigevent, _) = (std::mem::zeroed(), std::ptr::null_mut());
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, SIGNAL);
            event.sigev_notify_thread_id = libc::syscall(libc::SYS_gettid) as c_int;
            (libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) == 0).then(|| Self(timer))
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is ours.
        unsafe { libc::timer_delete(self.0) };
    }
}

/// Zero stops it.
fn tick_every(period: Duration) {
    let period = libc::timespec { tv_sec: 0, tv_nsec: period.subsec_nanos().into() };
    let setting = libc::itimerspec { it_interval: period, it_value: period };
    // SAFETY: the timer lives as long as this thread.
    ARMED.get().map(|timer| unsafe { libc::timer_settime(timer, 0, &setting, std::ptr::null_mut()) });
}

pub(crate) fn start() {
    SAMPLES.set(NO_SAMPLES);
    ARMED.set(TIMER.try_with(|timer| timer.as_ref().map(|timer| timer.0)).ok().flatten());
    tick_every(SLOW_TICK);
}

pub(crate) fn stop() {
    tick_every(Duration::ZERO);
    ARMED.set(None);
}

/// Leaves the signal alone if the program has a use for it.
fn install() -> Option<Range<usize>> {
    unsafe extern "C" fn find(object: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
        // SAFETY: the loader describes each object, and `found` is the option below.
        unsafe {
            let segments = std::slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            let start = |segment: &libc::Elf64_Phdr| ((*object).dlpi_addr + segment.p_vaddr) as usize;
            let mut ranges = segments.iter().map(|segment| start(segment)..start(segment) + segment.p_memsz as usize);
            let own = ranges.find(|range| range.contains(&(install as *const ()).addr()));
            c_int::from(own.map(|own| *found.cast() = Some(own)).is_some())
        }
    }
    // SAFETY: zeros are a valid action, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let (mut action, mut own_code): (libc::sigaction, Option<Range<usize>>) = (std::mem::zeroed(), None);
        if libc::sigaction(SIGNAL, std::ptr::null(), &mut action) != 0 || action.sa_sigaction != libc::SIG_DFL {
            return None;
        }
        libc::dl_iterate_phdr(Some(find), (&raw mut own_code).cast());
        action.sa_sigaction = (on_tick as *const ()).addr();
        // The signal stays unblocked, since other threads run before the handler returns.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_NODEFER;
        own_code.filter(|_| libc::sigaction(SIGNAL, &action, std::ptr::null_mut()) == 0)
    }
}

/// The instruction, the stack pointer and a hash of all the registers.
fn registers(context: &libc::mcontext_t) -> (usize, usize, u64) {
    // SAFETY: each value is alive.
    let hash = |start: *const c_void, bytes: usize| unsafe { hash_stack(start.addr()..start.addr() + bytes) };
    #[cfg(target_arch = "x86_64")]
    {
        // SAFETY: the system points to the vector registers that it saved.
        let vectors = unsafe { context.fpregs.as_ref() }
            .map_or(0, |saved| hash(saved._xmm.as_ptr().cast(), size_of_val(&saved._xmm)));
        let [instruction, stack] =
            [libc::REG_RIP, libc::REG_RSP].map(|register| context.gregs[register as usize] as usize);
        (instruction, stack, vectors ^ hash(context.gregs.as_ptr().cast(), 8 * (libc::REG_RIP as usize + 1)))
    }
    #[cfg(target_arch = "aarch64")]
    {
        // The general registers, and the vector registers that follow them.
        (context.pc as usize, context.sp as usize, hash(context.regs.as_ptr().cast(), 808))
    }
}

extern "C" fn on_tick(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    let Some((turn, stack)) = fiber::running().filter(|_| !std::thread::panicking()) else { return };
    // SAFETY: the system passes the interrupted context.
    let (instruction, pointer, registers) = registers(unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext });
    let is_own_code = OWN_CODE.get().and_then(Option::as_ref).is_some_and(|code| code.contains(&instruction));
    if !is_own_code || !stack.contains(&(pointer - RED_ZONE)) {
        return;
    }
    // SAFETY: this is the live part of the thread's stack.
    let state = || registers ^ unsafe { hash_stack(pointer - RED_ZONE..stack.end) };
    // A tick that interrupts this handler finds the samples borrowed.
    let judge = |samples: &RefCell<Samples>| {
        samples.try_borrow_mut().ok()?.judge(turn, instruction, stack.end - pointer, state)
    };
    if let Some(state) = SAMPLES.with(judge) {
        fiber::suspend(Stop::Interrupted { state });
    }
}

impl Samples {
    /// The thread's state, if it should make way.
    fn judge(&mut self, turn: u64, instruction: usize, depth: usize, state: impl FnOnce() -> u64) -> Option<u64> {
        if turn != self.turn {
            *self = Self { turn, known_loop: self.known_loop, ..NO_SAMPLES };
            return None;
        }
        let state = state();
        let has_come_round = self.states.contains(&state);
        let is_outermost = self.count >= SAMPLES_FOR_OUTERMOST && depth <= self.least_depth;
        let is_known =
            self.known_loop.is_some_and(|known| known.0.abs_diff(instruction) < LOOP_BYTES && known.1 == depth);
        self.states[self.count % self.states.len()] = state;
        (self.count, self.least_depth) = (self.count + 1, self.least_depth.min(depth));
        if has_come_round {
            tick_every(QUICK_TICK);
        }
        if has_come_round || is_outermost {
            self.known_loop = Some((instruction, depth));
        }
        (has_come_round || is_outermost || is_known).then_some(state)
    }
}
