//! `gridstride study`: short kernels, real measurements and a picture.

mod chart;
mod coalescing;
mod constant;
mod divergence;
mod histogram;
mod matmul;
mod reduce;
mod scan;
mod stride;
mod transfer;

use anyhow::Result;
use gridstride::Device;
use serde_json::{Value, json};

use self::chart::Panel;
use crate::args::{StudyArgs, Topic};
use crate::files::{Claim, Plan, WholeFile};
use crate::measure;
use crate::output::{Report, note, object_tables};

/// What a study found.
struct Findings {
    /// Objects with a `name`, `microseconds`, and whatever else the study measures.
    rows: Vec<Value>,
    /// Drawn from the numbers.
    sentence: String,
    panels: Vec<Panel>,
}

/// A row's number under `key`.
fn figure(row: &Value, key: &str) -> f64 {
    row[key].as_f64().unwrap_or(f64::NAN)
}

/// How many times as long the first row took as the second.
fn slowdown(slow: &Value, fast: &Value) -> f64 {
    figure(slow, "microseconds") / figure(fast, "microseconds")
}

pub fn run(args: &StudyArgs, as_json: bool, device: &Device) -> Result<Report> {
    let files = args.svg.iter().map(|path| Claim::to_write("--svg", path)).collect::<Result<_>>()?;
    let svg_takes_stdout = Plan { files, stdout_flag: as_json.then_some("--json") }.adopt()?;
    let warning = measure::start(device, args.quick);
    let Findings { rows, sentence, panels } = match args.topic {
        Topic::Reduce => reduce::study(device),
        Topic::Scan => scan::study(device),
        Topic::Histogram => histogram::study(device),
        Topic::Stride => stride::study(device),
        Topic::Divergence => divergence::study(device),
        Topic::Coalescing => coalescing::study(device),
        Topic::Constant => constant::study(device),
        Topic::Transfer => transfer::study(device),
        Topic::Matmul => matmul::study(device),
    }?;
    if let Some(path) = &args.svg {
        WholeFile::holding(path, chart::svg(&panels, warning.unwrap_or(&device.info().name))?.as_bytes())?.finish()?;
    }
    let text = format!("{}\n{sentence}", object_tables(&rows));
    if svg_takes_stdout {
        note!("{text}");
    }
    Ok(Report {
        text: if svg_takes_stdout { String::new() } else { text + "\n" },
        json: json!({ "device": device.info().id, "rows": rows, "conclusion": sentence, "warning": warning }),
    })
}
