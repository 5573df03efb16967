//! The everyday features.

use core::ops::{Add, Mul};

use gridstride_std::prelude::*;
use gridstride_std::shared::Shared;
use gridstride_std::stencil::{Line, Star};
use gridstride_std::warp::{FULL_MASK, warp_vote_all, warp_vote_any, warp_vote_ballot};
use gridstride_std::{GpuFloat, Index, atomic, block, constant, grid, map, reduce, stencil};
use num_complex::Complex;

/// It has padding.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Affine {
    pub negate: bool,
    pub scale: f64,
    pub shift: i16,
}

fn affine<T: Add<Output = T> + Mul<Output = T>>(x: T, scale: T, shift: T) -> T {
    x * scale + shift
}

/// The real part of an affine map of `(x + i)²`.
#[map]
pub fn transform(by: Affine, x: &f32, y: &mut f64) {
    let z = Complex::new(f64::from(*x), 1.0);
    let real = affine(z * z, by.scale.into(), f64::from(by.shift).into()).re;
    *y = if by.negate { -real } else { real };
}

#[map]
pub fn number_cells(Index([plane, row, col]): Index<3>, tag: &u8, cell: &mut [u16; 3]) {
    *cell = [plane as u16, row as u16, col as u16 + u16::from(*tag)];
}

#[reduce(identity = 0, combine = u64::wrapping_add)]
pub fn trace(Index([row, col]): Index<2>, matrix: &[u32], side: usize) -> u64 {
    if row == col { matrix[row * side + col].into() } else { 0 }
}

/// Halves `x` in place, and tells the largest change.
#[reduce(identity = 0.0, combine = f32::max)]
pub fn relax(x: &mut f32) -> f32 {
    *x /= 2.0;
    x.abs()
}

/// A cellular automaton, whose cells are bytes.
#[stencil]
pub fn automaton(cell: Line<u8>, rule: u8) -> u8 {
    rule >> ((cell.west << 2 | cell.center << 1 | cell.east) & 7) & 1
}

/// Moves every value one plane back.
#[stencil]
pub fn drift(cell: Star<u32>) -> u32 {
    cell.front
}

/// Reverses `len` elements through dynamic shared memory, in one block.
#[kernel(max_threads = 128, min_blocks = 2)]
pub unsafe fn reverse(data: *mut u32, len: usize) {
    let all = Shared::<u32>::dynamic();
    unsafe {
        block::stride(len).for_each(|i| all.write(i, *data.add(i)));
        thread::sync_threads();
        block::stride(len).for_each(|i| *data.add(i) = all.read(len - 1 - i));
    }
}

constant! {
    pub static TABLE: [f64; 5];
}

#[map]
pub fn look_up(Index([i]): Index<1>, y: &mut f64) {
    *y = TABLE.get(i % 5);
}

#[kernel(block = 64)]
pub unsafe fn votes(found: *mut [u32; 5]) {
    let me = thread::thread_idx_x();
    unsafe {
        *found.add(me as usize) = [
            warp_vote_ballot(FULL_MASK, me.is_multiple_of(3)),
            warp_vote_any(FULL_MASK, me == 40).into(),
            warp_vote_all(FULL_MASK, me != 40).into(),
            thread::sync_threads_and(me),
            thread::sync_threads_or(me),
        ];
    }
}

/// `integers` has seven elements, and each of the others one.
#[kernel]
pub unsafe fn atomics(integers: *mut i32, wide: *mut u64, single: *mut f32, double: *mut f64) {
    let me = grid::thread_rank() as i32;
    unsafe {
        atomic::sub(integers, me);
        atomic::min(integers.add(1), 5 - me);
        atomic::max(integers.add(2), me);
        atomic::or(integers.add(3), 1 << (me % 7));
        atomic::xor(integers.add(4), me + 1);
        let mut seen = atomic::load(integers.add(5));
        while let now = atomic::compare_exchange(integers.add(5), seen, seen + 2)
            && now != seen
        {
            seen = now;
        }
        atomic::exchange(integers.add(6), 9);
        atomic::add(wide, 1 << 33);
        atomic::add(single, 0.5);
        atomic::add(double, 0.25);
    }
}

pub const FUNCTIONS: usize = 12;

fn functions<T: GpuFloat>(x: T) -> [T; FUNCTIONS] {
    [
        x.sin(),
        x.cos(),
        x.tan(),
        x.exp(),
        x.ln(),
        x.sqrt(),
        x.cbrt(),
        x.tanh(),
        x.floor(),
        x.powf(x),
        x.atan2(x.ln()),
        x.powi(-3),
    ]
}

#[map]
pub fn maths(x: &f64, double: &mut [f64; FUNCTIONS], single: &mut [f32; FUNCTIONS]) {
    (*double, *single) = (functions(*x), functions(*x as f32));
}

/// Uses the heap, formatting and output.
#[map]
pub fn digits(x: &u32, count: &mut u32) {
    let text = format!("{x}");
    *count = text.len() as u32;
    if *x == 42 {
        gridstride_std::println!("a kernel prints {x}");
    }
}

macro_rules! with_fragments {
    ($sum:expr, $negative:expr, $low:literal, $slice:ty) => {
        #[map]
        pub fn from_fragments(x: $slice, found: &mut [i32; 4]) {
            *found = [$sum * 10, $negative.abs(), helper_from_fragments(x[0]), matches!(x[0], $low..=0).into()];
        }

        #[gridstride_std::traced]
        fn helper_from_fragments(x: i32) -> i32 {
            x - $sum
        }
    };
}

with_fragments!(1 + 5, -3i32, -9, &[i32]);
