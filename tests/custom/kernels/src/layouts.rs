//! Shared arrays, parameters and statics of awkward kinds.

use alloc::boxed::Box;
use core::hint::black_box;
use core::marker::PhantomData;

use gridstride_std::shared::Shared;
use gridstride_std::{address_space, grid, kernel, map, shared, shared_array};

macro_rules! two_arrays {
    () => {
        (shared![u32; 1], shared![u32; 1])
    };
}

macro_rules! static_slot {
    () => {{
        #[address_space(shared)]
        static mut SLOT: [u32; 1] = [0];
        SLOT.as_ptr().cast_mut()
    }};
}

macro_rules! two_statics {
    () => {
        (static_slot!(), static_slot!())
    };
}

fn slot_of<T>() -> Shared<T> {
    shared![T; 1]
}

#[expect(clippy::extra_unused_type_parameters)]
fn tagged_slot<Tag, const N: usize>() -> *mut u32 {
    shared_array![u32; 1]
}

/// One thread writes 1 and 2 to each pair of arrays, and reads back the two digits.
#[kernel]
pub unsafe fn pairs_of_arrays(found: *mut [u32; 6]) {
    let digits = |(a, b): (*mut u32, *mut u32)| unsafe {
        a.write_volatile(1);
        b.write_volatile(2);
        10 * a.read_volatile() + b.read_volatile()
    };
    let (a, b) = two_arrays!();
    unsafe {
        *found = [
            digits((a.as_mut_ptr(), b.as_mut_ptr())),
            digits(two_statics!()),
            digits((slot_of::<u32>().as_mut_ptr(), slot_of::<f32>().as_mut_ptr().cast())),
            digits((tagged_slot::<u8, 0>(), tagged_slot::<i8, 0>())),
            digits((tagged_slot::<u8, 1>(), tagged_slot::<u8, 2>())),
            digits((tagged_slot::<u8, 3>(), tagged_slot::<u8, 3>())),
        ];
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Aligned(pub [u32; 8]);

#[derive(Clone, Copy)]
#[repr(C, align(256))]
pub struct VeryAligned(pub u32);

#[repr(C, packed)]
struct Packed(u8, &'static u32);

static PACKED: [Packed; 2] = [Packed(1, &500), Packed(2, &700)];

/// Also asks the heap for more alignment than the driver's gives.
#[map]
pub fn awkward_layouts(small: u8, aligned: Aligned, wide: u128, very: VeryAligned, x: &mut u32) {
    let (entry, boxed) = (&PACKED[*x as usize % 2], black_box(Box::new(very)));
    let misalignment = (&raw const *boxed).addr() as u32 % 256;
    *x = u32::from(small + entry.0)
        + *{ entry.1 }
        + aligned.0[*x as usize]
        + (wide >> 100) as u32
        + boxed.0
        + misalignment;
}

#[derive(Clone, Copy)]
pub struct Borrowing(pub u32, pub Option<&'static [u32]>);

#[map]
pub fn through_a_reference(table: Borrowing, x: &mut u32) {
    *x = table.1.map_or(table.0, |table| table[0]);
}

#[map]
pub fn through_a_function(x: &mut u32, change: [fn(&u32) -> u32; 1]) {
    *x = change[0](x);
}

#[derive(Clone, Copy)]
pub struct Marked(pub u32, pub PhantomData<&'static str>);

#[map]
pub fn with_a_marker(value: Marked, x: &mut u32) {
    *x = value.0;
}

/// `twin` has one of this name too.
#[map]
pub fn double(x: &mut u8) {
    *x *= 2;
}

/// Holds more values at once than there are registers for in a block of 1,024.
#[kernel]
pub unsafe fn hungry(x: *mut u32) {
    unsafe {
        let first = x.add(128 * grid::thread_rank());
        let mut held = [[0; 64]; 2];
        gridstride_std::unroll!(2, |half| gridstride_std::unroll!(64, |i| held[half][i] =
            first.add(64 * half + i).read_volatile()));
        gridstride_std::unroll!(2, |half| gridstride_std::unroll!(64, |i| first
            .add(64 * half + i)
            .write_volatile(held[1 - half][63 - i])));
    }
}

#[kernel]
pub unsafe fn declares_a_kilobyte(x: *mut u32) {
    let tile = shared![u32; 256];
    unsafe {
        tile.write(*x as usize, 1);
        *x = tile.read(*x as usize);
    }
}
