//! Runs kernels that use glam, nalgebra, num-complex, half, two of rand's generators, and sha2.

mod kernels;

use gridstride::{Device, Ptx, Result};

static PTX: Ptx = gridstride::include_ptx!("kernels");

/// FIPS 180's digest of "abc".
const DIGEST: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn main() -> Result<()> {
    let device = Device::auto()?;

    let (a, mut product) = (device.upload(&[[1f32, 2.0, 3.0]])?, device.zeros(1)?);
    device.load(PTX, kernels::cross_products())?.run((&a, [4.0, 5.0, 6.0], &mut product))?;
    assert_eq!(device.download(&product)?, [[-3.0, 6.0, -3.0]]);

    let (matrix, mut solution) = (device.upload(&[[[1.0, 2.0], [3.0, 4.0]]])?, device.zeros(1)?);
    device.load(PTX, kernels::solve())?.run((&matrix, [7.0, 10.0], &mut solution))?;
    assert_eq!(device.download(&solution)?, [[1.0, 2.0]]);

    let mut z = device.upload(&[[1.0, 2.0]])?;
    device.load(PTX, kernels::cube())?.run((&mut z,))?;
    assert_eq!(device.download(&z)?, [[-11.0, -2.0]]);

    let mut x = device.upload(&[2049f32, 1e5])?;
    device.load(PTX, kernels::round_to_half())?.run((&mut x,))?;
    assert_eq!(device.download(&x)?, [2048.0, f32::INFINITY]);

    let mut draws = device.zeros(100)?;
    device.load(PTX, kernels::draw())?.run((&mut draws,))?;
    assert_eq!(device.download(&draws)?, (0..100).map(kernels::first_draws).collect::<Vec<_>>());

    let (message, mut digest) = (device.upload(&[*b"abc"])?, device.zeros::<[u8; 32]>(1)?);
    device.load(PTX, kernels::hash())?.run((&message, &mut digest))?;
    assert_eq!(device.download(&digest)?[0].map(|byte| format!("{byte:02x}")).concat(), DIGEST);

    println!("all six are right on {device}");
    Ok(())
}
