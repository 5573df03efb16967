//! Checks the kernels that need the feature `rust-cuda`.

use gridstride::{Device, Launch, Ptx, Result};
use rust_cuda_kernels as kernels;

const ARGUMENTS: [f64; 3] = [0.001, 0.3, 0.9];
/// From mpmath.
const VALUES: [[f64; 10]; 3] = [
    [
        2.3267537655135246,
        -3.0902323061678136,
        0.8964569799691267,
        0.48803352658588733,
        999.4237724845955,
        1.2499998958333365e-07,
        -4.471416611375923,
        0.9999950652018582,
        0.0008862271574665521,
        1.0023052380778996,
    ],
    [
        0.7328690779592169,
        -0.5244005127080408,
        0.01879588886141675,
        1.1285884059538405e-19,
        2.991568987687591,
        0.011165861949063964,
        -0.8072735778045195,
        0.5877852522924731,
        0.2724627147267543,
        1.9952623149688795,
    ],
    [
        0.08885599049425767,
        1.2815515655446006,
        0.0062683862608624305,
        7.389481006885018e-161,
        1.0686287021193193,
        0.09458630427480116,
        0.005628306635205559,
        -0.9510565162951536,
        1.1630871536766743,
        7.943282347242816,
    ],
];

/// # Safety
/// The PTX must be that of the kernels.
pub unsafe fn check(device: &Device, ptx: Ptx) -> Result<()> {
    let (x, mut y) = (device.upload(&ARGUMENTS)?, device.zeros::<[f64; 10]>(3)?);
    let (mut words, mut float) = (device.zeros::<[u32; 12]>(1)?, device.zeros::<f32>(1)?);
    // SAFETY: these are the launches and the arrays that they need.
    unsafe {
        device.load(ptx, kernels::special_functions())?.launch(Launch::new(1, 3), (&x, &mut y))?;
        device
            .load(ptx, kernels::meet())?
            .launch(Launch::new(1, 40).with_shared_bytes(12), (&mut words, &mut float))?;
    }
    for (found, expected) in device.download(&y)?.as_flattened().iter().zip(VALUES.as_flattened()) {
        assert!((found / expected - 1.0).abs() < 1e-14, "{found} should be {expected}");
    }
    assert_eq!(device.download(&words)?, [[780, 39, 40, 7, 1, 496, 284, 31, 39, 5, 12, 0x7744_1166]]);
    assert_eq!(device.download(&float)?, [-20.0]);
    Ok(())
}
