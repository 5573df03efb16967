//! What a running kernel thread can ask of its block. `gridstride-std` is built on these.

use std::any::TypeId;
use std::cell::Cell;
use std::hint::assert_unchecked;
use std::panic::Location;

use crate::checker::Checker;
use crate::fault::Finding;
use crate::fiber::{Stop, suspend, uninterrupted};
use crate::shared::SharedMemory;
use crate::warp::{Exchange, Purpose};
use crate::{Access, Grid, Region, Scope, whole};

pub(crate) const OUTSIDE_KERNEL: &str = "this function works only inside a running kernel";

/// A thread makes way after this many atomics, since it may be waiting for another.
const ATOMICS_PER_TURN: u32 = 1024;
/// An atomic that changes nothing counts as this many.
const IDLE_ATOMIC: u32 = 128;
/// Covers the registers that `spin` saves below its own variables.
const SAVED_REGISTERS_BYTES: usize = 256;

/// The parts of a block that its threads use directly.
pub(crate) struct Surroundings {
    pub shared: SharedMemory,
    pub constants: Vec<(u64, usize)>,
    pub checker: Option<Checker>,
}

thread_local! {
    static THREAD: Cell<[u32; 3]> = const { Cell::new([0; 3]) };
    static BLOCK: Cell<[u32; 3]> = const { Cell::new([0; 3]) };
    static BLOCK_DIM: Cell<[u32; 3]> = const { Cell::new([1; 3]) };
    static GRID_DIM: Cell<[u32; 3]> = const { Cell::new([1; 3]) };
    /// The last thread of its row that the running stack may go on to be.
    static LAST_X: Cell<u32> = const { Cell::new(0) };
    static IS_IN_A_RUN: Cell<bool> = const { Cell::new(false) };
    static CHECKING: Cell<bool> = const { Cell::new(false) };
    /// The x of the last thread to use an atomic, and how many it has used in this turn.
    static ATOMICS: Cell<(u32, u32)> = const { Cell::new((0, 0)) };
    static HAS_CHANGED_MEMORY: Cell<bool> = const { Cell::new(false) };
    static SURROUNDINGS: Cell<*mut Surroundings> = const { Cell::new(std::ptr::null_mut()) };
}

pub(crate) fn enter(grid: &Grid, surroundings: *mut Surroundings) {
    BLOCK_DIM.set(grid.threads);
    GRID_DIM.set(grid.blocks);
    CHECKING.set(grid.checked.is_some());
    SURROUNDINGS.set(surroundings);
}

/// Outside a kernel, the indices describe a grid of one thread.
pub(crate) fn leave() {
    THREAD.set([0; 3]);
    BLOCK.set([0; 3]);
    BLOCK_DIM.set([1; 3]);
    GRID_DIM.set([1; 3]);
    CHECKING.set(false);
    SURROUNDINGS.set(std::ptr::null_mut());
}

pub(crate) fn swap_surroundings(surroundings: *mut Surroundings) -> *mut Surroundings {
    SURROUNDINGS.replace(surroundings)
}

/// Lets the thread that is about to start go on to be each later one, until one has to wait.
pub(crate) fn allow_run() {
    LAST_X.set(block_dim()[0] - 1);
    IS_IN_A_RUN.set(true);
}

/// The rank of the thread that has just stopped.
pub(crate) fn stopped_rank() -> usize {
    let ([x, y, z], [width, height, _]) = (thread_idx(), block_dim());
    ((z * height + y) * width + x.min(LAST_X.get())) as usize
}

/// Runs `thread` as the running thread, and then as any later ones that the block allows. That saves a switch of stacks
/// for each, and lets the compiler work out once what they share.
#[inline(always)]
pub fn run_threads(mut thread: impl FnMut()) {
    let shared = [block_idx(), block_dim(), grid_dim()];
    loop {
        let [mut x, y, z] = thread_idx();
        // SAFETY: the block gives a thread the same places whenever it resumes it, which are within a GPU's limits.
        // The variables are this core's own.
        unsafe {
            loop {
                assume_equal(block_idx(), shared[0]);
                assume_equal(block_dim(), shared[1]);
                assume_equal(grid_dim(), shared[2]);
                assume_equal(thread_idx(), [x, y, z]);
                assert_unchecked((x | y | z) < 1024 && (shared[1][0] | shared[1][1]) < 2048);
                thread();
                x += 1;
                // If a signal stops it after the store, the block takes this stack to be the new thread's, and allows it.
                THREAD.with(Cell::as_ptr).cast::<u32>().write_volatile(x);
                if x > LAST_X.with(Cell::as_ptr).read_volatile() {
                    break;
                }
            }
        }
        if !start_next_row() {
            return;
        }
    }
}

#[inline(always)]
unsafe fn assume_equal(found: [u32; 3], known: [u32; 3]) {
    // SAFETY: the caller's condition.
    unsafe {
        assert_unchecked(found[0] == known[0]);
        assert_unchecked(found[1] == known[1]);
        assert_unchecked(found[2] == known[2]);
    }
}

fn start_next_row() -> bool {
    uninterrupted(|| {
        let ([_, y, z], [_, height, depth]) = (thread_idx(), block_dim());
        let next = if y + 1 < height { [0, y + 1, z] } else { [0, 0, z + 1] };
        let goes_on = IS_IN_A_RUN.get() && next[2] < depth;
        if goes_on {
            set_thread(next);
            allow_run();
        }
        goes_on
    })
}

pub(crate) fn set_block(index: [u32; 3]) {
    BLOCK.set(index);
}

#[inline]
pub(crate) fn set_thread(index: [u32; 3]) {
    THREAD.set(index);
    LAST_X.set(index[0]);
    IS_IN_A_RUN.set(false);
    ATOMICS.set((index[0], 0));
}

/// Whether an atomic has changed anything since the last call.
pub(crate) fn take_changes() -> bool {
    HAS_CHANGED_MEMORY.take()
}

/// Runs `action`, and ends the launch if it finds a fault.
fn with_surroundings<R>(action: impl FnOnce(&mut Surroundings) -> Result<R, Finding>) -> R {
    // SAFETY: the pointer is set while its block lives, and one thread of a block runs at a time.
    let surroundings = unsafe { SURROUNDINGS.get().as_mut() }.expect(OUTSIDE_KERNEL);
    uninterrupted(|| action(surroundings)).unwrap_or_else(|finding| {
        suspend(Stop::Failed(Box::new(finding)));
        unreachable!("a failed thread is never resumed")
    })
}

/// This thread's index in its block.
#[inline]
pub fn thread_idx() -> [u32; 3] {
    THREAD.get()
}

/// This block's index in the grid.
#[inline]
pub fn block_idx() -> [u32; 3] {
    BLOCK.get()
}

/// The threads in a block.
#[inline]
pub fn block_dim() -> [u32; 3] {
    BLOCK_DIM.get()
}

/// The blocks in the grid.
#[inline]
pub fn grid_dim() -> [u32; 3] {
    GRID_DIM.get()
}

/// Waits for the block, and returns how many of its threads voted yes.
#[track_caller]
pub fn barrier(vote: bool) -> u32 {
    suspend(Stop::Barrier { vote, site: Location::caller() })
}

/// Waits for the lanes in `mask`.
#[track_caller]
pub fn warp_barrier(mask: u32) {
    suspend(Stop::Warp(&Exchange::new(Purpose::Barrier, mask, Location::caller())));
}

/// Waits for the lanes in `mask`, and returns their votes as bits.
#[track_caller]
pub fn ballot(mask: u32, vote: bool) -> u32 {
    suspend(Stop::Warp(&Exchange { vote, ..Exchange::new(Purpose::Vote, mask, Location::caller()) }))
}

/// Waits for the lanes in `mask`, and returns those that gave the same `key`.
#[track_caller]
pub fn match_any(mask: u32, key: u64) -> u32 {
    suspend(Stop::Warp(&Exchange { key, ..Exchange::new(Purpose::Match, mask, Location::caller()) }))
}

/// The lanes that are here once no lane of the warp can run on.
#[track_caller]
pub fn active_mask() -> u32 {
    let site = Location::caller();
    suspend(Stop::Warp(&Exchange { vote: true, ..Exchange::new(Purpose::RollCall(site), u32::MAX, site) }))
}

/// Waits for the lanes in `mask`, and returns the value of `source_lane`. If the caller `needs_source`,
/// the checker reports a lane that is not there.
///
/// # Safety
/// All those lanes must pass the same `T`.
#[track_caller]
#[inline]
pub unsafe fn shuffle<T: Copy>(mask: u32, value: T, source_lane: u32, needs_source: bool) -> T {
    let mut received = value;
    suspend(Stop::Warp(&Exchange {
        source_lane: source_lane % 32,
        needs_source,
        offered: (&raw const value).cast(),
        received: (&raw mut received).cast(),
        ..Exchange::new(Purpose::Shuffle { bytes: size_of::<T>() }, mask, Location::caller())
    }));
    received
}

/// Lets the block's other threads run, so that a loop that waits for one of them ends.
#[inline(never)]
pub fn spin() {
    let marker = 0u64;
    if !SURROUNDINGS.get().is_null() {
        suspend(Stop::Spinning { live_stack: (&raw const marker).addr() - SAVED_REGISTERS_BYTES });
    }
}

/// Called after each atomic and each volatile read, any of which may be part of a wait.
#[inline]
pub fn polled(has_changed_memory: bool) {
    if has_changed_memory {
        HAS_CHANGED_MEMORY.set(true);
    }
    let ((user, earlier), x) = (ATOMICS.get(), thread_idx()[0]);
    let count = if user == x { earlier } else { 0 }.wrapping_add(if has_changed_memory { 1 } else { IDLE_ATOMIC });
    ATOMICS.set((x, count));
    if count >= ATOMICS_PER_TURN {
        spin();
    }
}

/// The block's copy of the shared array that is declared at `site`.
pub fn shared(site: TypeId, bytes: usize) -> *mut u8 {
    with_surroundings(|block| block.shared.declared(site, bytes))
}

/// Whether `address` is in a buffer, a static or the heap, which on a GPU are global memory.
pub fn is_global(address: usize) -> bool {
    let is_off_stack =
        crate::fiber::running().map_or_else(|| whole::is_off_stack(address), |(_, stack)| !stack.contains(&address));
    is_off_stack && !is_shared(address)
}

/// Whether `address` is in this block's shared memory.
pub fn is_shared(address: usize) -> bool {
    with_surroundings(|block| Ok(block.shared.holds(address)))
}

/// The block's dynamic shared memory, and its size in bytes.
pub fn dynamic_shared() -> (*mut u8, usize) {
    with_surroundings(|block| Ok(block.shared.dynamic()))
}

/// The address of the constant array `id`, if the host has set it.
pub fn constant(id: u64) -> Option<usize> {
    with_surroundings(|block| Ok(block.constants.iter().find(|set| set.0 == id).map(|set| set.1)))
}

/// Whether the checker is watching.
#[inline(always)]
pub fn is_checked() -> bool {
    CHECKING.get()
}

#[cold]
fn with_checker(action: impl FnOnce(&mut Checker, &mut SharedMemory) -> Result<(), Finding>) {
    with_surroundings(|block| block.checker.as_mut().map_or(Ok(()), |checker| action(checker, &mut block.shared)));
}

/// Tells the checker of a fence, or of one half of one.
#[inline(always)]
pub fn fenced(scope: Scope, acquires: bool, releases: bool) {
    if is_checked() {
        with_checker(|checker, _| {
            checker.fence(scope, acquires, releases);
            Ok(())
        });
    }
}

/// Tells the checker of an access, before it is made.
#[track_caller]
#[inline(always)]
pub fn access(access: Access) {
    if is_checked() {
        check(access);
    }
}

#[cold]
#[track_caller]
fn check(access: Access) {
    let site = Location::caller();
    if access.bytes > 0 {
        with_checker(|checker, shared| checker.access(shared, access, site));
    }
}

/// Tells the checker that the pointer `result` is `base` with an offset.
#[inline(always)]
pub fn derived(base: usize, result: usize) {
    #[cold]
    fn tell(base: usize, result: usize) {
        with_checker(|checker, shared| checker.derive(shared, base, result));
    }
    if is_checked() {
        tell(base, result);
    }
}

/// Tells the checker that `pointer` was taken from a reference, and must stay within `slice`.
pub fn lent(pointer: usize, slice: Option<Region>) {
    if is_checked() {
        with_checker(|checker, shared| checker.lend(shared, pointer, slice));
    }
}
