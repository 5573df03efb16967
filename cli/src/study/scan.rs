//! The ladder from one thread's running sum to the tuned one.

use anyhow::{Result, ensure};
use gridstride::kernels::PTX;
use gridstride::{Buffer, Device, Launch, View, ViewMut, reference};
use gridstride_kernels::lessons::scan::{self, THREADS};
use serde_json::json;

use super::{Findings, Panel, figure, slowdown};
use crate::measure::{copy_bandwidth, gigabytes_per_second, microseconds, random, sized};
use crate::output::rounded;

/// Queues the running sum of an array into another, given scratch of at least that length.
type Rung = fn(&Device, View<'_, f32>, ViewMut<'_, f32>, &mut Scratch) -> gridstride::Result<()>;

const LADDER: [(&str, Rung); 5] = [
    ("1 one thread", one_thread),
    ("2 doubling", doubling),
    ("3 tiles, then carries", |device, x, y, scratch| in_tiles(device, x, y, (&mut scratch.floats).into())),
    ("4 chained tiles", chained),
    ("5 tuned look-back", |device, x, y, _| device.cumsum(x, y)),
];

/// One thread would take seconds over more.
const MOST_FOR_ONE_THREAD: usize = 1 << 22;

struct Scratch {
    floats: Buffer<f32>,
    baton: Buffer<u64>,
}

fn covering(len: usize) -> Launch {
    Launch::covering(len, THREADS as u32)
}

fn one_thread(device: &Device, x: View<'_, f32>, y: ViewMut<'_, f32>, _: &mut Scratch) -> gridstride::Result<()> {
    // SAFETY: `y` is as long as `x`.
    unsafe { device.load(PTX, scan::one_thread())?.launch(Launch::new(1, 1), (x, y)) }
}

fn doubling(device: &Device, x: View<'_, f32>, y: ViewMut<'_, f32>, scratch: &mut Scratch) -> gridstride::Result<()> {
    let (kernel, steps) = (device.load(PTX, scan::doubling())?, x.len().next_power_of_two().ilog2());
    let mut arrays = [y, scratch.floats.slice_mut(..x.len())?];
    // The last step must write `y`.
    arrays.rotate_left(steps as usize % 2);
    for step in 0..steps {
        let [written, free] = &mut arrays;
        let input = if step == 0 { x } else { View::from(&*written) };
        // SAFETY: the arrays have one length.
        unsafe { kernel.launch(covering(x.len()), (input, free, 1usize << step))? };
        arrays.reverse();
    }
    Ok(())
}

fn in_tiles(device: &Device, x: View<f32>, mut y: ViewMut<f32>, mut scratch: ViewMut<f32>) -> gridstride::Result<()> {
    let (len, tiles) = (x.len(), x.len().div_ceil(THREADS));
    let (mut totals, mut rest) = scratch.split_at_mut(tiles)?;
    // SAFETY: `y` is as long as `x`, and there is a total and a carry for each block.
    unsafe {
        device.load(PTX, scan::scan_tiles())?.launch(covering(len), (x, &mut y, &mut totals))?;
        if tiles > 1 {
            let (mut carries, rest) = rest.split_at_mut(tiles)?;
            in_tiles(device, View::from(&totals), (&mut carries).into(), rest)?;
            device.load(PTX, scan::add_carries())?.launch(covering(len), (&carries, &mut y, len))?;
        }
    }
    Ok(())
}

fn chained(device: &Device, x: View<'_, f32>, y: ViewMut<'_, f32>, scratch: &mut Scratch) -> gridstride::Result<()> {
    device.clear(&mut scratch.baton)?;
    // SAFETY: `y` is as long as `x`, and the baton is two zeros.
    unsafe { device.load(PTX, scan::chained())?.launch(covering(x.len()), (x, y, &mut scratch.baton)) }
}

pub(super) fn study(device: &Device) -> Result<Findings> {
    let sizes = sized(&[1 << 14, 1 << 18, 1 << 22, 1 << 26][..], &[1 << 9, 1 << 11]);
    let (largest, bandwidth) = (sizes[sizes.len() - 1], copy_bandwidth(device)?);
    let mut scratch = Scratch { floats: device.zeros(largest)?, baton: device.zeros(2)? };
    let (data, mut y) = (random::<f32>(device, 1, largest)?, device.zeros(largest)?);
    let ones = device.upload(&vec![1.0; largest.min(1 << 20) - 3])?;
    for (name, rung) in LADDER {
        // Any right method counts this many ones exactly.
        device.clear(&mut y)?;
        rung(device, View::from(&ones), y.slice_mut(..ones.len())?, &mut scratch)?;
        let counts = device.download(y.slice(..ones.len())?)?;
        ensure!(counts.into_iter().eq((1..=ones.len()).map(|count| count as f32)), "{name} gave a wrong result");
    }
    let (exact, mut rows) = (reference::cumsum(&device.download(&data)?), Vec::new());
    for &len in sizes {
        for (name, rung) in &LADDER[usize::from(len > MOST_FOR_ONE_THREAD)..] {
            let time = microseconds(device, || rung(device, data.slice(..len)?, y.slice_mut(..len)?, &mut scratch))?;
            let (sums, rate) = (device.download(y.slice(..len)?)?, gigabytes_per_second(8 * len, time));
            let errors = sums.iter().zip(&exact).map(|(&sum, exact)| (f64::from(sum) - exact).abs() / exact);
            rows.push(json!({
                "name": name,
                "n": len,
                "microseconds": time,
                "gb_per_second": rate,
                "share_of_copy": rate / bandwidth,
                "relative_error": errors.fold(0.0, f64::max),
                "falls": sums.windows(2).filter(|pair| pair[1] < pair[0]).count(),
            }));
        }
    }
    let last = &rows[rows.len() - 4..];
    let [doubling, tiles, chained, tuned] = [0, 1, 2, 3].map(|rung| &last[rung]);
    let sentence = format!(
        "On {largest} numbers, doubling takes {} times as long as the tuned scan, tiles and carries {} times, and a chain that waits {} times. Doubling's sums fall in {} places, and the tuned scan's in {}.",
        rounded(slowdown(doubling, tuned)),
        rounded(slowdown(tiles, tuned)),
        rounded(slowdown(chained, tuned)),
        figure(doubling, "falls"),
        figure(tuned, "falls"),
    );
    let panels = vec![
        Panel::bars(format!("A running sum of {largest} f32: GB/s"), last, "gb_per_second"),
        Panel::lines("Microseconds", "elements", &rows, ["n", "microseconds"]),
        Panel::lines("The largest error, as a share of the exact sum", "elements", &rows, ["n", "relative_error"]),
    ];
    Ok(Findings { rows, sentence, panels })
}
