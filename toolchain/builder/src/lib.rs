//! Compiles a kernel crate to PTX from `build.rs`, with stable Rust and no CUDA toolkit.
//!
//! ```no_run
//! // In the `main` of build.rs:
//! gridstride_builder::CudaBuilder::new("kernels").build().unwrap();
//! ```
//!
//! The build needs the source of `core`: rustup's `rust-src` component, or its `library` folder
//! named by the environment variable `GRIDSTRIDE_RUST_SRC`.

mod cargo;
mod error;
mod finish;
mod toolchain;

use std::path::{Path, PathBuf};
use std::{env, fs};

pub use error::CudaBuilderError;

/// The oldest GPU generation that the PTX must run on. It also runs on every later one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NvvmArch {
    /// Volta: V100.
    #[default]
    Compute70 = 70,
    /// Turing: T4, RTX 20.
    Compute75 = 75,
    /// Ampere: A100.
    Compute80 = 80,
    /// Ampere: RTX 30.
    Compute86 = 86,
    /// Ada: L4, RTX 40.
    Compute89 = 89,
    /// Hopper: H100.
    Compute90 = 90,
}

/// The settings for one kernel crate's build.
#[derive(Clone, Debug)]
#[must_use = "nothing is compiled until `build` is called"]
pub struct CudaBuilder {
    crate_folder: PathBuf,
    copy_to: Option<PathBuf>,
    target_dir: Option<PathBuf>,
    arch: NvvmArch,
    build_args: Vec<String>,
}

impl CudaBuilder {
    /// Starts from the folder that holds the kernel crate's `Cargo.toml`.
    pub fn new(crate_folder: impl AsRef<Path>) -> Self {
        Self {
            crate_folder: crate_folder.as_ref().to_owned(),
            copy_to: None,
            target_dir: None,
            arch: NvvmArch::default(),
            build_args: Vec::new(),
        }
    }

    /// Writes the PTX to this file. The default is `$OUT_DIR/<library name>.ptx`, which is where
    /// `gridstride::include_ptx!` looks.
    pub fn copy_to(mut self, file: impl AsRef<Path>) -> Self {
        self.copy_to = Some(file.as_ref().to_owned());
        self
    }

    /// Sets the oldest GPU generation to support.
    pub fn arch(mut self, arch: NvvmArch) -> Self {
        self.arch = arch;
        self
    }

    /// Adds arguments for cargo, such as `--features`.
    pub fn build_args(mut self, args: &[impl AsRef<str>]) -> Self {
        self.build_args.extend(args.iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Keeps intermediate files in this folder, and not in `nvptx` under cargo's `target`.
    pub fn target_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.target_dir = Some(folder.as_ref().to_owned());
        self
    }

    /// Compiles the crate and returns the path of its PTX. In a build script it also tells cargo
    /// to run again when any source of the kernels changes.
    ///
    /// # Errors
    /// See [`CudaBuilderError`].
    pub fn build(self) -> Result<PathBuf, CudaBuilderError> {
        let manifest = self.crate_folder.join("Cargo.toml");
        if !manifest.is_file() {
            return Err(CudaBuilderError::CratePathDoesntExist(self.crate_folder));
        }
        let out_dir = env::var_os("OUT_DIR").map(PathBuf::from);
        let watch = |key: &str, value: &dyn std::fmt::Display| {
            if out_dir.is_some() {
                println!("cargo:{key}={value}");
            }
        };
        watch("rerun-if-env-changed", &toolchain::RUST_SRC_VARIABLE);
        let toolchain = toolchain::Toolchain::find()?;
        let target_dir = match (&self.target_dir, &out_dir) {
            (Some(folder), _) => folder.clone(),
            (None, Some(out_dir)) => outer_target_dir(out_dir).join("nvptx"),
            (None, None) => self.crate_folder.join("target"),
        };
        let compiled = cargo::compile(&self, &toolchain, &manifest, &target_dir)?;
        compiled.sources.iter().for_each(|source| watch("rerun-if-changed", &source.display()));
        let ptx = finish::finish(&compiled.ptx)?;

        let default_folder = out_dir.unwrap_or(target_dir);
        let file = self.copy_to.unwrap_or_else(|| default_folder.join(compiled.name + ".ptx"));
        let folder = file.parent().unwrap_or(Path::new(""));
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&file, ptx));
        written.map_err(error::on_file(&file))?;
        Ok(file)
    }
}

/// Cargo tags its target folder. Sharing it lets every profile and crate reuse one build of `core`.
fn outer_target_dir(out_dir: &Path) -> &Path {
    let is_target_dir = |folder: &&Path| folder.join("CACHEDIR.TAG").is_file();
    out_dir.ancestors().take(7).find(is_target_dir).unwrap_or(out_dir)
}
