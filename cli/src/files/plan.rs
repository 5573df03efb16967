//! Finds before a run what would fail after it, or be lost by it.

use std::ffi::OsStr;
use std::fmt;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::place::{Place, Route};
use super::{WholeFile, cannot_write, descriptor};
use crate::audience;

/// A file that a flag asks for.
pub struct Claim {
    flag: &'static str,
    path: Box<Path>,
    place: Place,
}

impl Claim {
    /// Fails if `path` cannot be written.
    pub fn to_write(flag: &'static str, path: &Path) -> Result<Self> {
        let place = Place::of(path).and_then(|place| WholeFile::check(&place.route).map(|()| place));
        Ok(Self { flag, path: path.into(), place: place.with_context(|| cannot_write(path))? })
    }

    /// `None` for a pipe, which has nothing to lose.
    pub fn to_read(flag: &'static str, path: &Path) -> Option<Self> {
        Some(Self { flag, path: path.into(), place: Place::of(path).ok().filter(|_| path.is_file())? })
    }

    /// The file's own name, if it is replaced and not written into.
    pub fn name(&self) -> Option<&OsStr> {
        self.place.name()
    }

    pub fn check_spares(&self, other: &Self) -> Result<()> {
        ensure!(!self.place.overlaps(&other.place), "{self} would overwrite {other}: they are the same file");
        Ok(())
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.flag, self.path.display())
    }
}

/// All that a command will write.
pub struct Plan {
    pub files: Vec<Claim>,
    /// The flag, such as `--json`, that needs standard output to itself.
    pub stdout_flag: Option<&'static str>,
}

impl Plan {
    /// Refuses outputs that meet, and has the run last until its files are written.
    /// Tells whether one of them goes to standard output, where nothing else then may.
    pub fn adopt(mut self) -> Result<bool> {
        self.check_files_are_apart()?;
        let takes_stdout = self.check_standard_streams()?;
        if !self.files.is_empty() {
            let open = self.files.into_iter().filter_map(|claim| match claim.place.route {
                Route::Descriptor(file) => Some((claim.path, file)),
                _ => None,
            });
            audience::expect_files(open.collect());
        }
        Ok(takes_stdout)
    }

    /// There may be very many frames, so names are sorted and not compared in pairs.
    fn check_files_are_apart(&mut self) -> Result<()> {
        self.files.sort_by(|a, b| a.place.identity.cmp(&b.place.identity));
        let (streams, named) = self.files.split_at(self.files.partition_point(|claim| claim.name().is_none()));
        self.files.windows(2).try_for_each(|pair| pair[1].check_spares(&pair[0]))?;
        streams.iter().try_for_each(|stream| named.iter().try_for_each(|claim| claim.check_spares(stream)))
    }

    fn check_standard_streams(&self) -> Result<bool> {
        let [stdout, stderr] = descriptor::standard_output_and_error().map(|stream| {
            let place = Place::of_descriptor(stream?).ok()?;
            self.files.iter().find(|claim| claim.place.overlaps(&place))
        });
        if let Some(claim) = stderr.filter(|_| !io::stderr().is_terminal()) {
            bail!("{claim} is also where standard error goes, so the two would spoil each other");
        }
        let Some(claim) = stdout else { return Ok(false) };
        ensure!(claim.name().is_none(), "{claim} would overwrite the file that standard output is redirected to");
        match self.stdout_flag {
            Some(flag) => bail!("{claim} and {flag} cannot share standard output"),
            None => Ok(true),
        }
    }
}
