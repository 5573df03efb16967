use gridstride_std::{grid, kernel};

/// It has padding, and is not `Pod`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Affine {
    pub negate: bool,
    pub scale: f64,
    pub shift: i16,
}

/// `y = ±(scale * x + shift) + one + other`, where `y` is as long as `x`.
#[kernel]
pub unsafe fn every_kind(by: Affine, x: &[f64], one: &f64, other: *const f64, y: *mut f64) {
    for i in grid::stride(x.len()) {
        let value = by.scale * x[i] + f64::from(by.shift);
        unsafe { y.add(i).write(if by.negate { -value } else { value } + *one + other.read()) };
    }
}

#[kernel]
pub unsafe fn twelve(
    a: u8,
    b: i8,
    c: u16,
    d: i16,
    e: u32,
    f: i32,
    g: u64,
    h: usize,
    i: f32,
    j: bool,
    k: [u32; 2],
    found: *mut [i64; 12],
) {
    let [k, l] = k;
    let all = [a as _, b as _, c as _, d as _, e as _, f as _, g as _, h as _, i as _, j as _, k as _, l as _];
    unsafe { *found.add(grid::thread_rank()) = all };
}

#[kernel]
pub fn nothing() {}

#[kernel(block = [8, 4])]
pub fn needs_8_by_4() {}

#[kernel(block = 64, min_blocks = 2)]
pub fn needs_64() {}

#[kernel(max_threads = 128)]
pub fn at_most_128() {}

#[kernel(max_threads = 256, min_blocks = 2)]
pub fn at_most_256() {}

#[cfg(feature = "optional")]
#[kernel]
pub unsafe fn behind_a_feature(found: *mut u32) {
    unsafe { *found.add(grid::thread_rank()) = 7 };
}
