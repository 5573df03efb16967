use gridstride::MatrixLayout::{self, ColumnMajor, RowMajor};
use gridstride::{Device, Float, Launch, Result, kernels, reference};
use proptest::prelude::*;

use crate::support::*;

for_floats!(
    all_three_kernels_match_the_reference,
    any_layout_gives_the_same_bits,
    large_tiles_match_the_reference,
    unusual_numbers_keep_their_bits,
    known_products,
);

/// With `beta` at zero, C starts as NaN.
fn tuned<T: Float>([m, n, k]: [usize; 3], beta: f64) -> [Vec<T>; 4] {
    let (alpha, a, b) = (T::from_f64(-1.3), values::<T>(1, m * k), values::<T>(2, k * n));
    let c = if beta == 0.0 { floats(&vec![f64::NAN; m * n]) } else { values::<T>(3, m * n) };
    let (on_a, on_b, mut on_c) = (upload_at(0, &a), upload_at(0, &b), upload_at(0, &c));
    device().matmul([m, n, k], alpha, &on_a, &on_b, T::from_f64(beta), &mut on_c).unwrap();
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
            let [a, b, c, expected] = tuned::<T>(shape, beta);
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

/// Whether a matrix is column-major, the gap after each of its rows or columns, and where in its buffer it starts.
type Storage = (bool, usize, usize);

/// A buffer's elements, with NaN wherever the matrix is not.
fn stored<T: Float>(
    matrix: &[T],
    [rows, cols]: [usize; 2],
    (by_columns, gap, start): Storage,
) -> (Vec<T>, MatrixLayout) {
    let (lines, pitch) = if by_columns { (cols, rows + gap) } else { (rows, cols + gap) };
    let mut all = vec![T::from_f64(f64::NAN); start + (lines * pitch).saturating_sub(gap)];
    for (nth, &value) in matrix.iter().enumerate() {
        let (row, col) = (nth / cols, nth % cols);
        all[start + if by_columns { col * pitch + row } else { row * pitch + col }] = value;
    }
    (all, if by_columns { ColumnMajor(pitch) } else { RowMajor(pitch) })
}

fn assert_multiplies<T: Float>(
    on: &Device,
    [m, n, k]: [usize; 3],
    [a, b]: [&[T]; 2],
    beta: f64,
    ways: [Storage; 3],
) -> Result<()> {
    let (alpha, beta, old) = (T::from_f64(1.3), T::from_f64(beta), values::<T>(3, m * n));
    let mut expected = old.clone();
    reference::matmul([m, n, k], alpha, a, b, beta, &mut expected)?;
    let [(a, of_a), (b, of_b), (c, of_c)] =
        [stored(a, [m, k], ways[0]), stored(b, [k, n], ways[1]), stored(&old, [m, n], ways[2])];
    let (a, b, mut c) = (on.upload(&a)?, on.upload(&b)?, on.upload(&c)?);
    let (a, b) = ((a.slice(ways[0].2..)?, of_a), (b.slice(ways[1].2..)?, of_b));
    on.matmul_with([m, n, k], alpha, a, b, beta, (c.slice_mut(ways[2].2..)?, of_c))?;
    assert_same_bits_or_nan(&on.download(&c)?, &stored(&expected, [m, n], ways[2]).0);
    Ok(())
}

fn any_layout_gives_the_same_bits<T: Float>() {
    let len = |most: usize| prop_oneof![0..3usize, 0..most, (16..most / 4).prop_map(|packets| 4 * packets)];
    let storage = || (any::<bool>(), prop::sample::select(&[0, 0, 1, 4][..]), prop::sample::select(&[0, 0, 1, 4][..]));
    let cases =
        ([len(150), len(150), len(70)], [storage(), storage(), storage()], prop::sample::select(&[0.0, 0.7][..]));
    check_both(10, cases, |on, ([m, n, k], ways, beta)| {
        assert_multiplies(on, [m, n, k], [&values::<T>(1, m * k), &values(2, k * n)], beta, ways)
    });
}

/// Enough tiles that the large ones are taken. Under a forced launch, so are those for older GPUs.
fn large_shape() -> ([usize; 2], [Device; 2]) {
    let shape = if device().is_gpu() { [4200, 1000] } else { [244, 252] };
    (shape, [device().clone(), device().with_launch(Launch::new(3, 256))])
}

fn large_tiles_match_the_reference<T: Float>() {
    let (([m, n], devices), rows, cols) = (large_shape(), (false, 0, 0), (true, 4, 0));
    for (on, ([m, n, k], beta, ways)) in devices.iter().flat_map(|on| {
        [
            ([m + 1, n, 20], 0.0, [rows; 3]),
            ([m, n, 52], 0.7, [cols, cols, rows]),
            ([m, n - 1, 19], 0.7, [rows; 3]),
            ([n, m, 8], 0.0, [(true, 0, 1), rows, cols]),
        ]
        .map(|case| (on, case))
    }) {
        assert_multiplies(on, [m, n, k], [&values::<T>(1, m * k), &values(2, k * n)], beta, ways).unwrap();
    }
}

/// Rows whose sums are infinite, NaN, subnormal and zero of either sign, with a k that fills no step.
fn unusual_numbers_keep_their_bits<T: Float>() {
    let (([m, n], devices), k) = (large_shape(), 21);
    let (least, most) = if size_of::<T>() == 4 { (1e-45, 3e38) } else { (5e-324, 1.7e308) };
    let element = |row: usize, along: usize, usual: f64| match (row % 9, along == row % k) {
        (0, true) => f64::INFINITY,
        (1, true) => f64::NAN,
        (2, _) => -least,
        (3, _) => -0.0,
        (4, _) => usual * 1000.0 * least,
        (5, _) => usual * most,
        (6, _) => usual.signum() * f64::INFINITY,
        _ => usual,
    };
    let a: Vec<_> = values::<f64>(1, m * k).into_iter().enumerate().map(|(i, x)| element(i / k, i % k, x)).collect();
    // In the odd columns, the least number's products underflow to -0.
    let b = values::<f64>(2, k * n)
        .into_iter()
        .enumerate()
        .map(|(i, x)| if i % 2 == 1 { x.abs() / 4.0 } else { (2.0 * x).trunc() });
    let (a, b) = (floats::<T>(&a), floats::<T>(&b.collect::<Vec<_>>()));
    for on in devices {
        assert_multiplies(&on, [m, n, k], [&a, &b], 0.0, [(false, 0, 0); 3]).unwrap();
    }
}

#[test]
fn a_layout_that_does_not_fit_is_refused() -> Result<()> {
    let (x, mut c) = (device().zeros::<f32>(12)?, device().upload(&[7.0; 6])?);
    let mut product =
        |a, c_layout| device().matmul_with([2, 3, 4], 1.0, (&x, a), (&x, RowMajor(3)), 0.0, (&mut c, c_layout));
    assert_refused(product(RowMajor(3), RowMajor(3)), &["`a` is 2 × 4", "rows cannot start 3"]);
    assert_refused(product(ColumnMajor(4), RowMajor(3)), &["`a` has 12", "needs 14"]);
    assert_refused(product(RowMajor(4), ColumnMajor(usize::MAX)), &["`c` has 6"]);
    assert_eq!(device().download(&c)?, [7.0; 6]);
    Ok(())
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
    tuned::<f32>([2_000_000, 3, 1], 0.0);
}
