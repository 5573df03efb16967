//! The ladder from a racy sum to an exact one.

use std::collections::HashSet;

use anyhow::Result;
use gridstride::kernels::PTX;
use gridstride::{Buffer, Device, Error, Launch, SumMethod, View};
use gridstride_kernels::lessons::ladder::{self, THREADS};
use serde_json::json;

use super::{Findings, Panel, figure, slowdown};
use crate::measure::{check_close, copy_bandwidth, gigabytes_per_second, microseconds, random, sized};
use crate::output::rounded;

#[derive(Clone, Copy, PartialEq)]
enum Rung {
    Racy,
    PerElement,
    PerThread,
    Interleaved,
    Sequential,
    TreeThenAtomic,
    Shuffles,
    Tuned,
    Exact,
}

const LADDER: [(Rung, &str); 9] = [
    (Rung::Racy, "1 racy (wrong)"),
    (Rung::PerElement, "2 atomic per element"),
    (Rung::PerThread, "3 atomic per thread"),
    (Rung::Interleaved, "4a tree, interleaved"),
    (Rung::Sequential, "4b tree, sequential"),
    (Rung::TreeThenAtomic, "5 tree, then atomic"),
    (Rung::Shuffles, "6 warp shuffles"),
    (Rung::Tuned, "7 tuned single launch"),
    (Rung::Exact, "8 exact"),
];

struct Climber<'a> {
    device: &'a Device,
    total: Buffer<f32>,
    partials: [Buffer<f32>; 2],
}

impl Climber<'_> {
    /// Queues the sum of `x` into `total`.
    fn queue(&mut self, rung: Rung, x: View<'_, f32>) -> gridstride::Result<()> {
        let (device, total) = (self.device, &mut self.total);
        let covering = |len: usize| Launch::covering(len, THREADS as u32);
        let filling = covering(x.len().min(device.info().multiprocessors * 2048));
        let (kernel, launch) = match rung {
            Rung::Tuned => return device.sum_into(x, total),
            Rung::Exact => return device.sum_with_into(SumMethod::Exact, x, total),
            Rung::Racy => (ladder::racy(), covering(x.len())),
            Rung::PerElement => (ladder::atomic_per_element(), covering(x.len())),
            Rung::PerThread => (ladder::atomic_per_thread(), filling),
            Rung::Interleaved => (ladder::tree_interleaved(), covering(x.len())),
            Rung::Sequential => (ladder::tree_sequential(), covering(x.len())),
            Rung::TreeThenAtomic => (ladder::tree_then_atomic(), covering(x.len())),
            Rung::Shuffles => (ladder::shuffles(), filling),
        };
        let kernel = device.load(PTX, kernel)?;
        // SAFETY: each launch has the threads and the partials that its rung asks for. The racy rung
        // races on one f32 in a device buffer, on purpose, and can only spoil that number.
        unsafe {
            if !matches!(rung, Rung::Interleaved | Rung::Sequential) {
                device.clear(&mut *total)?;
                return kernel.launch(launch, (x, total));
            }
            let [mut written, mut free] = self.partials.each_mut();
            let mut len = x.len();
            loop {
                let input = if len == x.len() { x } else { written.slice(..len)? };
                if len <= THREADS {
                    return kernel.launch(covering(len), (input, total));
                }
                kernel.launch(covering(len), (input, &mut *free))?;
                (written, free, len) = (free, written, len.div_ceil(THREADS));
            }
        }
    }

    fn sum(&mut self, rung: Rung, x: View<'_, f32>) -> gridstride::Result<f64> {
        self.queue(rung, x)?;
        Ok(self.device.download(&self.total)?[0].into())
    }
}

pub(super) fn study(device: &Device) -> Result<Findings> {
    let sizes = sized(&[1 << 14, 1 << 18, 1 << 22, 1 << 26][..], &[1 << 10, 1 << 13]);
    let (largest, runs, bandwidth) = (sizes[sizes.len() - 1], sized(20, 3), copy_bandwidth(device)?);
    let partials = [device.zeros(largest / THREADS)?, device.zeros(largest / THREADS)?];
    let mut climber = Climber { device, total: device.zeros(1)?, partials };
    let (data, mut ones) = (random::<f32>(device, 1, largest)?, device.zeros(largest.min(1 << 22) - 3)?);
    device.fill(1.0, &mut ones)?;

    let mut ladder = Vec::new();
    for (rung, name) in LADDER {
        // Any right method counts this many ones exactly.
        match (rung, climber.sum(rung, View::from(&ones))) {
            // The checking mode stops the race, as it should.
            (Rung::Racy, Err(Error::Kernel(_))) => continue,
            (Rung::Racy, count) => _ = count?,
            (_, count) => check_close(name, count?, ones.len() as f64, 0.0)?,
        }
        ladder.push((rung, name));
    }
    let mut rows = Vec::new();
    for &len in sizes {
        let x = data.slice(..len)?;
        let exact = device.exact_sum(x)?.to_f64();
        for &(rung, name) in &ladder {
            let sums = (0..runs).map(|_| climber.sum(rung, x)).collect::<gridstride::Result<Vec<_>>>()?;
            let time = microseconds(device, || climber.queue(rung, x))?;
            let rate = gigabytes_per_second(4 * len, time);
            rows.push(json!({
                "name": name,
                "n": len,
                "microseconds": time,
                "gb_per_second": rate,
                "share_of_copy": rate / bandwidth,
                "relative_error": sums.iter().map(|sum| (sum - exact).abs() / exact).fold(0.0, f64::max),
                "different_results": sums.iter().map(|sum| sum.to_bits()).collect::<HashSet<_>>().len(),
                "runs": runs,
            }));
        }
    }
    let last = &rows[rows.len() - ladder.len()..];
    let row = |rung: Rung| &last[ladder.iter().position(|step| step.0 == rung).unwrap_or(0)];
    let (atomic, tuned) = (row(Rung::PerElement), row(Rung::Tuned));
    let sentence = format!(
        "On {largest} numbers, an atomic add for each takes {} times as long as the tuned tree and is off by {} of the sum, where the tree is off by {} and the exact sum takes {} times the tree's time.",
        rounded(slowdown(atomic, tuned)),
        rounded(figure(atomic, "relative_error")),
        rounded(figure(tuned, "relative_error")),
        rounded(slowdown(row(Rung::Exact), tuned)),
    );
    let panels = vec![
        Panel::bars(format!("Summing {largest} f32: GB/s"), last, "gb_per_second"),
        Panel::lines("Microseconds", "elements", &rows, ["n", "microseconds"]),
        Panel::lines("Error, as a share of the exact sum", "elements", &rows, ["n", "relative_error"]),
    ];
    Ok(Findings { rows, sentence, panels })
}
