//! `gridstride heat`.

mod plate;
mod save;
mod setup;

use std::time::Instant;

use anyhow::Result;
use gridstride::{Device, Float, Stats};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use self::plate::Plate;
use self::save::Frames;
use self::setup::Setup;
use crate::args::{Dtype, HeatArgs};
use crate::npy::Element;
use crate::output::{Report, note, number, say, shape_text, shortest};
use crate::team::Team;

/// The progress bar moves after passes over about this many cells.
const CELLS_PER_TICK: usize = 1 << 26;
/// Ranks cannot overlap the first exchange of each call to `step`, so they take many passes in one.
const LEAST_PASSES_ACROSS_RANKS: usize = 64;
const DIAGNOSTICS: [&str; 5] = ["sum", "sum_squares", "l2", "min", "max"];

pub fn run(args: &HeatArgs, as_json: bool, team: &Team, device: &Device) -> Result<Report> {
    let setup = team.agree(Setup::new(args))?;
    team.on_leader(|| save::check_paths(args))?;
    if args.print && as_json {
        save::check_printable(&setup.shape)?;
    }
    match setup.dtype {
        Dtype::F32 => solve::<f32>(args, setup, as_json, team, device),
        Dtype::F64 => solve::<f64>(args, setup, as_json, team, device),
    }
}

fn solve<T: Float + Element>(
    args: &HeatArgs,
    mut setup: Setup,
    as_json: bool,
    team: &Team,
    device: &Device,
) -> Result<Report> {
    let mut plate = Plate::<T>::new(args, &setup, team, device)?;
    team.agree(setup.fill(&mut plate))?;
    let (shape, dtype) = (&setup.shape, std::any::type_name::<T>());
    let bar = if team.is_leader() { ProgressBar::new(args.steps as u64) } else { ProgressBar::hidden() };
    bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} steps, {eta} left")?);
    if team.is_leader() {
        let ranks = if team.size() > 1 { format!(", in {} ranks", team.size()) } else { String::new() };
        note!("{} cells of {dtype}, r = {}, on {device}{ranks}", shape_text(shape), setup.r);
    }
    let show = |line: String| {
        team.on_leader(|| {
            bar.suspend(|| {
                if as_json {
                    Ok(())
                } else if args.print {
                    note!("{line}");
                    Ok(())
                } else {
                    say(&(line + "\n"))
                }
            })
        })
    };
    show(line("step", DIAGNOSTICS.map(str::to_owned)))?;

    let frames = Frames::start(args, &mut plate, team)?;
    let every = args.every.map_or(usize::MAX, |every| every as usize);
    let least_passes = if team.size() > 1 { LEAST_PASSES_ACROSS_RANKS } else { 1 };
    let tick = plate.fused_steps() * (CELLS_PER_TICK / shape.iter().product::<usize>()).clamp(least_passes, 1000);
    let (started, mut step, mut history) = (Instant::now(), 0, Vec::new());
    let stats = loop {
        let stop = args.steps.min(every.saturating_add(step));
        while step < stop {
            let count = tick.min(stop - step);
            plate.step(count)?;
            step += count;
            team.agree(if bar.is_hidden() { Ok(()) } else { device.synchronize().map_err(Into::into) })?;
            bar.set_position(step as u64);
        }
        let stats = plate.stats()?;
        show(line(&step.to_string(), figures(&stats).map(shortest)))?;
        if step % every == 0 && step > 0 {
            frames.iter().try_for_each(|frames| frames.write(step, &plate, team))?;
            history.extend(as_json.then(|| with_figures(json!({ "step": step }), &stats)));
        }
        if step == args.steps {
            break stats;
        }
    };
    let seconds = started.elapsed().as_secs_f64();
    bar.finish_and_clear();

    args.output.iter().try_for_each(|path| save::npy(path, &plate, team))?;
    args.png.iter().try_for_each(|path| save::png(path, &plate, save::range(&stats), team))?;
    let summary = json!({ "device": device.info().id, "shape": shape, "dtype": dtype, "r": setup.r, "steps": step, "ranks": team.size() });
    let mut json = with_figures(summary, &stats);
    if args.print && as_json {
        json["field"] = save::nested(&plate, team)?;
    } else if args.print {
        save::print(&plate, team)?;
    }
    let moved = team.concatenate(&[[device.usage().bytes_to_device, device.usage().bytes_to_host]])?;
    for (key, direction) in [("bytes_to_device", 0), ("bytes_to_host", 1)] {
        json[key] = moved.iter().map(|rank| rank[direction]).sum::<u64>().into();
    }
    (json["seconds"], json["history"]) = (seconds.into(), history.into());
    Ok(Report { text: String::new(), json })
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
