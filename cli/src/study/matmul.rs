//! Matrix products, against the card's limits.

use anyhow::Result;
use gridstride::kernels::{self, PTX};
use gridstride::{Device, Launch};
use gridstride_kernels::for_f32::plain::MATMUL_TILE;
use gridstride_kernels::{for_f64, sm_90};
use serde_json::{Value, json};

use super::{Findings, Panel, divergence, figure, slowdown};
use crate::measure::{Matrices, copy_bandwidth, sized};
use crate::output::rounded;

pub(super) fn study(device: &Device) -> Result<Findings> {
    let n: usize = sized(4096, 64);
    let bandwidth = copy_bandwidth(device)?;
    let peak = figure(&divergence::measure(device, "multiply-adds", divergence::NO_BRANCH)?, "gflop_per_second");
    let mut matrices = Matrices::<f32>::new(device, n)?;
    let mut rows = Vec::new();
    let tile = MATMUL_TILE as u32;
    let cases = [
        ("one thread per element", Some((kernels::matmul(), [32, 8])), [1, 1]),
        ("shared-memory tiles", Some((kernels::matmul_tiled(), [tile, tile])), [MATMUL_TILE; 2]),
        ("tuned: register tiles", None, sm_90::OF_F32[0].sizes.tile),
    ];
    for (name, plain, [down, across]) in cases {
        let plain = plain.map(|(kernel, block)| device.load(PTX, kernel).map(|kernel| (kernel, block))).transpose()?;
        let time = matrices.measure(name, device, |matrices| {
            let Some((kernel, block)) = &plain else { return matrices.tuned(device) };
            let launch = Launch::new(block.map(|threads| n as u32 / threads), *block);
            // SAFETY: all three matrices are n by n.
            unsafe { kernel.launch(launch, ([n; 3], 1f32, &matrices.a, &matrices.b, 0f32, &mut matrices.c)) }
        })?;
        // For each k, a tile of C takes one multiply-add per element, and loads a column and a row.
        let intensity = (2 * down * across) as f64 / (4 * (down + across)) as f64;
        rows.push(json!({
            "name": name,
            "microseconds": time,
            "gflop_per_second": 2.0 * (n as f64).powi(3) / time / 1e3,
            "flop_per_byte": intensity,
            "memory_limit": intensity * bandwidth,
            "arithmetic_limit": peak,
        }));
    }
    let in_f64 = tensor_cores(device, n)?;
    let sentence = format!(
        "At N = {n}, shared-memory tiles are {} times as fast as one thread per element, and register tiles {} times, which is {}% of the multiply-add rate that this device reaches. In f64, the kernel for tensor cores is {} times as fast as register tiles.",
        rounded(slowdown(&rows[0], &rows[1])),
        rounded(slowdown(&rows[0], &rows[2])),
        rounded(100.0 * figure(&rows[2], "gflop_per_second") / peak),
        rounded(slowdown(&in_f64[0], &in_f64[1])),
    );
    let roof = [0.2, peak / bandwidth, 64f64.max(peak / bandwidth)];
    let roof = roof.map(|intensity| json!({ "name": "limit with no cache", "flop_per_byte": intensity, "gflop_per_second": peak.min(intensity * bandwidth) }));
    let panels = vec![
        Panel::bars(format!("An f32 product at N = {n}: GFLOP/s"), &rows, "gflop_per_second"),
        Panel::lines(
            "GFLOP/s against arithmetic intensity",
            "flops per byte loaded",
            &[&rows[..], &roof].concat(),
            ["flop_per_byte", "gflop_per_second"],
        ),
        Panel::bars(format!("An f64 product at N = {n}: GFLOP/s"), &in_f64, "gflop_per_second"),
    ];
    Ok(Findings { rows: [rows, in_f64].concat(), sentence, panels })
}

/// Under a forced launch, every GPU takes the register tiles.
fn tensor_cores(device: &Device, n: usize) -> Result<Vec<Value>> {
    let (mut matrices, sizes) = (Matrices::<f64>::new(device, n)?, &for_f64::tuned::MULTIPLIERS[0].sizes);
    let tiles = n.div_ceil(sizes.tile[0]) * n.div_ceil(sizes.tile[1]);
    let forced = device.with_launch(Launch::new(tiles as u32, sizes.threads as u32));
    let cases = [("f64: register tiles", &forced), ("f64: tensor cores, on Hopper", device)];
    let row = |(name, device): (&str, &Device)| {
        let time = matrices.measure(name, device, |matrices| matrices.tuned(device))?;
        Ok(json!({ "name": name, "microseconds": time, "gflop_per_second": 2.0 * (n as f64).powi(3) / time / 1e3 }))
    };
    cases.into_iter().map(row).collect()
}
