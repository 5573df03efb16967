//! The field at the start and every K steps, each in a file that is named for its step.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use gridstride::Float;

use super::plate::Plate;
use super::save;
use crate::args::HeatArgs;
use crate::team::Team;

pub struct FrameNames<'a> {
    pattern: &'a Path,
    every: usize,
    last_step: usize,
}

impl<'a> FrameNames<'a> {
    /// `None` if no frames were asked for.
    pub fn of(args: &'a HeatArgs) -> Result<Option<Self>> {
        let (Some(pattern), Some(every)) = (&args.frames, args.every) else { return Ok(None) };
        ensure!(
            pattern.extension().is_some_and(|kind| kind == "png" || kind == "npy"),
            "--frames takes a name that ends in .png or .npy, such as frames/plate.png, and not {}",
            pattern.display()
        );
        Ok(Some(Self { pattern, every, last_step: args.steps }))
    }

    pub fn path(&self, step: usize) -> PathBuf {
        let mut name = self.pattern.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{step:0width$}.", width = self.last_step.to_string().len()));
        name.push(self.pattern.extension().unwrap_or_default());
        self.pattern.with_file_name(name)
    }

    /// The step of the frame that has this name, if the run writes one.
    pub fn step_named(&self, name: &OsStr) -> Option<usize> {
        let step: usize = Path::new(name).file_stem()?.to_string_lossy().rsplit('-').next()?.parse().ok()?;
        let is_written = step <= self.last_step && step.is_multiple_of(self.every);
        (is_written && self.path(step).file_name() == Some(name)).then_some(step)
    }

    /// The steps whose names are already taken in the frames' folder.
    pub fn existing_steps(&self) -> impl Iterator<Item = usize> {
        let entries = fs::read_dir(self.pattern.with_file_name(".")).into_iter().flatten().flatten();
        entries.filter_map(|entry| self.step_named(&entry.file_name()))
    }
}

pub struct Frames<'a> {
    names: FrameNames<'a>,
    /// That of the starting field, which diffusion never leaves. One scale suits an animation.
    range: [f64; 2],
}

impl<'a> Frames<'a> {
    /// Writes the first frame, if frames were asked for.
    pub fn start<T: Float>(args: &'a HeatArgs, plate: &mut Plate<T>, team: &Team) -> Result<Option<Self>> {
        let Some(names) = FrameNames::of(args)? else { return Ok(None) };
        let frames = Self { names, range: save::range(&plate.stats()?) };
        frames.write(0, plate, team).map(|()| Some(frames))
    }

    pub fn write<T: Float>(&self, step: usize, plate: &Plate<T>, team: &Team) -> Result<()> {
        let path = self.names.path(step);
        let written = match path.extension().is_some_and(|kind| kind == "png") {
            true => save::png(&path, plate, self.range, team)?,
            false => save::npy(&path, plate, team)?,
        };
        written.finish(team)
    }
}
