//! Gets the field out: as a `.npy` file, a picture or text. Each rank reads its own slab.

use std::fmt::Write as _;
use std::path::Path;

use anyhow::Result;
use gridstride::{Float, Stats};

use super::plate::Plate;
use crate::files::WholeFile;
use crate::npy::{Kind, Region, blocks, flat_index, header_bytes};
use crate::output::{number, say, shortest};
use crate::team::Team;
use crate::{audience, picture};

/// A file that is written, but not yet in its place. Only the leader has it.
#[must_use]
pub struct Written(Option<WholeFile>);

impl Written {
    pub fn finish(self, team: &Team) -> Result<()> {
        team.agree(self.0.map_or(Ok(()), WholeFile::finish))
    }
}

/// The leader writes all of it. On NFS, machines that write next to each other in one file can undo each other's bytes.
pub fn npy<T: Float>(path: &Path, plate: &Plate<T>, team: &Team) -> Result<Written> {
    let mut file = team.on_leader(|| WholeFile::start(path).map(Some))?;
    let header = header_bytes(Kind::Float, size_of::<T>(), plate.shape());
    team.agree(file.iter_mut().try_for_each(|file| file.append(&header)))?;
    for (rank, region) in blocks_of_all_ranks(plate, team) {
        let bytes = team.collect(rank, || Ok(bytemuck::cast_slice(&plate.read(&region)?).to_vec()))?;
        team.agree(file.iter_mut().try_for_each(|file| file.append(&bytes)))?;
    }
    team.agree(file.iter().try_for_each(WholeFile::sync))?;
    Ok(Written(file))
}

/// The whole field in order, as blocks with the rank that holds each.
fn blocks_of_all_ranks<T: Float>(plate: &Plate<T>, team: &Team) -> impl Iterator<Item = (usize, Region)> {
    let slabs = team.concatenate(&[[plate.slab().start, plate.slab().end]]);
    let of_rank =
        |(rank, [start, end]): (usize, [usize; 2])| blocks(plate.shape(), start..end).map(move |region| (rank, region));
    slabs.into_iter().enumerate().flat_map(of_rank)
}

pub fn range<T: Float>(stats: &Stats<T>) -> [f64; 2] {
    [stats.min(), stats.max()].map(|extreme| extreme.map_or(0.0, Into::into))
}

pub fn png<T: Float>(path: &Path, plate: &Plate<T>, range: [f64; 2], team: &Team) -> Result<Written> {
    let shape = plate.shape();
    let (rows, cols) = (if shape.len() == 1 { 1 } else { shape[0] }, shape[shape.len() - 1]);
    let sampled_cols = picture::samples(cols);
    let mut cells = Vec::new();
    // A line is split along its columns.
    let (own_rows, own_cols) = if shape.len() == 1 { (0..1, plate.slab()) } else { (plate.slab(), 0..cols) };
    let mut sample_row = |row: usize| -> Result<()> {
        let lead = [row..row + 1, shape[shape.len() / 2] / 2..shape[shape.len() / 2] / 2 + 1];
        for run in blocks(&[cols], own_cols.clone()) {
            let values = plate.read(&[&lead[..shape.len() - 1], &run].concat())?;
            cells.extend(
                sampled_cols.iter().filter(|col| run[0].contains(col)).map(|col| values[col - run[0].start].into()),
            );
        }
        Ok(())
    };
    team.agree(picture::samples(rows).into_iter().filter(|row| own_rows.contains(row)).try_for_each(&mut sample_row))?;
    let cells: Vec<f64> = team.concatenate(&cells);
    team.on_leader(|| WholeFile::holding(path, &picture::heat_map(&cells, [rows, cols], range)?).map(Some)).map(Written)
}

/// A line for each row, and an empty one between planes.
pub fn print<T: Float>(plate: &Plate<T>, team: &Team) -> Result<()> {
    let shape = plate.shape();
    let (cols, plane) = (shape[shape.len() - 1], if shape.len() == 3 { shape[1] * shape[2] } else { usize::MAX });
    print_cells(plate, team, |text, index, value| {
        let before = if index > 0 && index % plane == 0 { "\n" } else { "" };
        write!(text, "{before}{}{}", shortest(value), if (index + 1) % cols == 0 { '\n' } else { ' ' })
    })
}

/// As nested lists of JSON.
pub fn print_nested<T: Float>(plate: &Plate<T>, team: &Team) -> Result<()> {
    let shape = plate.shape();
    let list_lens: Vec<usize> = (0..shape.len()).map(|axis| shape[axis..].iter().product()).collect();
    let lists_starting_at = |index: usize| list_lens.iter().filter(|&&len| index.is_multiple_of(len)).count();
    print_cells(plate, team, |text, index, value| {
        let (opened, closed) = (&"[[["[..lists_starting_at(index)], &"]]]"[..lists_starting_at(index + 1)]);
        write!(text, "{}{opened}{}{closed}", if index > 0 { "," } else { "" }, number(value))
    })
}

/// The leader prints each rank's blocks in turn. `show` is given a cell's flat index.
fn print_cells<T: Float>(
    plate: &Plate<T>,
    team: &Team,
    show: impl Fn(&mut String, usize, T) -> std::fmt::Result,
) -> Result<()> {
    for (rank, region) in blocks_of_all_ranks(plate, team) {
        let text = team.collect(rank, || {
            let mut text = String::new();
            for (index, value) in (flat_index(&region, plate.shape())..).zip(plate.read(&region)?) {
                show(&mut text, index, value)?;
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
