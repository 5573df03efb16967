//! Writes a file whole or not at all: to a neighbour first, which then takes its name.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

/// The draft to remove if the program is interrupted.
static DRAFT: Mutex<Option<PathBuf>> = Mutex::new(None);

pub struct WholeFile {
    target: PathBuf,
    /// `None` for a device or a pipe, which cannot be replaced and is written directly.
    draft: Option<NamedTempFile>,
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl WholeFile {
    /// Finds what would stop `path` from being written, and leaves no trace.
    pub fn check(path: &Path) -> Result<()> {
        Self::start(path).map(drop)
    }

    pub fn start(path: &Path) -> Result<Self> {
        Self::start_inner(path).with_context(|| cannot_write(path))
    }

    fn start_inner(path: &Path) -> Result<Self> {
        let existing = match fs::metadata(path) {
            Ok(found) if found.is_dir() => bail!("it is a folder"),
            Ok(found) if !found.is_file() => return Ok(Self { target: path.to_owned(), draft: None }),
            Ok(found) => OpenOptions::new().write(true).open(path).map(|_| Some(found))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        if path.file_name().is_none() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            bail!("it names a folder");
        }
        // A link stays a link, and its target is replaced.
        let mut target = std::path::absolute(path)?;
        while let Ok(link) = fs::read_link(&target) {
            target = target.with_file_name("").join(link);
        }
        let folder = target.parent().unwrap_or(&target);
        if !folder.is_dir() {
            bail!("the folder {} does not exist", folder.display());
        }
        #[cfg(unix)]
        remove_drafts_on_interrupt();
        let mut registered = DRAFT.lock().unwrap_or_else(PoisonError::into_inner);
        let create = |path: &Path| File::create_new(path);
        let draft = tempfile::Builder::new()
            .prefix(".gridstride-")
            .make_in(folder, create)
            .map_err(|error| io::Error::from(error.kind()))?;
        *registered = Some(draft.path().to_owned());
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { target, draft: Some(draft) })
    }

    /// Where to write until `finish`.
    pub fn path(&self) -> &Path {
        self.draft.as_ref().map_or(&self.target, NamedTempFile::path)
    }

    pub fn finish(self) -> io::Result<()> {
        if let Some(draft) = self.draft {
            draft.as_file().sync_all()?;
            draft.persist(self.target)?;
        }
        Ok(())
    }

    pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
        let file = Self::start(path)?;
        let written = OpenOptions::new().write(true).open(file.path()).and_then(|mut draft| draft.write_all(bytes));
        written.and_then(|()| file.finish()).with_context(|| cannot_write(path))
    }
}

/// Without this a draft would be left behind, which harms no other file.
#[cfg(unix)]
fn remove_drafts_on_interrupt() {
    static INSTALL: std::sync::Once = std::sync::Once::new();
    // A signal that is being ignored, as under nohup, must stay so.
    // SAFETY: with no new action, `sigaction` only fills in the old one.
    let is_heeded = |&signal: &i32| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction != libc::SIG_IGN
    };
    let watch = || {
        let mut signals = signal_hook::iterator::Signals::new(
            [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter(is_heeded),
        )?;
        std::thread::Builder::new().spawn(move || {
            for signal in signals.forever() {
                let draft = DRAFT.lock().unwrap_or_else(PoisonError::into_inner);
                _ = draft.as_ref().map(fs::remove_file);
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })
    };
    INSTALL.call_once(|| _ = watch());
}
