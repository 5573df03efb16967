use gridstride::{Device, Error, Launch, Ptx, kernels};
use gridstride_kernels::lessons::stride::square_stride;

use crate::support::*;

#[test]
fn limits_are_named() {
    let (x, mut y) = (upload_at(0, &[1f32; 4]), upload_at(0, &[1f32; 4]));
    let axpy = device().load(kernels::PTX, kernels::axpy::<f32>()).unwrap();
    let square = device().load(kernels::PTX, square_stride()).unwrap();
    let tiled = device().load(kernels::PTX, kernels::heat_tiled::<f32>()).unwrap();
    let cases: [(Launch, &[&str]); 7] = [
        (Launch::new(0, 32), &["grid's x is 0"]),
        (Launch::new(1, 1025), &["block's x", "1024"]),
        (Launch::new(1, [64, 32]), &["2048 threads", "1024"]),
        (Launch::new(1, [1, 1, 65]), &["block's z", "64"]),
        (Launch::new([1, 65_536], 1), &["grid's y", "65535"]),
        (Launch::new(1 << 31, 1), &["grid's x", "2147483647"]),
        (Launch::new(1, 1).with_shared_bytes(1 << 20), &["shared memory", "1048576"]),
    ];
    // SAFETY: the arrays have four elements each, and in any case nothing is launched.
    unsafe {
        for (launch, words) in cases {
            assert_refused(square.launch(launch, (&x, &mut y)), words);
        }
        assert_refused(axpy.launch(Launch::new(1, [2, 2]), (2f32, &x, &mut y)), &["axpy", "y axis"]);
        assert_refused(tiled.launch(Launch::new(1, 256), (&x, &mut y, 2, 2, 0.2f32)), &["[16, 16, 1]"]);
    }
    assert_eq!(device().download(&y).unwrap(), [1.0; 4]);
}

#[test]
fn the_wrong_ptx_is_refused() {
    // SAFETY: no kernel gets loaded from it.
    let ptx = unsafe { Ptx::new(".visible .entry square_stride(\n.param .u64 a,\n.param .align 4 .b8 b[12]\n)\n{}") };
    assert_refused(device().load(ptx, kernels::axpy::<f32>()), &["no kernel `axpy_plain`"]);
    assert_refused(device().load(ptx, square_stride()), &["[8, 8, 8]", "[8, 12]"]);
}

#[test]
fn resources_are_told_on_a_gpu() {
    let tree = device().load(kernels::PTX, kernels::sum_tree::<f32>()).unwrap();
    let resources = tree.resources(Launch::new(1, 256)).unwrap();
    assert_eq!(resources.map(|found| found.shared_bytes), device().is_gpu().then_some(8192));
    assert!(resources.is_none_or(|found| found.registers > 0 && found.occupancy > 0.0 && found.occupancy <= 1.0));
}

#[test]
fn comparing_reports_the_first_difference() {
    let compare = |tolerance: f64, first: [f32; 3], second: [f32; 3]| {
        let mut results = vec![second, first];
        device()
            .compare_with_cpu(tolerance, |device: &Device| device.download(&device.upload(&results.pop().unwrap())?))
    };
    assert!(compare(0.0, [1.0, f32::NAN, f32::INFINITY], [1.0, f32::NAN, f32::INFINITY]).is_ok());
    assert!(compare(0.1, [1.0, 2.0, 3.0], [1.0, 2.1, 3.0]).is_ok());
    assert!(matches!(compare(0.01, [1.0, 2.0, 3.0], [1.0, 2.5, 9.0]), Err(Error::Mismatch { index: 1, .. })));
    assert!(matches!(compare(1e9, [1.0, 2.0, 3.0], [1.0, 2.0, f32::NAN]), Err(Error::Mismatch { index: 2, .. })));
}
