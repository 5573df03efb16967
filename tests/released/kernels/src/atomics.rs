use core::sync::atomic::Ordering;

use gridstride_std::atomic::{
    self, Atom, AtomicF32, AtomicF64, BlockAtomicF32, BlockAtomicF64, IntegerAtom, intrinsics, mid,
};
use gridstride_std::{block, global, grid, kernel, thread};
use pastey::paste;

/// The names that each operation has.
pub const SPELLINGS: usize = 5;

/// A kernel for one thread, that applies each spelling of each operation to a cell of its own.
macro_rules! every_spelling {
    ($name:ident, $type:ident: $($function:ident $short:ident),*) => { paste! {
        #[kernel]
        pub unsafe fn $name(value: $type, cells: *mut $type, replaced: *mut [$type; SPELLINGS]) {
            let mut row = 0;
            $(unsafe {
                let cell = cells.add(row * SPELLINGS);
                *replaced.add(row) = [
                    atomic::$function(cell, value),
                    mid::[<atomic_fetch_ $short _ $type _device>](cell.add(1), Ordering::SeqCst, value),
                    mid::[<atomic_fetch_ $short _ $type _block>](cell.add(2), Ordering::AcqRel, value),
                    intrinsics::[<atomic_fetch_ $short _relaxed_ $type _device>](cell.add(3), value),
                    intrinsics::[<atomic_fetch_ $short _relaxed_ $type _block>](cell.add(4), value),
                ];
                row += 1;
            })*
        }
    }};
}

every_spelling!(on_f32, f32: add add, sub sub, exchange exch);
every_spelling!(on_f64, f64: add add, sub sub, exchange exch);
every_spelling!(on_i32, i32: add add, sub sub, exchange exch, min min, max max, and and, or or, xor xor);
every_spelling!(on_u32, u32: add add, sub sub, exchange exch, min min, max max, and and, or or, xor xor);
every_spelling!(on_i64, i64: add add, sub sub, exchange exch, min min, max max, and and, or or, xor xor);
every_spelling!(on_u64, u64: add add, sub sub, exchange exch, min min, max max, and and, or or, xor xor);

unsafe fn update<T: Atom + PartialEq>(cell: *mut T, change: impl Fn(T) -> T) {
    unsafe {
        let mut seen = atomic::load(cell);
        while let now = atomic::compare_exchange(cell, seen, change(seen))
            && now != seen
        {
            seen = now;
        }
    }
}

unsafe fn raise<T: IntegerAtom>(cell: *mut T, value: T) {
    unsafe { atomic::max(cell, value) };
}

/// All threads work on the same cells: three integers, and one of each float.
#[kernel]
pub unsafe fn contend(integers: *mut u32, single: *mut f32, double: *mut f64) {
    unsafe {
        update(integers, |count| count + 2);
        raise(integers.add(1), thread::index());
        atomic::store(integers.add(2), 9);
        (*single.cast::<AtomicF32>()).fetch_add(0.5, Ordering::Relaxed);
        (*double.cast::<AtomicF64>()).fetch_sub(0.25, Ordering::Relaxed);
    }
}

/// For one thread. Each array has four cells, of which the first is changed and the others record it.
#[kernel]
pub unsafe fn float_methods(single: *mut f32, double: *mut f64) {
    macro_rules! call_each {
        ($cells:ident as $type:ty) => {
            let cell = unsafe { &*$cells.cast::<$type>() };
            cell.store(5.0, Ordering::Release);
            let seen = [cell.fetch_add(3.0, Ordering::AcqRel), cell.fetch_sub(1.0, Ordering::SeqCst)];
            unsafe { global::write($cells.add(1).cast(), 0, [seen[0], seen[1], cell.load(Ordering::Acquire)]) };
        };
    }
    call_each!(single as BlockAtomicF32);
    call_each!(double as BlockAtomicF64);
}

/// Each block of one thread writes its `part`, and the last to finish adds them into the one `total`.
#[kernel(block = 1)]
pub unsafe fn hand_over(parts: *mut u32, finished: *mut u32, total: *mut u32) {
    unsafe {
        *parts.add(grid::block_rank()) = grid::block_rank() as u32 + block::thread_count();
        thread::nanosleep(10);
        thread::block_fence();
        thread::system_fence();
        thread::device_fence();
        if atomic::add(finished, 1) as usize == grid::block_count() - 1 {
            thread::grid_fence();
            for block in 0..grid::block_count() {
                *total += *parts.add(block);
            }
        }
    }
}
