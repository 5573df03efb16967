//! Gets the field out: as a `.npy` file, a picture or text. Each rank reads its own slab.

use std::fmt::Write as _;
use std::fs::OpenOptions;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gridstride::{Float, Stats};
use serde_json::Value;

use super::plate::Plate;
use crate::files::{WholeFile, cannot_write};
use crate::npy::{Kind, Region, blocks, flat_index, header_bytes};
use crate::output::{number, say, shortest};
use crate::team::Team;
use crate::{audience, picture};

/// JSON is built in memory, at many times the field's size.
const MAX_JSON_CELLS: usize = 1 << 22;

pub fn check_printable(shape: &[usize]) -> Result<()> {
    let cells = shape.iter().fold(1usize, |cells, &len| cells.saturating_mul(len));
    ensure!(
        cells <= MAX_JSON_CELLS,
        "--print with --json takes at most {MAX_JSON_CELLS} cells, and this field has {cells}; use --output"
    );
    Ok(())
}

/// A file that is written, but not yet in its place. Only the leader has it.
#[must_use]
pub struct Written(Option<WholeFile>);

impl Written {
    pub fn finish(self, team: &Team) -> Result<()> {
        team.agree(self.0.map_or(Ok(()), WholeFile::finish))
    }
}

pub fn npy<T: Float>(path: &Path, plate: &Plate<T>, team: &Team) -> Result<Written> {
    let mut file = team.on_leader(|| WholeFile::start(path).map(Some))?;
    let header = header_bytes(Kind::Float, size_of::<T>(), plate.shape());
    team.agree(file.iter_mut().try_for_each(|file| file.append(&header)))?;
    if let Some(draft) = team.share_path(file.as_ref().and_then(WholeFile::draft_path))? {
        team.agree(write_slab(&draft, header.len(), plate).with_context(|| cannot_write(path)))?;
    } else {
        // Only the leader can reach a stream.
        for (rank, region) in blocks_of_all_ranks(plate, team)? {
            let bytes = team.share(rank, || Ok(bytemuck::cast_slice(&plate.read(&region)?).to_vec()))?;
            team.agree(file.iter_mut().try_for_each(|file| file.append(&bytes)))?;
        }
    }
    team.agree(file.iter().try_for_each(WholeFile::sync))?;
    Ok(Written(file))
}

fn write_slab<T: Float>(draft: &Path, data_start: usize, plate: &Plate<T>) -> Result<()> {
    let (shape, mut draft) = (plate.shape(), OpenOptions::new().write(true).open(draft)?);
    let first = plate.slab().start * shape[1..].iter().product::<usize>();
    draft.seek(SeekFrom::Start((data_start + first * size_of::<T>()) as u64))?;
    for region in blocks(shape, plate.slab()) {
        draft.write_all(bytemuck::cast_slice(&plate.read(&region)?))?;
    }
    // Each rank syncs its own part, since it may be on another machine.
    Ok(draft.sync_all()?)
}

/// The whole field in order, as blocks with the rank that holds each.
fn blocks_of_all_ranks<T: Float>(plate: &Plate<T>, team: &Team) -> Result<impl Iterator<Item = (usize, Region)>> {
    let slabs = team.concatenate(&[[plate.slab().start, plate.slab().end]])?;
    let of_rank =
        |(rank, [start, end]): (usize, [usize; 2])| blocks(plate.shape(), start..end).map(move |region| (rank, region));
    Ok(slabs.into_iter().enumerate().flat_map(of_rank))
}

pub fn range<T: Float>(stats: &Stats<T>) -> [f64; 2] {
    [stats.min(), stats.max()].map(|extreme| extreme.map_or(0.0, Into::into))
}

pub fn png<T: Float>(path: &Path, plate: &Plate<T>, range: [f64; 2], team: &Team) -> Result<Written> {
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
    team.on_leader(|| WholeFile::holding(path, &picture::heat_map(&cells, [rows, cols], range)?).map(Some)).map(Written)
}

/// A line for each row, and an empty one between planes. The leader prints each rank's blocks in turn.
pub fn print<T: Float>(plate: &Plate<T>, team: &Team) -> Result<()> {
    let shape = plate.shape();
    let (cols, plane) = (shape[shape.len() - 1], if shape.len() == 3 { shape[1] * shape[2] } else { usize::MAX });
    for (rank, region) in blocks_of_all_ranks(plate, team)? {
        let text = team.share(rank, || {
            let mut text = String::new();
            for (index, value) in (flat_index(&region, shape)..).zip(plate.read(&region)?) {
                let before = if index > 0 && index % plane == 0 { "\n" } else { "" };
                write!(text, "{before}{}{}", shortest(value), if (index + 1) % cols == 0 { '\n' } else { ' ' })?;
            }
            Ok(text.into_bytes())
        })?;
        team.on_leader(|| say(&String::from_utf8_lossy(&text)))?;
        if team.any(team.is_leader() && audience::stdout_is_closed()) {
            break;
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
