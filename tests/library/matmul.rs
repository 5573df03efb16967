use gridstride::{Float, Launch, kernels, reference};
use proptest::prelude::*;

use crate::support::*;

for_floats!(all_three_kernels_match_the_reference, large_tiles_match_the_reference, known_products);

/// With `beta` at zero, C starts as NaN.
fn tuned<T: Float>([m, n, k]: [usize; 3], beta: f64, at: usize) -> [Vec<T>; 4] {
    let (alpha, a, b) = (T::from_f64(-1.3), values::<T>(1, m * k), values::<T>(2, k * n));
    let c = if beta == 0.0 { floats(&vec![f64::NAN; m * n]) } else { values::<T>(3, m * n) };
    let (on_a, on_b, mut on_c) = (upload_at(at, &a), upload_at(0, &b), upload_at(0, &c));
    device().matmul([m, n, k], alpha, on_a.slice(at..).unwrap(), &on_b, T::from_f64(beta), &mut on_c).unwrap();
    let mut expected = c.clone();
    reference::matmul([m, n, k], alpha, &a, &b, T::from_f64(beta), &mut expected).unwrap();
    assert_same_bits(&device().download(&on_c).unwrap(), &expected);
    [a, b, c, expected]
}

fn all_three_kernels_match_the_reference<T: Float>() {
    check(
        20,
        ([0..80usize, 0..80, 0..70], prop::sample::select(&[0.0, 0.7][..]), [1..4u32, 1..4]),
        |(shape, beta, grid)| {
            let [a, b, c, expected] = tuned::<T>(shape, beta, 0);
            for (kernel, block) in [(kernels::matmul(), [13, 5]), (kernels::matmul_tiled(), [16, 16])] {
                let (a, b, mut c) = (upload_at(0, &a), upload_at(0, &b), upload_at(0, &c));
                let args = (shape, T::from_f64(-1.3), &a, &b, T::from_f64(beta), &mut c);
                // SAFETY: the matrices have these sizes.
                unsafe { device().load(kernels::PTX, kernel).unwrap().launch(Launch::new(grid, block), args).unwrap() };
                assert_same_bits(&device().download(&c).unwrap(), &expected);
            }
        },
    );
}

/// Enough tiles that a GPU takes the large ones too.
fn large_tiles_match_the_reference<T: Float>() {
    let m = if device().is_gpu() { 4300 } else { 1100 };
    for (shape, beta, at) in
        [([m + 1, 500, 20], 0.0, 0), ([m, 500, 36], 0.7, 0), ([m, 499, 19], 0.7, 0), ([m, 512, 8], 0.0, 1)]
    {
        tuned::<T>(shape, beta, at);
    }
}

fn known_products<T: Float>() {
    let product = |shape, a: &[f64], b: &[f64], c: &[f64]| {
        let [a, b, mut c] = [a, b, c].map(|matrix| upload_at(0, &floats::<T>(matrix)));
        device().matmul(shape, T::from_f64(1.0), &a, &b, T::zeroed(), &mut c).and_then(|()| device().download(&c))
    };
    assert_eq!(product([1, 1, 1], &[2.0], &[3.0], &[f64::NAN]).unwrap(), floats::<T>(&[6.0]));
    assert_eq!(product([2, 3, 0], &[], &[], &[9.0; 6]).unwrap(), floats::<T>(&[0.0; 6]));
    assert_refused(product([2, 2, 2], &[0.0; 4], &[0.0; 3], &[0.0; 4]), &["`b`", "3", "2 × 2"]);
}

#[test]
fn two_million_rows() {
    tuned::<f32>([2_000_000, 3, 1], 0.0, 0);
}
