//! Maps that read whole arrays, and a reduction with many arrays of its own.

use gridstride_std::{Index, map, reduce};

/// Adds the element's number by its index, and the one that `numbers` has there.
#[map(N = [1, 2, 3])]
pub fn add_numbers<const N: usize>(Index(index): Index<N>, shape: [usize; N], numbers: &[u32], y: &mut u32) {
    let number = index.iter().zip(shape).fold(0, |number, (place, size)| number * size + place);
    *y += number as u32 + numbers[number];
}

#[map]
pub fn look_up_twice(first: &[u32], second: &[u32], y: &mut u32) {
    *y = second[first[*y as usize] as usize];
}

#[reduce(identity = 0.0, combine = |a, b| a + b)]
pub fn four_arrays(p: &f64, q: &f64, x: &mut f64, y: &mut f64) -> f64 {
    (*x, *y) = (*x + p, *y - q);
    *y
}
