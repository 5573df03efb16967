//! Why a kernel crate did not build.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

/// Why a kernel crate did not build. `Debug` prints the message, so `unwrap` reads well.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum CudaBuilderError {
    /// The folder holds no `Cargo.toml`.
    #[error("there is no Cargo.toml in {}", .0.display())]
    CratePathDoesntExist(PathBuf),
    /// The source of `core` is not in this folder.
    #[error(
        "compiling kernels needs the source of Rust's `core`, and it is not in {}.\n\
         Run `rustup component add rust-src`, or set GRIDSTRIDE_RUST_SRC to the `library` folder \
         of rust-src for your compiler's version (conda-forge has it as `rust-src`).",
        .0.display()
    )]
    MissingRustSrc(PathBuf),
    /// This version of rustc is untested, and compiled a trial kernel wrongly. This holds the
    /// version and what went wrong.
    #[error(
        "gridstride has been tested with Rust {tested}, and this is Rust {0}\n\
         Pin a tested version in rust-toolchain.toml, or set GRIDSTRIDE_UNTESTED_RUST=1 to go on.",
        tested = crate::toolchain::TESTED.join(" and ")
    )]
    UntestedCompiler(String),
    /// The crate did not compile. This holds the compiler's messages.
    #[error("the kernel crate did not compile for the GPU:\n{0}")]
    BuildFailed(String),
    /// The kernels use these symbols, which nothing on the GPU defines.
    #[error(
        "the kernels use {}, which nothing on the GPU defines. There is no C library there: \
         write the function in Rust, or take maths from `GpuFloat`.",
        .0.iter().map(|symbol| format!("`{symbol}`")).collect::<Vec<_>>().join(", ")
    )]
    UnresolvedSymbols(Vec<String>),
    /// A file could not be read or written, or a program could not be started.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file or program.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

impl fmt::Debug for CudaBuilderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

pub(crate) fn on_file(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> CudaBuilderError {
    move |source| CudaBuilderError::Io { path: path.as_ref().to_owned(), source }
}

pub(crate) fn read(file: &Path) -> Result<String, CudaBuilderError> {
    fs::read_to_string(file).map_err(on_file(file))
}

/// Also makes the file's folder.
pub(crate) fn write(file: &Path, text: &str) -> Result<(), CudaBuilderError> {
    let folder = file.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(folder).and_then(|()| fs::write(file, text)).map_err(on_file(file))
}
