//! Writes a file whole or not at all: to a neighbour first, which then takes its name.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use super::descriptor;
use super::place::{Place, Route};

/// The drafts to remove if the program is interrupted.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Dropped before `finish`, it leaves an earlier file as it was.
pub struct WholeFile {
    /// As the user gave it, for messages.
    path: PathBuf,
    file: File,
    /// `None` for a device, a pipe or an open file, which cannot be replaced and is written directly.
    draft: Option<Draft>,
}

struct Draft {
    path: TempPath,
    target: PathBuf,
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl WholeFile {
    /// Finds what would stop a write, and leaves no trace.
    pub(super) fn check(route: &Route) -> Result<()> {
        match route {
            Route::Name(target) => _ = Draft::start(target)?,
            Route::Descriptor(file) => ensure!(descriptor::is_writable(file), "it is open only for reading"),
            // Opening and closing a named pipe would tell its reader that all is said.
            Route::Special(_) => {}
        }
        Ok(())
    }

    pub fn start(path: &Path) -> Result<Self> {
        let open = || -> Result<_> {
            Ok(match Place::of(path)?.route {
                Route::Name(target) => Draft::start(&target).map(|(file, draft)| (file, Some(draft)))?,
                Route::Descriptor(file) => (file, None),
                Route::Special(path) => (OpenOptions::new().write(true).open(path)?, None),
            })
        };
        let (file, draft) = open().with_context(|| cannot_write(path))?;
        Ok(Self { path: path.to_owned(), file, draft })
    }

    /// A file that only needs `finish`.
    pub fn holding(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut file = Self::start(path)?;
        file.append(bytes)?;
        file.sync()?;
        Ok(file)
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| cannot_write(&self.path))
    }

    /// A full disk may show only now. A pipe has nothing to sync.
    pub fn sync(&self) -> Result<()> {
        let synced = self.file.metadata().and_then(|found| if found.is_file() { self.file.sync_all() } else { Ok(()) });
        synced.with_context(|| cannot_write(&self.path))
    }

    /// Replaces the earlier file. All that was written must have been synced.
    pub fn finish(self) -> Result<()> {
        let renamed = self.draft.map_or(Ok(()), |draft| draft.path.persist(draft.target));
        renamed.map_err(io::Error::from).with_context(|| cannot_write(&self.path))
    }
}

impl Draft {
    fn start(target: &Path) -> io::Result<(File, Self)> {
        let earlier = match OpenOptions::new().write(true).open(target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            other => Some(other?.metadata()?),
        };
        #[cfg(unix)]
        remove_drafts_on_interrupt();
        let mut drafts = DRAFTS.lock().unwrap_or_else(PoisonError::into_inner);
        let (file, path) = tempfile::Builder::new()
            .prefix(".gridstride-")
            .make_in(target.with_file_name(""), |path| File::create_new(path))
            .map_err(|error| io::Error::from(error.kind()))?
            .into_parts();
        drafts.retain(|draft| draft.exists());
        drafts.push(path.to_path_buf());
        if let Some(earlier) = earlier {
            file.set_permissions(earlier.permissions())?;
        }
        Ok((file, Self { path, target: target.to_owned() }))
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
                let drafts = DRAFTS.lock().unwrap_or_else(PoisonError::into_inner);
                drafts.iter().for_each(|draft| _ = std::fs::remove_file(draft));
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })
    };
    INSTALL.call_once(|| _ = watch());
}
