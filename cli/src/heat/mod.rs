//! `gridstride heat`.

mod frames;
mod outputs;
mod overflow;
mod plate;
mod save;
mod scheme;
mod setup;
mod sides;

use std::time::Instant;

use anyhow::{Result, ensure};
use gridstride::{Convergence, Device, ErrorKind, Float, Stats};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use self::frames::Frames;
use self::plate::Plate;
use self::setup::Setup;
use crate::args::{Dtype, HeatArgs};
use crate::audience::{self, Gone};
use crate::npy::Element;
use crate::output::{note, number, say, shape_text, shortest};
use crate::team::Team;

/// The progress bar moves after passes over about this many cells.
const CELLS_PER_TICK: usize = 1 << 26;
/// A longer pass is one over a small field, which is not worth more.
const MOST_STEPS_PER_PASS: usize = 32;
/// A solver that is timing its passes tries some that are deeper.
const LEAST_PASSES: usize = 2;
/// Ranks cannot overlap the first exchange of each call to `step`, so they take many passes in one.
const LEAST_PASSES_ACROSS_RANKS: usize = 64;
const DIAGNOSTICS: [&str; 5] = ["sum", "sum_squares", "l2", "min", "max"];

/// Where the diagnostics go.
#[derive(Clone, Copy, PartialEq)]
enum Diagnostics {
    Json,
    Stdout,
    Stderr,
}

pub fn run(args: &HeatArgs, as_json: bool, team: &Team, device: &Device) -> Result<()> {
    let setup = team.agree(Setup::new(args))?;
    let file_takes_stdout = team.on_leader(|| outputs::plan(args, as_json)?.adopt())?;
    let diagnostics = match (as_json, args.print || file_takes_stdout) {
        (true, _) => Diagnostics::Json,
        (false, true) => Diagnostics::Stderr,
        (false, false) => Diagnostics::Stdout,
    };
    match setup.dtype {
        Dtype::F32 => solve::<f32>(args, setup, diagnostics, team, device),
        Dtype::F64 => solve::<f64>(args, setup, diagnostics, team, device),
    }
}

fn solve<T: Float + Element>(
    args: &HeatArgs,
    mut setup: Setup,
    diagnostics: Diagnostics,
    team: &Team,
    device: &Device,
) -> Result<()> {
    let mut plate = Plate::<T>::new(args, &setup, team, device)?;
    let may_overflow = team.any(overflow::is_possible::<T>(team.agree(setup.fill(&mut plate))?));
    let as_json = diagnostics == Diagnostics::Json;
    let (shape, dtype) = (&setup.shape, std::any::type_name::<T>());
    let bar = if team.is_leader() { ProgressBar::new(args.steps as u64) } else { ProgressBar::hidden() };
    bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} steps, {eta} left")?);
    if team.is_leader() {
        let ranks = if team.size() > 1 { format!(", in {} ranks", team.size()) } else { String::new() };
        note!("{} cells of {dtype}, {}, on {device}{ranks}", shape_text(shape), setup.scheme);
        if sides::hold_all(&setup.sides, shape) {
            note!("every cell is held by a fixed side, so nothing can change");
        }
    }
    let show = |line: String| {
        team.on_leader(|| {
            bar.suspend(|| {
                match diagnostics {
                    Diagnostics::Json => {}
                    Diagnostics::Stdout => say(&(line + "\n"))?,
                    Diagnostics::Stderr => note!("{line}"),
                }
                Ok(())
            })
        })
    };
    show(line("step", DIAGNOSTICS.map(str::to_owned)))?;

    let frames = Frames::start(args, &mut plate, team)?;
    let every = args.every.unwrap_or(usize::MAX);
    let least_passes = if team.size() > 1 { LEAST_PASSES_ACROSS_RANKS } else { LEAST_PASSES };
    let passes_per_tick = (CELLS_PER_TICK / shape.iter().product::<usize>()).clamp(least_passes, 1000);
    let (started, mut step, mut history) = (Instant::now(), 0, Vec::new());
    let (mut converged, mut change) = (false, f64::INFINITY);
    let stats = loop {
        let stop = args.steps.min(every.saturating_add(step));
        while step < stop && !converged {
            ensure!(!team.any(team.on_leader(audience::is_gone)?), Gone);
            let tested = args.until.map_or(usize::MAX, |_| Convergence::next_test(step).min(args.steps));
            let count = (plate.fused_steps().min(MOST_STEPS_PER_PASS) * passes_per_tick).min(stop.min(tested) - step);
            step += count;
            match args.until.filter(|_| step == tested) {
                Some(tolerance) => {
                    Convergence { converged, change, .. } = step_and_test(&mut plate, count, step, tolerance)?
                }
                None => plate.step(count)?,
            }
            team.agree(if bar.is_hidden() { Ok(()) } else { device.synchronize().map_err(Into::into) })?;
            bar.set_position(step as u64);
            if may_overflow && step < stop {
                overflow::check(&plate.stats()?, step)?;
            }
        }
        let stats = plate.stats()?;
        overflow::check(&stats, step)?;
        show(line(&step.to_string(), figures(&stats).map(shortest)))?;
        if step % every == 0 && step > 0 {
            frames.iter().try_for_each(|frames| frames.write(step, &plate, team))?;
            history.extend(as_json.then(|| with_figures(json!({ "step": step }), &stats)));
        }
        if step == args.steps || converged {
            break stats;
        }
    };
    let seconds = started.elapsed().as_secs_f64();
    bar.finish_and_clear();
    if args.until.is_some() && team.is_leader() {
        match converged {
            true => note!("converged at step {step}"),
            false if step == 0 => note!("not converged, since no step was taken"),
            false => {
                note!("not converged: a cell still changed by {} in step {step}, so raise --steps", shortest(change))
            }
        }
    }

    // Neither replaces an earlier file until both are whole.
    let field = args.output.as_ref().map(|path| save::npy(path, &plate, team)).transpose()?;
    let picture = args.png.as_ref().map(|path| save::png(path, &plate, save::range(&stats), team)).transpose()?;
    picture.into_iter().chain(field).try_for_each(|file| file.finish(team))?;
    let summary = json!({ "device": device.info().id, "shape": shape, "dtype": dtype, "r": setup.scheme.r, "steps": step, "ranks": team.size() });
    let mut json = with_figures(summary, &stats);
    if args.until.is_some() {
        json["converged"] = converged.into();
    }
    match (as_json, args.print) {
        (true, _) => print_json(&json, args.print.then_some(&plate), seconds, history, team, device),
        (false, true) => save::print(&plate, team),
        (false, false) => Ok(()),
    }
}

/// One object. The field is streamed into the middle of it, and the counts after it include its download.
fn print_json<T: Float>(
    summary: &Value,
    field: Option<&Plate<T>>,
    seconds: f64,
    history: Vec<Value>,
    team: &Team,
    device: &Device,
) -> Result<()> {
    let summary = summary.to_string();
    team.on_leader(|| say(&summary[..summary.len() - "}".len()]))?;
    if let Some(plate) = field {
        team.on_leader(|| say(r#","field":"#))?;
        save::print_nested(plate, team)?;
    }
    let moved = team.concatenate(&[[device.usage().bytes_to_device, device.usage().bytes_to_host]]);
    let [to_device, to_host] = [0, 1].map(|direction| moved.iter().map(|rank| rank[direction]).sum::<u64>());
    let mut rest = json!({ "bytes_to_device": to_device, "bytes_to_host": to_host, "seconds": seconds });
    rest["history"] = history.into();
    team.on_leader(|| say(&format!(",{}\n", &rest.to_string()["{".len()..])))
}

/// Takes `count` steps, and tests the last, which is number `last`.
fn step_and_test<T: Float>(plate: &mut Plate<T>, count: usize, last: usize, tolerance: f64) -> Result<Convergence> {
    plate.step(count - 1)?;
    let outcome = plate.step_and_test(tolerance);
    if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Diverged) {
        overflow::check(&plate.stats()?, last)?;
    }
    Ok(outcome?)
}

fn figures<T: Float>(stats: &Stats<T>) -> [T; 5] {
    let [min, max] = [stats.min(), stats.max()].map(|extreme| extreme.unwrap_or_else(T::zeroed));
    [stats.sum(), stats.sum_squares(), stats.norm(), min, max]
}

fn with_figures<T: Float>(mut object: Value, stats: &Stats<T>) -> Value {
    DIAGNOSTICS.into_iter().zip(figures(stats)).for_each(|(key, value)| object[key] = number(value));
    object
}

fn line(step: &str, cells: [String; 5]) -> String {
    cells.iter().fold(format!("{step:>8}"), |line, cell| format!("{line} {cell:>20}"))
}
