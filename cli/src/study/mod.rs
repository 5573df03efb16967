//! `gridstride study`: short kernels, real measurements and a picture.

mod chart;
mod coalescing;
mod constant;
mod divergence;
mod matmul;
mod reduce;
mod stride;
mod transfer;

use anyhow::Result;
use gridstride::Device;
use serde_json::{Value, json};

use self::chart::Panel;
use crate::args::{StudyArgs, Topic};
use crate::measure;
use crate::output::{Report, object_tables};
use crate::whole_file::WholeFile;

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

pub fn run(args: &StudyArgs, device: &Device) -> Result<Report> {
    args.svg.iter().try_for_each(|path| WholeFile::check(path))?;
    let warning = measure::start(device, args.quick);
    let Findings { rows, sentence, panels } = match args.topic {
        Topic::Reduce => reduce::study(device),
        Topic::Stride => stride::study(device),
        Topic::Divergence => divergence::study(device),
        Topic::Coalescing => coalescing::study(device),
        Topic::Constant => constant::study(device),
        Topic::Transfer => transfer::study(device),
        Topic::Matmul => matmul::study(device),
    }?;
    if let Some(path) = &args.svg {
        WholeFile::write(path, chart::svg(&panels, warning.unwrap_or(&device.info().name))?.as_bytes())?;
    }
    Ok(Report {
        text: format!("{}\n{sentence}\n", object_tables(&rows)),
        json: json!({ "device": device.info().id, "rows": rows, "conclusion": sentence, "warning": warning }),
    })
}
