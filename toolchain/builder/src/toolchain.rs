//! Finds the compiler and the source of `core`.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::CudaBuilderError;
use crate::error::on_file;

pub(crate) const RUST_SRC_VARIABLE: &str = "GRIDSTRIDE_RUST_SRC";
pub(crate) const UNTESTED_VARIABLE: &str = "GRIDSTRIDE_UNTESTED_RUST";
pub(crate) const TESTED: [&str; 2] = ["1.95", "1.96"];

#[derive(Hash)]
pub(crate) struct Toolchain {
    /// A line such as `rustc 1.95.0 (59807616e 2026-04-14)`.
    description: String,
    /// The `library` folder of rust-src.
    pub library: PathBuf,
}

impl Toolchain {
    pub fn find() -> Result<Self, CudaBuilderError> {
        let library = match env::var_os(RUST_SRC_VARIABLE).filter(|folder| !folder.is_empty()) {
            Some(folder) => std::path::absolute(&folder).map_err(on_file(folder))?,
            None => PathBuf::from(ask_rustc(&["--print=sysroot"])?).join("lib/rustlib/src/rust/library"),
        };
        if !library.join("core/Cargo.toml").is_file() {
            return Err(CudaBuilderError::MissingRustSrc(library));
        }
        Ok(Self { description: ask_rustc(&["--version"])?, library })
    }

    pub fn version(&self) -> &str {
        self.description.split(' ').nth(1).unwrap_or(&self.description)
    }

    pub fn is_tested(&self) -> bool {
        self.version()
            .rsplit_once('.')
            .is_some_and(|(release, patch)| TESTED.contains(&release) && !patch.contains('-'))
    }
}

pub(crate) fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

pub(crate) fn ask_rustc(question: &[&str]) -> Result<String, CudaBuilderError> {
    let mut rustc = rustc();
    let output = rustc.args(question).output().map_err(on_file(rustc.get_program()))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::Toolchain;

    #[test]
    fn only_tested_stable_releases_count_as_tested() {
        let is_tested = |line: &str| Toolchain { description: line.to_owned(), library: "".into() }.is_tested();
        assert!(is_tested("rustc 1.95.0 (59807616e 2026-04-14)") && is_tested("rustc 1.96.1"));
        for version in ["1.94.0", "1.950.0", "1.96.0-nightly", "1.96.0-beta.2"] {
            assert!(!is_tested(&format!("rustc {version} (x)")), "{version}");
        }
    }
}
