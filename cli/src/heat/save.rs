//! Gets the field out: as a `.npy` file, a picture, frames or text. Each rank reads its own slab.

use std::fmt::Write as _;
use std::fs::OpenOptions;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gridstride::{Float, Stats};
use serde_json::Value;

use super::plate::Plate;
use crate::args::HeatArgs;
use crate::npy::{blocks, flat_index, header_bytes};
use crate::output::{number, say, shortest};
use crate::picture;
use crate::team::Team;
use crate::whole_file::{WholeFile, cannot_write};

/// JSON is built in memory, at many times the field's size.
const MAX_JSON_CELLS: usize = 1 << 22;

/// Finds before the run what would fail after it.
pub fn check_paths(args: &HeatArgs) -> Result<()> {
    let first_frame = args.frames.as_deref().map(|pattern| Frames::path(pattern, 0, args.steps)).transpose()?;
    [&args.output, &args.png, &first_frame].into_iter().flatten().try_for_each(|path| WholeFile::check(path))?;
    let resolved = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    for (flag, other) in [("--output", &args.output), ("--input", &args.input)] {
        if let (Some(png), Some(other)) = (&args.png, other) {
            ensure!(resolved(png) != resolved(other), "--png would overwrite {flag}: both are {}", png.display());
        }
    }
    Ok(())
}

pub fn check_printable(shape: &[usize]) -> Result<()> {
    let cells = shape.iter().fold(1usize, |cells, &len| cells.saturating_mul(len));
    ensure!(
        cells <= MAX_JSON_CELLS,
        "--print with --json takes at most {MAX_JSON_CELLS} cells, and this field has {cells}; use --output"
    );
    Ok(())
}

pub fn npy<T: Float>(path: &Path, plate: &Plate<T>, team: &Team) -> Result<()> {
    let file = team.on_leader(|| WholeFile::start(path).map(Some))?;
    let draft = team.share_path(file.as_ref().map(WholeFile::path))?;
    let (shape, header) = (plate.shape(), header_bytes(size_of::<T>(), plate.shape()));
    let write_slab = || -> Result<()> {
        let mut draft = OpenOptions::new().write(true).open(&draft)?;
        match plate.slab().start * shape[1..].iter().product::<usize>() {
            0 => draft.write_all(&header)?,
            first => _ = draft.seek(SeekFrom::Start((header.len() + first * size_of::<T>()) as u64))?,
        }
        for region in blocks(shape, plate.slab()) {
            draft.write_all(bytemuck::cast_slice(&plate.read(&region)?))?;
        }
        // A full disk may show only now. A pipe has nothing to sync.
        Ok(if draft.metadata()?.is_file() { draft.sync_all() } else { Ok(()) }?)
    };
    team.agree(write_slab().with_context(|| cannot_write(path)))?;
    team.agree(file.map_or(Ok(()), WholeFile::finish).with_context(|| cannot_write(path)))
}

pub fn range<T: Float>(stats: &Stats<T>) -> [f64; 2] {
    [stats.min(), stats.max()].map(|extreme| extreme.map_or(0.0, Into::into))
}

pub fn png<T: Float>(path: &Path, plate: &Plate<T>, range: [f64; 2], team: &Team) -> Result<()> {
    let shape = plate.shape();
    let (rows, cols) = (if shape.len() == 1 { 1 } else { shape[0] }, shape[shape.len() - 1]);
    let sampled_cols = picture::samples(cols);
    let mut cells = Vec::new();
    let mut sample_row = |row: usize| -> Result<()> {
        let lead = [row..row + 1, shape[shape.len() / 2] / 2..shape[shape.len() / 2] / 2 + 1];
        for run in blocks(&[cols], 0..cols) {
            let values = plate.read(&[&lead[..shape.len() - 1], &run].concat())?;
            cells.extend(
                sampled_cols.iter().filter(|col| run[0].contains(col)).map(|col| values[col - run[0].start].into()),
            );
        }
        Ok(())
    };
    team.agree(
        picture::samples(rows).into_iter().filter(|row| plate.slab().contains(row)).try_for_each(&mut sample_row),
    )?;
    let cells: Vec<f64> = team.concatenate(&cells)?;
    team.on_leader(|| WholeFile::write(path, &picture::heat_map(&cells, [rows, cols], range)?))
}

pub struct Frames<'a> {
    pattern: &'a Path,
    last_step: usize,
    /// That of the starting field, which diffusion never leaves. One scale suits an animation.
    range: [f64; 2],
}

impl<'a> Frames<'a> {
    /// Writes the first frame, if frames were asked for.
    pub fn start<T: Float>(args: &'a HeatArgs, plate: &mut Plate<T>, team: &Team) -> Result<Option<Self>> {
        let Some(pattern) = &args.frames else { return Ok(None) };
        let frames = Self { pattern, last_step: args.steps, range: range(&plate.stats()?) };
        frames.write(0, plate, team).map(|()| Some(frames))
    }

    fn path(pattern: &Path, step: usize, last_step: usize) -> Result<PathBuf> {
        let (Some(stem), Some(kind @ ("png" | "npy"))) =
            (pattern.file_stem(), pattern.extension().and_then(|kind| kind.to_str()))
        else {
            bail!(
                "--frames takes a name that ends in .png or .npy, such as frames/plate.png, and not {}",
                pattern.display()
            );
        };
        let mut name = stem.to_owned();
        name.push(format!("-{step:0width$}.{kind}", width = last_step.to_string().len()));
        Ok(pattern.with_file_name(name))
    }

    pub fn write<T: Float>(&self, step: usize, plate: &Plate<T>, team: &Team) -> Result<()> {
        let path = Self::path(self.pattern, step, self.last_step)?;
        if path.extension().is_some_and(|kind| kind == "png") {
            png(&path, plate, self.range, team)
        } else {
            npy(&path, plate, team)
        }
    }
}

/// A line for each row, and an empty one between planes. The leader prints each rank's blocks in turn.
pub fn print<T: Float>(plate: &Plate<T>, team: &Team) -> Result<()> {
    let shape = plate.shape();
    let (cols, plane) = (shape[shape.len() - 1], if shape.len() == 3 { shape[1] * shape[2] } else { usize::MAX });
    let slabs = team.concatenate(&[[plate.slab().start, plate.slab().end]])?;
    for (rank, [start, end]) in slabs.into_iter().enumerate() {
        for region in blocks(shape, start..end) {
            let text = team.share(rank, || {
                let mut text = String::new();
                for (index, value) in (flat_index(&region, shape)..).zip(plate.read(&region)?) {
                    let before = if index > 0 && index % plane == 0 { "\n" } else { "" };
                    write!(text, "{before}{}{}", shortest(value), if (index + 1) % cols == 0 { '\n' } else { ' ' })?;
                }
                Ok(text.into_bytes())
            })?;
            team.on_leader(|| say(&String::from_utf8_lossy(&text)))?;
        }
    }
    Ok(())
}

/// The field as nested lists.
pub fn nested<T: Float>(plate: &Plate<T>, team: &Team) -> Result<Value> {
    let own: Result<Vec<_>> = blocks(plate.shape(), plate.slab()).map(|region| plate.read(&region)).collect();
    let cells = team.concatenate(&team.agree(own)?.concat())?.into_iter().map(number).collect();
    let group = |items: Vec<Value>, &len: &usize| items.chunks(len).map(Value::from).collect();
    Ok(plate.shape()[1..].iter().rev().fold(cells, group).into())
}
