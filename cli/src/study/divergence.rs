//! The same work, branching on thread parity and on warp parity.

use anyhow::Result;
use gridstride::kernels::PTX;
use gridstride::{Buffer, Device, Launch, reference};
use gridstride_kernels::lessons::divergence::branch_on_bit;
use serde_json::{Value, json};

use super::{Findings, Panel, slowdown};
use crate::measure::{check_samples, microseconds, random, sized};
use crate::output::rounded;

/// No index has this bit, so every thread takes the same arm.
pub(super) const NO_BRANCH: u32 = 63;

pub(super) fn measure(device: &Device, name: &str, bit: u32) -> Result<Value> {
    let (len, rounds) = sized((1 << 22, 8192), (1 << 10, 64));
    let (x, mut y) = (random::<f32>(device, 1, len)?, device.zeros(len)?);
    let kernel = device.load(PTX, branch_on_bit())?;
    // SAFETY: the two arrays have the same length.
    let queue = |y: &mut Buffer<f32>| unsafe { kernel.launch(Launch::covering(len, 256), (&x, y, bit, rounds)) };
    queue(&mut y)?;
    check_samples(name, device, &y, |i| {
        let (sign, constant) = if i >> bit & 1 == 0 { (1.0, -0.75) } else { (-1.0, 0.875) };
        (0..rounds).fold(reference::random::<f32>(1, i), |value, _| value.mul_add(sign * value, constant))
    })?;
    let time = microseconds(device, || queue(&mut y))?;
    Ok(
        json!({ "name": name, "microseconds": time, "gflop_per_second": 2.0 * len as f64 * f64::from(rounds) / time / 1e3 }),
    )
}

pub(super) fn study(device: &Device) -> Result<Findings> {
    let rows = vec![
        measure(device, "all take one arm", NO_BRANCH)?,
        measure(device, "by warp parity", 5)?,
        measure(device, "by thread parity", 0)?,
    ];
    let sentence = format!(
        "Branching on thread parity takes {} times as long as the same work branching on warp parity, which takes {} times as long as one arm for all.",
        rounded(slowdown(&rows[2], &rows[1])),
        rounded(slowdown(&rows[1], &rows[0])),
    );
    Ok(Findings {
        sentence,
        panels: vec![Panel::bars("The same arithmetic, branching three ways: microseconds", &rows, "microseconds")],
        rows,
    })
}
