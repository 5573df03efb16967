//! A filter's weights in constant and in global memory.

use anyhow::Result;
use gridstride::kernels::PTX;
use gridstride::{Buffer, Device, Launch, reference};
use gridstride_kernels::lessons::constant::{TAPS, WEIGHTS, filter_constant, filter_global};
use serde_json::json;

use super::{Findings, Panel, slowdown};
use crate::measure::{check_samples, microseconds, random, sized};
use crate::output::rounded;

pub(super) fn study(device: &Device) -> Result<Findings> {
    let len = sized(1 << 24, 1 << 10);
    let weights: [f32; TAPS] = std::array::from_fn(|tap| reference::random(2, tap));
    let (x, mut y, in_global) =
        (random::<f32>(device, 1, len + TAPS - 1)?, device.zeros(len)?, device.upload(&[weights])?);
    device.set_constant(PTX, &WEIGHTS, &weights)?;
    let (constant, global, launch) =
        (device.load(PTX, filter_constant())?, device.load(PTX, filter_global())?, Launch::covering(len, 256));
    let mut rows = Vec::new();
    for (name, is_constant, skewed) in [
        ("constant, read uniformly", true, false),
        ("global, read uniformly", false, false),
        ("constant, each lane its own", true, true),
        ("global, each lane its own", false, true),
    ] {
        // SAFETY: `y` has an element for each window of `x`, and the weights are there.
        let queue = |y: &mut Buffer<f32>| unsafe {
            if is_constant {
                constant.launch(launch, (&x, y, skewed))
            } else {
                global.launch(launch, (&x, y, skewed, &in_global))
            }
        };
        device.fill(-1.0, &mut y).and_then(|()| queue(&mut y))?;
        check_samples(name, device, &y, |i| {
            let weight = |tap: usize| weights[(tap + if skewed { i } else { 0 }) % TAPS];
            (0..TAPS).fold(0.0, |sum, tap| weight(tap).mul_add(reference::random(1, i + tap), sum))
        })?;
        rows.push(json!({ "name": name, "microseconds": microseconds(device, || queue(&mut y))? }));
    }
    let sentence = format!(
        "Weights in constant memory take {} times as long as in global memory when a warp reads one at a time, and {} times as long when each lane reads another.",
        rounded(slowdown(&rows[0], &rows[1])),
        rounded(slowdown(&rows[2], &rows[3])),
    );
    Ok(Findings {
        sentence,
        panels: vec![Panel::bars(format!("A filter of {TAPS} weights: microseconds"), &rows, "microseconds")],
        rows,
    })
}
