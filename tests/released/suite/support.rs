use gridstride::{Device, Error, Float, Pod, Ptx, Result};

pub static PTX: Ptx = gridstride::include_ptx!("released_kernels");

/// Sound kernels must also pass the checking mode.
pub fn devices() -> Result<[Device; 2]> {
    Ok([Device::auto()?, Device::cpu_checked()])
}

/// Numbers of both signs and of sizes up to 2⁷, so that the order of additions shows in the last bits.
pub fn mixed<T: Float>(seed: u64, len: usize) -> Vec<T> {
    let mut state = seed;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state as i64 >> 11) as f64 / (1u64 << (45 + (state >> 32) % 16)) as f64
    };
    (0..len).map(|_| T::from_f64(next())).collect()
}

/// Compares the FNV-1a hash of the bytes of `values` with the one that golden.txt has for `name`.
#[track_caller]
pub fn assert_golden<T: Pod>(name: &str, values: &[T]) {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = bytemuck::cast_slice::<T, u8>(values).iter().fold(0xcbf2_9ce4_8422_2325, step);
    let line = format!("{hash:016x} {name}");
    assert!(include_str!("golden.txt").lines().any(|golden| golden == line), "the bits have changed: {line}");
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found:e} is not near {expected:e}");
}

#[track_caller]
pub fn assert_invalid<T>(outcome: Result<T>) {
    let error = outcome.err();
    assert!(matches!(error, Some(Error::InvalidInput(_))), "{error:?} is not a refusal of the input");
}
