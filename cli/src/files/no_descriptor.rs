//! Stands in for `descriptor.rs` on systems where no path names an open file.

use std::fs::File;
use std::path::Path;

pub fn named_by(_: &Path) -> anyhow::Result<Option<File>> {
    Ok(None)
}

pub fn standard_output_and_error() -> [Option<File>; 2] {
    [None, None]
}

pub fn is_writable(_: &File) -> bool {
    true
}

pub fn has_lost_its_reader<T>(_: T) -> bool {
    false
}
