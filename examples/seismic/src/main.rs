//! A seismic shot through three layers, heard by a line of receivers. Give a file's name to have it drawn as a PNG.

#![forbid(unsafe_code)]

mod kernels;
mod picture;

use gridstride::{Boundary, Device, Field, Ptx, Result, Solver, Stencil};

static PTX: Ptx = gridstride::include_ptx!("kernels");

const SHAPE: [usize; 2] = [150, 240];
const SOURCE: [usize; 2] = [30, 120];
/// The cells along each side that soak up the waves.
const EDGE: usize = 28;
const STEPS: usize = 1200;
/// The steps between two samples.
const EVERY: usize = 8;
// In metres, seconds and hertz.
const DX: f32 = 10.0;
const DT: f32 = 0.001;
const FREQUENCY: f32 = 15.0;

/// Water to 400 m below the source, sediment, and rock whose top slopes.
fn speed([row, col]: [usize; 2]) -> f32 {
    [1500.0, 2200.0, 3200.0][usize::from(row >= 70) + usize::from(row >= 90 + col / 8)]
}

fn damping([row, col]: [usize; 2]) -> f32 {
    let to_side = row.min(col).min(SHAPE[0] - 1 - row).min(SHAPE[1] - 1 - col);
    0.12 * (EDGE.saturating_sub(to_side) as f32 / EDGE as f32).powi(2)
}

fn ricker([step]: [usize; 1]) -> f32 {
    let phase = (std::f32::consts::PI * (FREQUENCY * DT * step as f32 - 1.2)).powi(2);
    (1.0 - 2.0 * phase) * (-phase).exp()
}

/// The field 0.48 s after the start, and the record: a row of receivers for each sample.
fn shoot(device: &Device) -> Result<(Vec<f32>, Vec<f32>)> {
    let stiffness = Field::from_fn(SHAPE, |at| (speed(at) * DT / DX).powi(2))?;
    let (damping, wavelet) = (Field::from_fn(SHAPE, damping)?, Field::from_fn([200], ricker)?);
    let wave = Stencil::custom(PTX, kernels::propagate(), (&stiffness, &damping, SOURCE, &wavelet));
    let mut earth = Solver::new(device, &wave, &SHAPE, Boundary::Fixed)?;

    let receivers: Vec<_> = (0..SHAPE[1]).map(|col| [SOURCE[0], col]).collect();
    let (mut record, early) = (device.zeros(STEPS / EVERY * SHAPE[1])?, 480);
    earth.step_sampling(early, EVERY, &receivers, record.slice_mut(..early / EVERY * SHAPE[1])?)?;
    let snapshot = earth.read_all()?;
    earth.step_sampling(STEPS - early, EVERY, &receivers, record.slice_mut(early / EVERY * SHAPE[1]..)?)?;
    Ok((snapshot, device.download(&record)?))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::auto()?;
    let (snapshot, record) = shoot(&device)?;
    if let Some(path) = std::env::args_os().nth(1) {
        picture::draw(path.as_ref(), &snapshot, &record)?;
    }

    // The time of the highest peak after some sample, so many cells from the source.
    let peak = |offset: usize, after: usize| {
        let trace = record.chunks(SHAPE[1]).map(|row| row[SOURCE[1] + offset]).enumerate().skip(after);
        trace.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |(sample, _)| ((sample + 1) * EVERY) as f32 * DT)
    };
    let (direct, echo) = (peak(80, 0), peak(0, 50));
    println!("The pulse is 800 m away at {direct:.3} s, and back from 400 m down at {echo:.3} s, on {device}.");
    let expected = 1.2 / FREQUENCY + 800.0 / 1500.0;
    assert!([direct, echo].iter().all(|time| (time - expected).abs() < 0.25 / FREQUENCY));
    if device.is_gpu() {
        assert!((snapshot, record) == shoot(&Device::cpu())?);
        println!("The CPU device gives the same bits.");
    }
    Ok(())
}
