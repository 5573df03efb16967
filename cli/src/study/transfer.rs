//! What copies cost, and when a GPU is worth them.

use anyhow::{Result, ensure};
use gridstride::{Boundary, Device, Solver, Stencil, reference};
use serde_json::{Value, json};

use super::{Findings, Panel, figure, slowdown};
use crate::measure::{gigabytes_per_second, microseconds, sized};
use crate::output::rounded;

const R: f32 = 0.2;

fn values(len: usize) -> Vec<f32> {
    (0..len).map(|i| reference::random(1, i)).collect()
}

pub(super) fn study(device: &Device) -> Result<Findings> {
    let (copies, residency, race) = (copies(device)?, residency(device)?, race(device)?);
    let wins = race.iter().filter(|row| figure(row, "speedup") > 1.0);
    let work = |row: &&Value| figure(row, "side").powi(2) * figure(row, "steps");
    let overtaking = wins.min_by(|a, b| work(a).total_cmp(&work(b))).map_or(
        "never overtakes the CPU device here".to_owned(),
        |row| {
            format!(
                "first overtakes the CPU device at {0}x{0} cells and {1}",
                row["side"],
                row["name"].as_str().unwrap_or_default()
            )
        },
    );
    let sentence = format!(
        "A pageable upload takes {} times as long as the axpy kernel on the same array, copying every step takes {} times as long as staying resident, and with its copies counted the device {overtaking}.",
        rounded(slowdown(&copies[1], &copies[0])),
        rounded(slowdown(&residency[0], &residency[1])),
    );
    let panels = vec![
        Panel::bars("One array: microseconds", &copies, "microseconds"),
        Panel::bars("A heat run: microseconds", &residency, "microseconds"),
        Panel::lines(
            "The CPU device's time over the device's, copies included",
            "side of the plate",
            &race,
            ["side", "speedup"],
        ),
    ];
    Ok(Findings { rows: [copies, residency, race].concat(), sentence, panels })
}

fn copies(device: &Device) -> Result<Vec<Value>> {
    let len = sized(1 << 26, 1 << 14);
    let mut pageable = values(len);
    let (mut x, mut y, mut pinned) = (device.upload(&pageable)?, device.zeros(len)?, device.pinned(len)?);
    device.axpy(1.0, &x, &mut y)?;
    device.download_async(&y, &mut pinned)?;
    device.upload_async(&mut pinned, &mut x)?;
    ensure!(pinned.as_slice()? == pageable && device.download(&x)? == pageable, "a round trip changed the data");
    let row = |name: &str, arrays: usize, time: f64| json!({ "name": name, "microseconds": time, "gb_per_second": gigabytes_per_second(4 * arrays * len, time) });
    Ok(vec![
        row("axpy kernel", 3, microseconds(device, || device.axpy(1.0, &x, &mut y))?),
        row("upload, pageable", 1, microseconds(device, || device.upload_into(&pageable, &mut x))?),
        row("upload, pinned", 1, microseconds(device, || device.upload_async(&mut pinned, &mut x))?),
        row("download, pageable", 1, microseconds(device, || device.download_into(&x, &mut pageable))?),
        row("download, pinned", 1, microseconds(device, || device.download_async(&x, &mut pinned))?),
    ])
}

/// Times a checked run of `rounds` uploads, `steps` steps and downloads.
fn round_trips(device: &Device, side: usize, rounds: usize, steps: usize) -> Result<f64> {
    let start = values(side * side);
    let mut solver = Solver::new(device, &Stencil::heat(2, R)?, &[side; 2], Boundary::Fixed)?;
    let mut run = || {
        let mut field = std::borrow::Cow::Borrowed(&start[..]);
        for _ in 0..rounds {
            field = solver.write_all(&field).and_then(|()| solver.step(steps)).and_then(|()| solver.read_all())?.into();
        }
        Ok(field)
    };
    ensure!(
        *run()? == reference::heat(&start, &[side; 2], Boundary::Fixed, R, rounds * steps)?,
        "heat gave a wrong result"
    );
    microseconds(device, || run().map(drop))
}

fn residency(device: &Device) -> Result<Vec<Value>> {
    let (side, steps) = sized((2048, 100), (32, 5));
    Ok(vec![
        json!({ "name": format!("copying at each of {steps} steps"), "side": side, "microseconds": round_trips(device, side, steps, 1)? }),
        json!({ "name": format!("resident for {steps} steps"), "side": side, "microseconds": round_trips(device, side, 1, steps)? }),
    ])
}

/// Times steps with no copies, since a program that stays on the CPU needs none.
fn in_place(cpu: &Device, side: usize, steps: usize) -> Result<f64> {
    let mut solver = Solver::new(cpu, &Stencil::heat(2, R)?, &[side; 2], Boundary::Fixed)?;
    let start = values(side * side);
    solver.write_all(&start).and_then(|()| solver.step(steps))?;
    ensure!(
        solver.read_all()? == reference::heat(&start, &[side; 2], Boundary::Fixed, R, steps)?,
        "heat gave a wrong result"
    );
    microseconds(cpu, || solver.step(steps))
}

fn race(device: &Device) -> Result<Vec<Value>> {
    let (cpu, mut rows) = (Device::cpu(), Vec::new());
    for &steps in sized(&[1, 10, 100][..], &[1, 4]) {
        for &side in sized(&[32, 64, 128, 256, 512, 1024, 2048, 4096][..], &[8, 32]) {
            let (time, on_cpu) = (round_trips(device, side, 1, steps)?, in_place(&cpu, side, steps)?);
            let name = if steps == 1 { "1 step".to_owned() } else { format!("{steps} steps") };
            rows.push(json!({ "name": name, "side": side, "steps": steps, "microseconds": time, "cpu_microseconds": on_cpu, "speedup": on_cpu / time }));
        }
    }
    Ok(rows)
}
