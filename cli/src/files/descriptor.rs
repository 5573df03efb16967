//! Files that were open when the program started, which paths such as `/dev/stdout` name.

use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use anyhow::{Result, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_getfl};
use rustix::io::{FdFlags, fcntl_getfd};

const FOLDERS: [&str; 3] = ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"];

/// The descriptor that `path` names, if any. The path's folder must be canonical.
///
/// Opening the path anew would lose the offset and the appending that the shell has set up.
pub fn named_by(path: &Path) -> Result<Option<File>> {
    let is_its_folder = |folder| Path::new(folder).canonicalize().is_ok_and(|folder| path.parent() == Some(&folder));
    let number = path.file_name().and_then(|name| name.to_str()?.parse().ok());
    let Some(number) = number.filter(|_| FOLDERS.into_iter().any(is_its_folder)) else { return Ok(None) };
    ensure!(path.exists(), "descriptor {number} is not open");
    // SAFETY: it is open, since its path exists.
    let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
    // One with this flag was not inherited: it is the program's own, or the driver's.
    ensure!(!fcntl_getfd(descriptor)?.contains(FdFlags::CLOEXEC), "descriptor {number} is not open");
    Ok(Some(descriptor.try_clone_to_owned()?.into()))
}

pub fn standard_output_and_error() -> [Option<File>; 2] {
    let (stdout, stderr) = (std::io::stdout(), std::io::stderr());
    [stdout.as_fd(), stderr.as_fd()].map(|descriptor| descriptor.try_clone_to_owned().ok().map(File::from))
}

pub fn is_writable(file: &File) -> bool {
    fcntl_getfl(file).is_ok_and(|flags| flags.intersects(OFlags::WRONLY | OFlags::RDWR))
}

/// Whether the other end of a pipe, a socket or a terminal has gone. It writes nothing.
pub fn has_lost_its_reader(file: impl AsFd) -> bool {
    let mut watched = [PollFd::new(&file, PollFlags::OUT)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}
