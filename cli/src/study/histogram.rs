//! Atomic adds in global and in shared memory, as more threads want each bin.

use anyhow::{Result, ensure};
use gridstride::kernels::PTX;
use gridstride::{Buffer, Device, Launch, reference};
use gridstride_kernels::lessons::histogram::{MOST_BINS, in_global_memory, in_shared_memory};
use serde_json::json;

use super::{Findings, Panel, slowdown};
use crate::measure::{gigabytes_per_second, microseconds, random, sized};
use crate::output::rounded;

pub(super) fn study(device: &Device) -> Result<Findings> {
    let len = sized(1 << 26, 1 << 11);
    let x = random::<f32>(device, 1, len)?;
    let (values, launch) = (device.download(&x)?, Launch::covering(len.min(device.info().multiprocessors * 2048), 256));
    let (global, shared) = (device.load(PTX, in_global_memory())?, device.load(PTX, in_shared_memory())?);
    let mut rows = Vec::new();
    for &bins in sized(&[MOST_BINS, 1024, 256, 64, 16, 4, 1][..], &[64, 1]) {
        let (expected, mut counts) = (reference::histogram(&values, 0.0..=1.0, bins), device.zeros(bins)?);
        for (name, kernel) in [("global atomics", Some(&global)), ("shared atomics", Some(&shared)), ("tuned", None)] {
            let queue = |counts: &mut Buffer<u64>| match kernel {
                Some(kernel) => device.clear(&mut *counts).and_then(|()| kernel.launch(launch, (&x, counts))),
                None => device.histogram(&x, 0.0..=1.0, counts),
            };
            queue(&mut counts)?;
            ensure!(device.download(&counts)? == expected, "{name} gave wrong counts for {bins} bins");
            let time = microseconds(device, || queue(&mut counts))?;
            let rate = gigabytes_per_second(4 * len, time);
            rows.push(json!({ "name": name, "bins": bins, "microseconds": time, "gb_per_second": rate }));
        }
    }
    let crowded = &rows[rows.len() - 3..];
    let sentence = format!(
        "With {} bins, global atomics take {} times as long as shared ones. With one bin they take {} times as long.",
        rows[0]["bins"],
        rounded(slowdown(&rows[0], &rows[1])),
        rounded(slowdown(&crowded[0], &crowded[1])),
    );
    let panels =
        vec![Panel::lines(format!("Counting {len} f32: microseconds"), "bins", &rows, ["bins", "microseconds"])];
    Ok(Findings { rows, sentence, panels })
}
