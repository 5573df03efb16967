//! What a running kernel thread can ask of its block. `gridstride-std` is built on these.

use std::cell::Cell;
use std::panic::Location;

use crate::checker::Checker;
use crate::fault::Finding;
use crate::fiber::{Stop, suspend};
use crate::shared::SharedMemory;
use crate::warp::{Exchange, Purpose};
use crate::{AccessKind, Grid};

pub(crate) const OUTSIDE_KERNEL: &str = "this function works only inside a running kernel";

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
    static CHECKING: Cell<bool> = const { Cell::new(false) };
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

pub(crate) fn set_block(index: [u32; 3]) {
    BLOCK.set(index);
}

#[inline]
pub(crate) fn set_thread(index: [u32; 3]) {
    THREAD.set(index);
}

/// Runs `action`, and ends the launch if it finds a fault.
fn with_surroundings<R>(action: impl FnOnce(&mut Surroundings) -> Result<R, Finding>) -> R {
    // SAFETY: the pointer is set while its block lives, and one thread of a block runs at a time.
    let surroundings = unsafe { SURROUNDINGS.get().as_mut() }.expect(OUTSIDE_KERNEL);
    action(surroundings).unwrap_or_else(|finding| {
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

/// Waits for the lanes in `mask`, and returns the value of `source_lane`.
///
/// # Safety
/// All those lanes must pass the same `T`.
#[track_caller]
#[inline]
pub unsafe fn shuffle<T: Copy>(mask: u32, value: T, source_lane: u32) -> T {
    let mut received = value;
    suspend(Stop::Warp(&Exchange {
        source_lane: source_lane % 32,
        offered: (&raw const value).cast(),
        received: (&raw mut received).cast(),
        ..Exchange::new(Purpose::Shuffle { bytes: size_of::<T>() }, mask, Location::caller())
    }));
    received
}

/// Lets the block's other threads run, so that a loop that waits for one of them ends.
pub fn spin() {
    if !SURROUNDINGS.get().is_null() {
        suspend(Stop::Spinning);
    }
}

/// The block's copy of the shared array `id`.
pub fn shared(id: u64, bytes: usize) -> *mut u8 {
    with_surroundings(|block| block.shared.declared(id, bytes))
}

/// The block's dynamic shared memory, and its size in bytes.
pub fn dynamic_shared() -> (*mut u8, usize) {
    with_surroundings(|block| Ok(block.shared.dynamic()))
}

/// The address of the constant array `id`, if the host has set it.
pub fn constant(id: u64) -> Option<usize> {
    with_surroundings(|block| Ok(block.constants.iter().find(|set| set.0 == id).map(|set| set.1)))
}

/// Orders this thread's accesses, as the other threads see them.
pub fn fence() {
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    if CHECKING.get() {
        with_surroundings(|block| Ok(block.checker.as_mut().map(Checker::fence)));
    }
}

/// Tells the checker of an access to `bytes` at `address`, which was reached from `origin`.
#[track_caller]
#[inline(always)]
pub fn access(kind: AccessKind, origin: usize, address: usize, bytes: usize) {
    #[cold]
    #[track_caller]
    fn check(kind: AccessKind, origin: usize, address: usize, bytes: usize) {
        let site = Location::caller();
        with_surroundings(|block| match &mut block.checker {
            Some(checker) => checker.access(&block.shared, kind, origin, address, bytes, site),
            None => Ok(()),
        });
    }
    if CHECKING.get() {
        check(kind, origin, address, bytes);
    }
}

/// Tells the checker that `address` has gone to code whose accesses it may not see.
#[inline(always)]
pub fn escape(address: usize) {
    #[cold]
    fn note(address: usize) {
        with_surroundings(|block| Ok(block.checker.as_mut().map(|checker| checker.escape(&block.shared, address))));
    }
    if CHECKING.get() {
        note(address);
    }
}
