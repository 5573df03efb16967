//! Pointers are followed whatever they come from, and however they are used.

use core::ptr::{self, write_volatile};

use super::*;

#[derive(Clone, Copy)]
struct Pair {
    left: *mut u32,
}

fn either(first: bool, a: *mut u32, b: *mut u32) -> *mut u32 {
    if first { a } else { b }
}

/// Its name must earn it no trust.
unsafe fn not_atomic_at_all(cell: *mut u32) {
    unsafe { *cell = 3 };
}

unsafe fn fill_unseen(tile: gridstride_std::shared::Shared<u32>, me: usize) {
    unsafe { *tile.as_mut_ptr().add(me) = u32::MAX };
}

planted! {
    from_an_if: Race, threads [1, 0], "element 0", |out, me| {
        let p = if me < 100 { out } else { out.add(1) };
        *p += 1;
    }
    from_a_match: Race, threads [2, 0], "element 0", |out, me| {
        let p = match me % 2 { 0 => out, _ => out.add(1) };
        *p = 1;
    }
    from_a_tuple: Race, threads [1, 0], "reads element 0", |out, me| {
        let (a, b) = (out, out.add(me));
        let seen = *a;
        *b = seen;
    }
    from_a_struct: Race, threads [1, 0], "element 0", |out, me| {
        let pair = Pair { left: out };
        if *pair.left == 0 { *pair.left = 1 }
    }
    from_a_function: Race, threads [1, 0], "element 0", |out, me| { *either(me < 100, out, out) = 1 }
    from_an_array: Race, threads [1, 0], "element 0", |out, me| { for p in [out, out] { p.write(1) } }
    from_a_closures_parameter: Race, threads [1, 0], "element 0", |out, me| {
        [out].into_iter().for_each(|p| *p = 1);
    }
    borrowed_from_a_tuple: Race, threads [1, 0], "element 0", |out, me| {
        let (p, _) = (out, 0);
        let _element = &mut *p;
    }
    in_a_nested_function: Race, threads [1, 0], "element 0", |out, me| {
        unsafe fn set(p: *mut u32) { unsafe { *p = 1 } }
        set(out);
    }
    in_a_destructuring_assignment: Race, threads [1, 0], "element 0", |out, me| { (*out.add(me + 1), *out) = (1, 2) }
    by_ptr_write: Race, threads [1, 0], "pointers.rs", |out, me| { core::ptr::write(out, 1) }
    by_ptr_replace: Race, threads [1, 0], "element 0", |out, me| { ptr::replace(out, 1); }
    by_an_imported_function: Race, threads [1, 0], "element 0", |out, me| { write_volatile(out, 1) }
    by_a_copy: OutOfBounds, threads [0], "writes element 126", |out, me| { ptr::copy_nonoverlapping([1, 2, 3].as_ptr(), out.add(126), 3) }
    by_a_copy_method: Race, threads [1, 0], "element 1", |out, me| { out.add(me).copy_from([1, 2].as_ptr(), 2) }
    by_write_bytes: OutOfBounds, threads [0], "element 0", |out, me| { out.write_bytes(0, 129) }
    a_slice_past_the_end: OutOfBounds, threads [0], "borrows element 0", |out, me| { let _ = core::slice::from_raw_parts(out, 129); }
    far_past_the_end: OutOfBounds, threads [0], "element 1000000 of argument 1", |out, me| {
        let (p, _) = (out.wrapping_add(1_000_000), out.add(1));
        *p = 1;
    }
    unchecked_past_a_slice: OutOfBounds, threads [3], "the len is 3", |out, me| {
        *out.add(grid::thread_rank()) = *[1, 2, 3].get_unchecked(me);
    }
    offset_past_a_local_array: OutOfBounds, threads [3], "element 3 of a slice of 3", |out, me| {
        let local = [1, 2, 3];
        *out.add(grid::thread_rank()) = *local.as_ptr().add(me);
    }
    a_byte_against_a_word: Race, threads [1, 0], "element 0", |out, me| {
        if me == 0 { *out.add(9) = *out } else if me == 1 { *out.cast::<u8>().add(2) = 1 }
    }
    a_word_against_a_byte: Race, threads [1, 0], "element 0", |out, me| {
        if me == 0 { *out.cast::<u8>().add(3) = 1 } else if me == 1 { *out.add(9) = *out }
    }
    a_misaligned_read: InvalidAccess, threads [0], "4 bytes past the multiple of 8", |out, me| { let _wide = *out.add(1).cast::<u64>(); }
    a_misaligned_atomic: InvalidAccess, threads [0], "misaligned", |out, me| { atomic::add(out.byte_add(2), 1); }
    unwritten_beside_an_unseen_write: UnwrittenRead, threads [0], "byte 256", |out, me| {
        let tile = shared![u32; 128];
        fill_unseen(tile, me);
        *out.add(grid::thread_rank()) = tile.read(me + 64);
    }
}

static mut COUNTER: u32 = 0;

sound! {
    neighbouring_bytes: sum 32 * 0x0101_0101, |out, me| { *out.cast::<u8>().add(grid::thread_rank()) = 1 }
    an_unaligned_read: sum 0, |out, me| { out.byte_add(1).read_unaligned(); }
    a_pointer_that_leaves_and_comes_back: sum 128, |out, me| {
        let halo = out.wrapping_sub(1000);
        *halo.wrapping_add(1000 + grid::thread_rank()) = 1;
    }
    a_matrix_through_its_first_row: sum 128 * 4, |out, me| {
        let matrix = [[1, 2], [3, 4]];
        *out.add(grid::thread_rank()) = *matrix[0].as_ptr().add(3);
    }
    shared_memory_written_through_its_pointer: sum 128 * 5, |out, me| {
        let tile = shared![u32; 64];
        *tile.as_mut_ptr().add(me) = 5;
        thread::sync_threads();
        *out.add(grid::thread_rank()) = tile.read(63 - me);
    }
    shared_memory_written_unseen: sum 128 * 2, |out, me| {
        let (tile, other) = (shared![u32; 64], shared_array![u32; 64]);
        fill_unseen(tile, me);
        not_atomic_at_all(other.add(me));
        *out.add(grid::thread_rank()) = tile.read(me).wrapping_add(*other.add(me));
    }
    atomics_on_a_static_and_the_heap: sum 128 * 7, |out, me| {
        atomic::add(&raw mut COUNTER, 1);
        let (mut vector, mut boxed) = (Vec::<u32>::with_capacity(4), Box::new(2));
        vector.as_mut_ptr().add(3).write(3);
        bump(vector.as_mut_ptr().add(3));
        atomic::add(&mut *boxed, 1);
        *out.add(grid::thread_rank()) = atomic::load(vector.as_mut_ptr().add(3)) + *boxed;
    }
}

#[test]
fn a_slice_argument_is_only_read_and_only_within_bounds() {
    #[kernel]
    unsafe fn misuse(x: &[u32], way: u32) {
        match way {
            0 => unsafe { *x.as_ptr().cast_mut().add(1) = 1 },
            1 => _ = unsafe { atomic::add(x.as_ptr() as *mut u32, 1) },
            2 => _ = unsafe { *x.as_ptr().add(4) } + 1,
            3 => _ = unsafe { *x[..2].as_ptr().add(2) } + 1,
            _ => _ = unsafe { x.get_unchecked(3..5) },
        }
    }
    let device = Device::cpu_checked();
    let (x, kernel) = (device.zeros(8).unwrap(), device.load(Ptx::CPU_ONLY, misuse()).unwrap());
    let reports = [
        "read-only memory: writes element 1",
        "read-only",
        "element 4 of argument 1",
        "of a slice of 2",
        "out of range",
    ];
    for (way, report) in (0..).zip(reports) {
        assert_refused(unsafe { kernel.launch(Launch::new(1, 1), (x.slice(..4).unwrap(), way)) }, &[report]);
    }
    assert_eq!(device.download(&x).unwrap(), [0; 8]);
}
