//! Checks the safe patterns against plain kernels that do the same, and times both.

use gridstride::{Device, Launch, Result};
use patterns_kernels::pairs;

use crate::{PTX, report, time};

pub fn wave(device: &Device) -> Result<()> {
    let side = if device.is_gpu() { 8192 } else { 64 };
    let field = || device.zeros::<f32>(side * side);
    let (mut now, mut speed, mut y, mut z) = (field()?, field()?, field()?, field()?);
    device.fill_random(1, &mut now)?;
    device.fill_random(2, &mut speed)?;
    let (map, plain) = (device.load(PTX, pairs::wave())?, device.load(PTX, pairs::plain_wave())?);
    let own = time(device, 5, || map.run_over([side; 2], (&now, side, &speed, &mut y)))?;
    let launch = Launch::new([side as u32 / 32, side as u32 / 8], [32, 8]);
    // SAFETY: the fields have one size.
    let other = time(device, 5, || unsafe { plain.launch(launch, (&now, side, &speed, &mut z)) })?;
    assert_eq!(device.stats(&y)?, device.stats(&z)?);
    report("`#[map]` wave of radius 4", own, "a plain kernel", other);
    Ok(())
}

/// The matrix has the pattern of a 7-point stencil.
pub fn sparse(device: &Device) -> Result<()> {
    let side: usize = if device.is_gpu() { 256 } else { 8 };
    let (len, mut starts, mut columns) = (side.pow(3), vec![0], vec![]);
    for row in 0..len {
        let neighbours = [1, side, side * side].into_iter().flat_map(|gap| [row.wrapping_sub(gap), row + gap]);
        columns.extend(neighbours.chain([row]).filter(|&column| column < len).map(|column| column as u32));
        starts.push(columns.len() as u32);
    }
    let (starts, columns) = (device.upload(&starts)?, device.upload(&columns)?);
    let (mut values, mut x) = (device.zeros(columns.len())?, device.zeros(len)?);
    device.fill_random(1, &mut values)?;
    device.fill_random(2, &mut x)?;
    let (mut y, mut z) = (device.zeros(len)?, device.zeros(len)?);
    let (map, plain) = (device.load(PTX, pairs::sparse())?, device.load(PTX, pairs::plain_sparse())?);
    let own = time(device, 5, || map.run((&starts, &columns, &values, &x, &mut y)))?;
    let launch = Launch::covering(len, 256);
    // SAFETY: the matrix is square.
    let other = time(device, 5, || unsafe { plain.launch(launch, (&starts, &columns, &values, &x, &mut z)) })?;
    assert_eq!(device.stats(&y)?, device.stats(&z)?);
    report("`#[map]` sparse product", own, "a plain kernel", other);
    Ok(())
}

pub fn advance(device: &Device) -> Result<()> {
    let len = if device.is_gpu() { 1 << 26 } else { 5000 };
    let vector = || device.zeros::<f64>(len);
    let (mut p, mut q, mut total) = (vector()?, vector()?, device.zeros(1)?);
    device.fill_random(1, &mut p)?;
    device.fill_random(2, &mut q)?;
    let (mut x, mut residual, mut other_x, mut other_residual) = (vector()?, vector()?, vector()?, vector()?);
    let (reduce, plain) = (device.load(PTX, pairs::advance())?, device.load(PTX, pairs::plain_advance())?);
    let own = time(device, 5, || reduce.run_into((0.1, &p, &q, &mut x, &mut residual), &mut total))?;
    let launch = Launch::covering(len / 8, 256);
    // SAFETY: the vectors have one length, and there is a total.
    let call = || unsafe { plain.launch(launch, (0.1, &p, &q, &mut other_x, &mut other_residual, &mut total)) };
    let other = time(device, 5, call)?;
    assert_eq!(
        [device.stats(&x)?, device.stats(&residual)?],
        [device.stats(&other_x)?, device.stats(&other_residual)?]
    );
    report("`#[reduce]` that updates two of four arrays", own, "a plain kernel", other);
    Ok(())
}
