//! One thread per element against a grid-stride loop, and block size against occupancy.

use anyhow::Result;
use gridstride::kernels::PTX;
use gridstride::{Device, Launch, reference};
use gridstride_kernels::lessons::stride::{square_once, square_stride};
use serde_json::json;

use super::{Findings, Panel, figure};
use crate::measure::{check_samples, gigabytes_per_second, microseconds, random, sized};
use crate::output::rounded;

pub(super) fn study(device: &Device) -> Result<Findings> {
    let sizes = sized(&[1 << 14, 1 << 18, 1 << 22, 1 << 26][..], &[1 << 10, 1 << 14]);
    let (largest, fixed_threads) = (sizes[sizes.len() - 1], sized(1 << 18, 1 << 11));
    let (x, mut y) = (random::<f32>(device, 1, largest)?, device.zeros::<f32>(largest)?);
    let (once, stride) = (device.load(PTX, square_once())?, device.load(PTX, square_stride())?);
    // Squares the first `len` elements, of which `done` should get a result.
    let mut measure = |name: &str, has_loop: bool, launch: Launch, len: usize, done: usize| -> Result<(f64, f64)> {
        let kernel = if has_loop { &stride } else { &once };
        device.fill(-1.0, &mut y)?;
        // SAFETY: the two arrays have the same length.
        let queue =
            |y: &mut gridstride::Buffer<f32>| unsafe { kernel.launch(launch, (x.slice(..len)?, y.slice_mut(..len)?)) };
        queue(&mut y)?;
        check_samples(name, device, y.slice(..len)?, |i| {
            if i < done { reference::random::<f32>(1, i).powi(2) } else { -1.0 }
        })?;
        let time = microseconds(device, || queue(&mut y))?;
        Ok((time, gigabytes_per_second(8 * done, time)))
    };

    let mut rows = Vec::new();
    for &len in sizes {
        for (name, has_loop, threads) in [
            ("no loop, fixed launch", false, fixed_threads),
            ("no loop, launch grows", false, len),
            ("grid-stride, fixed launch", true, fixed_threads),
        ] {
            let done = if has_loop { len } else { len.min(threads) };
            let (time, rate) = measure(name, has_loop, Launch::covering(threads, 256), len, done)?;
            rows.push(json!({ "name": name, "n": len, "microseconds": time, "gb_per_second": rate, "share_done": done as f64 / len as f64 }));
        }
    }
    let by_size = rows.len();
    for block in [32, 64, 128, 256, 512, 768, 1024] {
        // As many blocks as the device holds at once, so that occupancy is all that changes.
        let resources = stride.resources(Launch::new(1, block))?;
        let blocks = device.info().multiprocessors * resources.map_or(1, |used| used.blocks_per_multiprocessor);
        let name = format!("blocks of {block}")
            + &resources.map_or(String::new(), |used| format!(", {:.0}% occupancy", 100.0 * used.occupancy));
        let (time, rate) = measure(&name, true, Launch::new(blocks as u32, block), largest, largest)?;
        rows.push(json!({ "name": name, "microseconds": time, "gb_per_second": rate, "occupancy": resources.map(|used| used.occupancy) }));
    }
    let sentence = format!(
        "With {fixed_threads} threads for {largest} elements, the kernel without a loop does {}% of them, and the grid-stride loop does all, at {} GB/s against {} for a launch that grows.",
        rounded(100.0 * figure(&rows[by_size - 3], "share_done")),
        rounded(figure(&rows[by_size - 1], "gb_per_second")),
        rounded(figure(&rows[by_size - 2], "gb_per_second")),
    );
    let panels = vec![
        Panel::bars(
            format!("The share of {largest} elements that gets squared"),
            &rows[by_size - 3..by_size],
            "share_done",
        ),
        Panel::lines("Microseconds", "elements", &rows[..by_size], ["n", "microseconds"]),
        Panel::bars("The grid-stride loop by block size: GB/s", &rows[by_size..], "gb_per_second"),
    ];
    Ok(Findings { rows, sentence, panels })
}
