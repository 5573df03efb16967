//! Prices an option by Monte Carlo, in one crate and with no `unsafe`.

#![forbid(unsafe_code)]

mod kernels;

use gridstride::{Device, Ptx, Result};
use gridstride_std::GpuFloat;

static PTX: Ptx = gridstride::include_ptx!("kernels");

const PATHS: usize = 50_000;
const STEPS: u64 = 12;
const STRIKE: f64 = 1.1;
/// For the whole life of the option.
const INTEREST: f64 = 0.03;
const VOLATILITY: f64 = 0.25;

#[derive(PartialEq)]
struct Estimate {
    value: f64,
    standard_error: f64,
    paying: usize,
    median: f64,
    counts: Vec<u64>,
}

fn simulate(device: &Device) -> Result<Estimate> {
    let (paths, steps) = (PATHS as f64, STEPS as f64);
    let (drift, spread) = ((INTEREST - VOLATILITY * VOLATILITY / 2.0) / steps, VOLATILITY / steps.sqrt());
    let walk = kernels::Walk { seed: 2026, pairs_of_steps: STEPS / 2, drift, spread };
    let (mut prices, mut payoffs, mut counts) = (device.zeros(PATHS)?, device.zeros(PATHS)?, device.zeros(10)?);
    device.load(PTX, kernels::last_prices())?.run((walk, &mut prices))?;

    // Compact, sort and bin the particles that pay.
    let paying = device.load(PTX, kernels::payoffs())?.run((&prices, STRIKE), &mut payoffs)?;
    let mut payoffs = payoffs.slice_mut(..paying)?;
    device.sort(&mut payoffs)?;
    device.histogram(&payoffs, 0.0..=2.5, &mut counts)?;

    let median = device.download(payoffs.slice(paying / 2..=paying / 2)?)?[0];
    let [sum, squares] = device.load(PTX, kernels::sum_and_squares())?.run((&payoffs,))?;
    let (mean, discount) = (sum / paths, GpuFloat::exp(-INTEREST));
    let standard_error = discount * ((squares / paths - mean * mean) / paths).sqrt();
    Ok(Estimate { value: discount * mean, standard_error, paying, median, counts: device.download(&counts)? })
}

fn black_scholes() -> f64 {
    let chance_below = |x: f64| GpuFloat::erfc(-x / std::f64::consts::SQRT_2) / 2.0;
    let upper = (INTEREST - STRIKE.ln()) / VOLATILITY + VOLATILITY / 2.0;
    chance_below(upper) - STRIKE * (-INTEREST).exp() * chance_below(upper - VOLATILITY)
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    let (estimate, exact) = (simulate(&device)?, black_scholes());
    let Estimate { value, standard_error, paying, median, counts } = &estimate;
    println!("The option is worth {value} ± {standard_error:.5}, on {device}. The formula gives {exact:.5}.");
    println!("{paying} walks pay, half of them under {median:.4}. By their payoff, in steps of 0.25: {counts:?}");
    assert!((value - exact).abs() < 4.0 * standard_error && counts.iter().sum::<u64>() == *paying as u64);
    if device.is_gpu() {
        assert!(estimate == simulate(&Device::cpu())?);
        println!("The CPU device gives the same bits.");
    }
    Ok(())
}
