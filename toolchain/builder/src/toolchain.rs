//! Finds the compiler and the source of `core`.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::CudaBuilderError;
use crate::error::on_file;

pub(crate) const RUST_SRC_VARIABLE: &str = "GRIDSTRIDE_RUST_SRC";
pub(crate) const TESTED: [&str; 2] = ["1.95", "1.96"];

pub(crate) struct Toolchain {
    /// The `library` folder of rust-src.
    pub library: PathBuf,
}

impl Toolchain {
    pub fn find() -> Result<Self, CudaBuilderError> {
        if env::var_os("GRIDSTRIDE_UNTESTED_RUST").is_none() {
            check_version(&ask_rustc("--version")?)?;
        }
        let library = match env::var_os(RUST_SRC_VARIABLE).filter(|folder| !folder.is_empty()) {
            Some(folder) => std::path::absolute(&folder).map_err(on_file(folder))?,
            None => PathBuf::from(ask_rustc("--print=sysroot")?).join("lib/rustlib/src/rust/library"),
        };
        if !library.join("core/Cargo.toml").is_file() {
            return Err(CudaBuilderError::MissingRustSrc(library));
        }
        Ok(Self { library })
    }
}

fn ask_rustc(question: &str) -> Result<String, CudaBuilderError> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(&rustc).arg(question).output().map_err(on_file(rustc))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Takes a line such as `rustc 1.95.0 (59807616e 2026-04-14)`.
fn check_version(line: &str) -> Result<(), CudaBuilderError> {
    let version = line.split(' ').nth(1).unwrap_or(line);
    match version.rsplit_once('.') {
        Some((release, patch)) if TESTED.contains(&release) && !patch.contains('-') => Ok(()),
        _ => Err(CudaBuilderError::UntestedCompiler(version.to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use super::check_version;

    #[test]
    fn only_tested_stable_releases_pass() {
        assert!(check_version("rustc 1.95.0 (59807616e 2026-04-14)").is_ok());
        assert!(check_version("rustc 1.96.1").is_ok());
        for version in ["1.94.0", "1.950.0", "1.96.0-nightly", "1.96.0-beta.2"] {
            let message = check_version(&format!("rustc {version} (x)")).unwrap_err().to_string();
            assert!(message.contains(version) && message.contains("GRIDSTRIDE_UNTESTED_RUST"));
        }
    }
}
