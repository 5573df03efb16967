use custom_kernels::every_format;
use custom_kernels::printing::*;
use gridstride::{Result, reference};
use gridstride_std::__private::compact_args;

use crate::{PTX, PTX_TEXT, device};

#[test]
fn floats_print_as_they_do_on_the_host() -> Result<()> {
    let special = [0.0, -0.0, 0.5, 1.5, 2.5, 0.25, 9.9999, 0.1, 1e-4, 9e-5, 1e15, 1e16, 1e21, 1e23, 5e-324, 1e-45];
    let limits = [f64::MAX, f64::MIN_POSITIVE, f32::MAX.into(), f32::MIN_POSITIVE.into(), -f64::INFINITY, -f64::NAN];
    let random = |seed, i| reference::random::<f64>(seed, i) - 0.5;
    let spread = (0..600).map(|i| random(1, i) * (random(2, i) * if i % 30 == 0 { 2000.0 } else { 120.0 }).exp2());
    let x: Vec<f64> =
        special.into_iter().chain(limits).chain((-149..128).map(|e| 2f64.powi(e))).chain(spread).collect();
    let singles: Vec<f32> = x.iter().map(|&x| x as f32).collect();

    let device = device()?;
    let mut found = device.zeros(x.len())?;
    device.load(PTX, hash_of_text())?.run((&device.upload(&x)?, &device.upload(&singles)?, &mut found))?;
    for ((x, single), found) in x.into_iter().zip(singles).zip(device.download(&found)?) {
        let expected = every_format!(format!(), x, single);
        assert_eq!(found, hash(&expected), "{expected}\n{}", every_format!(compact_args!(gridstride_std,), x, single));
    }
    device.load(PTX, print_a_float())?.run((&device.upload(&[0.1])?,))
}

#[test]
fn every_form_of_argument_is_kept() {
    let (x, width, text, r#type) = (1.5f32, 6, "text", 7);
    macro_rules! assert_same {
        ($($all:tt)*) => { assert_eq!(compact_args!(gridstride_std, $($all)*).to_string(), format!($($all)*)) };
    }
    assert_same!("{{x}} {x:+} {{{x}}} {text:>6.2} {width:#x} {:p} {:?}", text, [x, 2.0],);
    assert_same!("{x} {y} {0} {}", &x, x = 2, y = text.len());
    assert_same!("{x:width$} {:.*}", 2, x);
    assert_same!(concat!("{} ", "{}"), x, r#type);
    assert_same!("{type} {x } {text\t}");
    assert_same!("{x}", r#x = 2);
    macro_rules! with_fragment {
        ($e:expr) => {
            assert_same!("{} {}", $e * 2.0, $e.abs());
            assert_same!("{:1$}", $e * 2.0, width);
        };
    }
    with_fragment!(x - 5.0);
    with_fragment!(-x);
}

#[test]
#[cfg_attr(not(has_ptx), ignore = "it reads the PTX")]
fn printing_a_float_needs_none_of_cores_float_code() {
    let (before, after) = PTX_TEXT.split_once(".visible .entry print_a_float(").unwrap();
    assert!(after.contains("Compact") && before.contains("vprintf"));
    let kernel = after.split("\n}\n").next().unwrap();
    assert!(!kernel.contains("3fmt5float"), "{kernel}");
}
