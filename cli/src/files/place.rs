//! Where a path really leads, however it is spelled.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::descriptor;

/// How bytes get to a place.
pub enum Route {
    /// A file, or one to be, that is replaced under this name. The name has no links in it.
    Name(PathBuf),
    /// A file or a pipe that is already open, such as standard output.
    Descriptor(File),
    /// A device or a named pipe, which is opened as it is.
    Special(PathBuf),
}

pub struct Place {
    pub route: Route,
    pub identity: Identity,
}

/// Equal identities are neighbours in the order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    /// For [`Route::Name`], the folder and the name in it.
    entry: Option<(FileId, OsString)>,
    /// What is there now. `None` also for a device such as `/dev/null`, which all may share.
    file: Option<FileId>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] PathBuf);

impl FileId {
    #[cfg(unix)]
    fn of(_: &Path, found: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self((found.dev(), found.ino()))
    }

    #[cfg(not(unix))]
    fn of(path: &Path, _: &Metadata) -> Self {
        Self(path.to_owned())
    }
}

fn is_device(found: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::FileTypeExt::is_char_device(&found.file_type());
    #[cfg(not(unix))]
    return !found.is_file();
}

impl Place {
    pub fn of(path: &Path) -> Result<Self> {
        // This also refuses links that go round in a circle.
        let existing = match fs::metadata(path) {
            Ok(found) if found.is_dir() => bail!("it is a folder"),
            Ok(found) => Some(found),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let mut target = in_canonical_folder(path)?;
        loop {
            if let Some(file) = descriptor::named_by(&target)? {
                return Ok(Self::of_descriptor(file)?);
            }
            let Ok(link) = fs::read_link(&target) else { break };
            target = in_canonical_folder(&target.with_file_name("").join(link))?;
        }
        let file = existing.as_ref().filter(|found| !is_device(found)).map(|found| FileId::of(&target, found));
        if existing.is_some_and(|found| !found.is_file()) {
            return Ok(Self { route: Route::Special(path.to_owned()), identity: Identity { entry: None, file } });
        }
        // Where names ignore case, this gives the spelling that is stored.
        let target = target.canonicalize().unwrap_or(target);
        let folder = target.with_file_name("");
        let entry = (FileId::of(&folder, &folder.metadata()?), target.file_name().unwrap_or_default().to_owned());
        Ok(Self { route: Route::Name(target), identity: Identity { entry: Some(entry), file } })
    }

    pub fn of_descriptor(open: File) -> io::Result<Self> {
        let found = open.metadata()?;
        // A terminal may pass its bytes on, as those of `mpirun` do.
        let file = (!is_device(&found) || open.is_terminal()).then(|| FileId::of(Path::new(""), &found));
        Ok(Self { route: Route::Descriptor(open), identity: Identity { entry: None, file } })
    }

    /// The file's own name, if it is replaced and not written into.
    pub fn name(&self) -> Option<&OsStr> {
        self.identity.entry.as_ref().map(|entry| &*entry.1)
    }

    /// Whether writing to one spoils the other. Replacing a file spares its other hard links.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (own, other) = (&self.identity, &other.identity);
        match (&own.entry, &other.entry) {
            (Some(own), Some(other)) => own == other,
            _ => own.file.is_some() && own.file == other.file,
        }
    }
}

fn in_canonical_folder(path: &Path) -> Result<PathBuf> {
    // `file_name` overlooks a final `/` or `/.`.
    let is_last = |name: &&OsStr| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes());
    let name = path.file_name().filter(is_last).context("it names a folder")?;
    let folder = std::path::absolute(path)?.with_file_name("");
    ensure!(folder.is_dir(), "the folder {} does not exist", folder.display());
    Ok(folder.canonicalize()?.join(name))
}
