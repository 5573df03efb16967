//! Whether anyone still waits for the run's results: a reader of standard output, or a file.

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Once, OnceLock};
use std::{fmt, io};

use anyhow::{Result, ensure};

use crate::files::{cannot_write, has_lost_its_reader};
use crate::output::note;

static STDOUT_IS_CLOSED: AtomicBool = AtomicBool::new(false);
/// Set if files were asked for. It holds those that are already open, which may be pipes.
static FILES: OnceLock<Vec<(Box<Path>, File)>> = OnceLock::new();

/// Ends a run that nobody waits for. It is no failure.
#[derive(Debug)]
pub struct Gone;

impl fmt::Display for Gone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output was closed")
    }
}

/// Keeps the run going without a reader of standard output.
pub fn expect_files(already_open: Vec<(Box<Path>, File)>) {
    FILES.get_or_init(|| already_open);
}

pub fn mark_stdout_closed() {
    STDOUT_IS_CLOSED.store(true, Ordering::Relaxed);
}

/// It asks the system too, since a run may print nothing for hours.
pub fn stdout_is_closed() -> bool {
    STDOUT_IS_CLOSED.load(Ordering::Relaxed) || has_lost_its_reader(io::stdout())
}

/// Whether going on would serve nobody. It fails if a file can no longer be delivered.
pub fn is_gone() -> Result<bool> {
    static TOLD: Once = Once::new();
    let is_closed = stdout_is_closed();
    let Some(open_files) = FILES.get() else { return Ok(is_closed) };
    for (path, file) in open_files {
        ensure!(!has_lost_its_reader(file), "{}: its reader has closed it", cannot_write(path));
    }
    if is_closed {
        TOLD.call_once(|| note!("{Gone}, and the run goes on to write its files"));
    }
    Ok(false)
}
