//! The builder's options that give up the CPU's bits, which only a GPU heeds.

#[path = "../../gpu/harness.rs"]
mod harness;

use gridstride::{Device, Float, Ptx, Result, reference};
use gridstride_std::float::Real;
use shortcuts::{arithmetic, functions_of};

static CONTRACTED: Ptx = gridstride::include_ptx!("shortcuts");
// SAFETY: build.rs compiled it from the same crate.
static FAST: Ptx = unsafe { Ptx::new(include_str!(concat!(env!("OUT_DIR"), "/fast_math.ptx"))) };

fn main() {
    harness::run(harness::named![
        each_option_changes_its_own_operations,
        contraction_leaves_the_functions_bits,
        fast_functions_keep_to_their_errors,
        fast_functions_in_f64_lose_almost_nothing,
    ]);
}

fn each_option_changes_its_own_operations(device: &Device) -> Result<()> {
    let (x, y) = ([1.0 + 2f32.powi(-12), 1e-40, 16_777_215.0], [1.0, 1e-40, 3.0]);
    let run = |ptx: Ptx| {
        let mut found = device.zeros(3)?;
        device.load(ptx, arithmetic())?.run((&device.upload(&x)?, &device.upload(&y)?, &mut found))?;
        device.download(&found)
    };
    let expected = |i: usize| [x[i].mul_add(x[i], -y[i]), x[i] / y[i], x[i].sqrt(), x[i] % y[i], x[i] + y[i]];
    assert_ne!(expected(0)[0], x[0] * x[0] - y[0]);
    assert_eq!(run(CONTRACTED)?, [0, 1, 2].map(expected));
    let fast = run(FAST)?;
    for i in [0, 2] {
        assert!(std::iter::zip(fast[i], expected(i)).all(|(a, b)| a.to_bits().abs_diff(b.to_bits()) <= 2), "{fast:?}");
    }
    assert_eq!(fast[1][4], 0.0);
    Ok(())
}

const SCALE: f64 = 1.1;

/// Pairs of arguments with all the functions' results: special ones, and then ones of many sizes.
fn results<T: Float + Real>(device: &Device, ptx: Ptx) -> Result<Vec<(f64, f64, [f64; 35])>> {
    let special = [0.0, -0.0, 1.0 / SCALE, -1.0 / SCALE, 2.0, -3.0, 1e30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let sizes = [1e-20, 1e-4, 0.3, 1.0, 3.0, 10.0, 80.0, 1e6];
    let random = |seed, i: usize, size: f64| (2.0 * reference::random::<f64>(seed, i) - 1.0) * size;
    let ordinary = (0..200_000).map(|i| (random(1, i, sizes[i % 8]), random(2, i, sizes[2 + i / 8 % 4])));
    let pairs = special.into_iter().flat_map(|x| special.map(|y| (x, y))).chain(ordinary);
    let (xs, ys): (Vec<T>, Vec<T>) = pairs.map(|(x, y)| (T::of(x), T::of(y))).unzip();
    let mut found = device.zeros(xs.len())?;
    device.load(ptx, functions_of::<T>())?.run((
        T::of(SCALE),
        &device.upload(&xs)?,
        &device.upload(&ys)?,
        &mut found,
    ))?;
    let rows = device.download(&found)?.into_iter().zip(xs).zip(ys);
    Ok(rows.map(|((found, x), y)| ((T::of(SCALE) * x).into(), y.into(), found.map(Into::into))).collect())
}

/// Fails with the worst case of each function whose distance from `expected` is over its `allowed`.
fn assert_within(rows: &[(f64, f64, [f64; 35])], expected_and_allowed: impl Fn(usize, usize) -> Option<(f64, f64)>) {
    let worst_of = |function: usize| {
        let shares = rows.iter().enumerate().filter_map(|(row, (x, y, found))| {
            let (found, (expected, allowed)) = (found[function], expected_and_allowed(row, function)?);
            let share = (found - expected).abs() / allowed;
            let is_same = found == expected || found.is_nan() && expected.is_nan();
            (!is_same).then(|| (if share.is_nan() { f64::INFINITY } else { share }, [*x, *y, found, expected]))
        });
        let (share, case) = shares.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|worst| worst.0 > 1.0)?;
        Some(format!("function {function} is {share:.2} times too far: [x, y, found, expected] is {case:?}\n"))
    };
    let failures: String = (0..35).filter_map(worst_of).collect();
    assert!(failures.is_empty(), "{failures}");
}

fn contraction_leaves_the_functions_bits(device: &Device) -> Result<()> {
    let cpu = &Device::cpu();
    for results in [results::<f32>, results::<f64>] {
        let expected = results(cpu, CONTRACTED)?;
        assert_within(&results(device, CONTRACTED)?, |row, function| Some((expected[row].2[function], 0.0)));
    }
    Ok(())
}

fn fast_functions_in_f64_lose_almost_nothing(device: &Device) -> Result<()> {
    let expected = results::<f64>(&Device::cpu(), FAST)?;
    assert_within(&results::<f64>(device, FAST)?, |row, function| {
        let (x, _, expected) = expected[row];
        // Below zero, `lgamma` is a difference.
        let size = if function == 29 && x < 0.0 { libm::lgamma(-x).abs().max(1.0) } else { 0.0 };
        Some((expected[function], 4.0 * f64::EPSILON * expected[function].abs().max(size).max(f64::MIN_POSITIVE)))
    });
    Ok(())
}

/// The bounds of docs/maths.md, in the order of `all_functions`.
fn fast_functions_keep_to_their_errors(device: &Device) -> Result<()> {
    let rows = results::<f32>(device, FAST)?;
    assert_within(&rows, |row, function| {
        let (x, y, _) = rows[row];
        let relative = |exact: f64| (exact, exact.abs());
        let growing = |exact: f64| (exact, exact.abs() * (1.0 + exact.abs().ln().abs() / 4.0));
        let absolute = |exact: f64| (exact, exact.abs().max(1.0));
        let periodic = |exact: f64| (exact, x.abs().max(1.0));
        let turn = std::f64::consts::PI * (x % 2.0);
        let (exact, scale) = match function {
            0 => growing(x.exp()),
            1 => relative(x.exp2()),
            2 => growing(x.exp_m1()),
            3 => absolute(x.ln()),
            4 => relative(x.ln_1p()),
            5 => absolute(x.log2()),
            6 => absolute(x.log10()),
            8 => (x.powf(y), growing(x.powf(y)).1 + (x.powf(y) * y).abs() / 4.0),
            9 => relative(1.0 / x.sqrt()),
            10 => growing(x.cbrt()),
            11 => relative(x.hypot(y)),
            12 => periodic(x.sin()),
            13 => periodic(x.cos()),
            14 if x.abs() < 100.0 && x.tan().abs() < 1e3 => (x.tan(), x.abs().max(1.0) / x.cos().powi(2)),
            15 => absolute(turn.sin()),
            16 => absolute(turn.cos()),
            17 => relative(x.asin()),
            18 => relative(x.acos()),
            19 => relative(x.atan()),
            20 => relative(x.atan2(y)),
            21 => growing(x.sinh()),
            22 => growing(x.cosh()),
            23 => relative(x.tanh()),
            24 => relative(x.asinh()),
            25 => absolute(x.acosh()),
            26 => relative(x.atanh()),
            27 => relative(libm::erf(x)),
            28 => relative(libm::erfc(x)),
            29 if x > 0.0 => absolute(libm::lgamma(x)),
            30..=33 => ([x.floor(), x.ceil(), x.round(), x.trunc()][function - 30], 0.0),
            _ => return None,
        };
        Some((f64::from(exact as f32), 1e-6 * scale + f64::from(f32::MIN_POSITIVE)))
    });
    Ok(())
}
