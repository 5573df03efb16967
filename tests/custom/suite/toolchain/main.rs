//! What the compiler and the builder do for a user, and say to one. These tests need cargo and rust-src.

mod builder;
mod following;
mod misuse;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The tests' own, so that the dependencies are not compiled again.
fn target_dir() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

/// A folder outside the checkout, with a space in its name.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("a b").tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `CHECKOUT` in the text stands for the checkout's path.
    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text.replace("CHECKOUT", checkout().to_str().unwrap())).unwrap();
    }
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "should have {words:?}:\n{text}");
}
