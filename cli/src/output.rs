//! What the program prints.

use std::io::{self, Write};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::audience;

/// A line on standard error. Unlike `eprintln!`, it does not panic if nobody is listening.
macro_rules! note {
    ($($format:tt)*) => {{
        use std::io::Write;
        _ = writeln!(std::io::stderr(), $($format)*);
    }};
}
pub(crate) use note;

/// Writes to standard output. A reader that has gone away, as `head` does, is no failure.
pub fn say(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => audience::mark_stdout_closed(),
        Err(_) if audience::stdout_is_closed() => {}
        other => other.context("cannot write to standard output")?,
    }
    Ok(())
}

/// A command's result, for people and for programs.
pub struct Report {
    pub text: String,
    pub json: Value,
}

impl Report {
    pub fn print(&self, as_json: bool) -> Result<()> {
        if as_json { say(&format!("{}\n", self.json)) } else { say(&self.text) }
    }
}

/// JSON has no infinities or NaN, so they go as strings.
pub fn number(value: impl Into<f64>) -> Value {
    let value: f64 = value.into();
    if value.is_finite() { value.into() } else { value.to_string().to_lowercase().into() }
}

/// The shortest text that reads back as `value`, with an exponent only where it saves many zeros.
pub fn shortest(value: impl std::fmt::Debug) -> String {
    let text = format!("{value:?}").to_lowercase();
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

/// `value` to about three digits.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        ..0.001 | 1e7.. => format!("{value:.1e}"),
        magnitude => format!("{value:.*}", (2.0 - magnitude.log10().floor()).max(0.0) as usize),
    }
}

pub fn shape_text(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}

/// Lines up the cells: the first column to the left, and the others to the right.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| match column {
            0 => format!("{cell:<0$}", width(column)),
            _ => format!("{cell:>0$}", width(column)),
        });
        cells.collect::<Vec<_>>().join("  ") + "\n"
    };
    rows.iter().map(line).collect()
}

/// A table of JSON objects, with a new heading wherever their keys change.
pub fn object_tables(objects: &[Value]) -> String {
    let keys = |object: &Value| object.as_object().map_or(vec![], |fields| fields.keys().cloned().collect());
    let cell = |value: &Value| match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => rounded(number.as_f64().unwrap_or_default()),
        Value::Array(sizes) => sizes.iter().map(Value::to_string).collect::<Vec<_>>().join("x"),
        other => other.to_string(),
    };
    let section = |objects: &[Value]| {
        let heading = keys(&objects[0]);
        let rows = objects.iter().map(|object| heading.iter().map(|key| cell(&object[key])).collect());
        table(&[heading.clone()].into_iter().chain(rows).collect::<Vec<_>>())
    };
    objects.chunk_by(|a, b| keys(a) == keys(b)).map(section).collect::<Vec<_>>().join("\n")
}
