//! The same bytes, read in different orders.

use anyhow::Result;
use gridstride::kernels::PTX;
use gridstride::{Buffer, Device, Launch, reference};
use gridstride_kernels::lessons::coalescing::{copy_matrix, gather};
use serde_json::json;

use super::{Findings, Panel, slowdown};
use crate::measure::{check_samples, gigabytes_per_second, microseconds, random, sized};
use crate::output::rounded;

/// Odd, so that multiplying by it permutes the indices.
const SCATTER: usize = 0x9e37_79b1;
/// A shift that leaves nothing of an index.
const NO_LAPS: u32 = 63;

pub(super) fn study(device: &Device) -> Result<Findings> {
    let side: usize = sized(16_384, 128);
    let len = side * side;
    let (x, mut y) = (random::<f32>(device, 1, len)?, device.zeros(len)?);
    let mut rows = Vec::new();
    let mut measure = |name: &str,
                       source: &dyn Fn(usize) -> usize,
                       queue: &dyn Fn(&mut Buffer<f32>) -> gridstride::Result<()>|
     -> Result<()> {
        device.fill(-1.0, &mut y).and_then(|()| queue(&mut y))?;
        check_samples(name, device, &y, |i| reference::random::<f32>(1, source(i)))?;
        let time = microseconds(device, || queue(&mut y))?;
        rows.push(json!({ "name": name, "microseconds": time, "gb_per_second": gigabytes_per_second(8 * len, time) }));
        Ok(())
    };
    let (gather, copy_matrix) = (device.load(PTX, gather())?, device.load(PTX, copy_matrix())?);
    // A thread that looped would come back to its own sectors, and find them in the cache.
    let launch = Launch::covering(len, 256);
    for stride in [1, 2, 4, 8, 16, 32] {
        let (name, lap) =
            (if stride == 1 { "contiguous".to_owned() } else { format!("stride {stride}") }, len / stride);
        // SAFETY: the two arrays have the same length.
        measure(&name, &|i| i % lap * stride + i / lap, &|y| unsafe {
            gather.launch(launch, (&x, y, stride, lap.ilog2()))
        })?;
    }
    // SAFETY: as above.
    measure("permuted", &|i| i * SCATTER % len, &|y| unsafe { gather.launch(launch, (&x, y, SCATTER, NO_LAPS)) })?;
    let tiles = Launch::new([side as u32 / 32, side as u32 / 8], [32, 8]);
    for (name, x_along_row) in [("threads along a row", true), ("threads down a column", false)] {
        // SAFETY: both arrays hold the matrix.
        measure(name, &|i| i, &|y| unsafe { copy_matrix.launch(tiles, (&x, y, side, x_along_row)) })?;
    }
    let [contiguous, _, _, by_8, _, _, permuted, along, down] = &rows[..] else {
        unreachable!("nine cases were measured")
    };
    let sentence = format!(
        "Against contiguous reads, a stride of 8 takes {} times as long and a permutation {} times; threads down a column take {} times as long as along a row.",
        rounded(slowdown(by_8, contiguous)),
        rounded(slowdown(permuted, contiguous)),
        rounded(slowdown(down, along)),
    );
    let panels = vec![
        Panel::bars("Copying an array in different orders: useful GB/s", &rows[..7], "gb_per_second"),
        Panel::bars("Copying a row-major matrix: useful GB/s", &rows[7..], "gb_per_second"),
    ];
    Ok(Findings { rows, sentence, panels })
}
