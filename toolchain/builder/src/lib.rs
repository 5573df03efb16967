//! Compiles a module or a crate of kernels to PTX from `build.rs`, with stable Rust and no CUDA toolkit.
//!
//! ```no_run
//! // In the `main` of build.rs:
//! gridstride_builder::CudaBuilder::new("src/kernels.rs").build().unwrap();
//! ```
//!
//! The build needs the source of `core`: rustup's `rust-src` component, or its `library` folder
//! named by the environment variable `GRIDSTRIDE_RUST_SRC`.

mod arch;
mod canaries;
mod cargo;
mod crash;
mod error;
mod features;
mod host;
mod inputs;
mod module;
mod offsets;
mod ptx;
mod rust_cuda;
mod target;
mod toolchain;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

pub use crate::arch::NvvmArch;
use crate::cargo::Job;
pub use crate::error::CudaBuilderError;
use crate::error::on_file;
use crate::features::Features;
use crate::host::{Host, Package};
use crate::inputs::Inputs;
use crate::module::{Module, divergence};
use crate::ptx::Shortcuts;
use crate::rust_cuda::Extras;
pub use crate::rust_cuda::{DebugInfo, EmitOption};
use crate::target::Target;
use crate::toolchain::Toolchain;

/// The files that this process has written. Any other may be left from an earlier run.
static WRITTEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The settings for one build of kernels.
#[derive(Clone, Debug)]
#[must_use = "nothing is compiled until `build` is called"]
pub struct CudaBuilder {
    source: PathBuf,
    copy_to: Option<PathBuf>,
    target_dir: Option<PathBuf>,
    arch: NvvmArch,
    build_args: Vec<String>,
    has_line_info: bool,
    shortcuts: Shortcuts,
    extras: Extras,
}

impl CudaBuilder {
    /// Starts from a module of the build script's own package, such as `src/kernels.rs`, or from the folder that
    /// holds a kernel crate's `Cargo.toml`.
    pub fn new(source: impl AsRef<Path>) -> Self {
        Self {
            source: source.as_ref().to_owned(),
            copy_to: None,
            target_dir: None,
            arch: NvvmArch::default(),
            build_args: Vec::new(),
            has_line_info: false,
            shortcuts: Shortcuts::default(),
            extras: Extras::default(),
        }
    }

    /// Writes the PTX to this file, and has `build` return it.
    ///
    /// A build script also gets `$OUT_DIR/<module or library>.ptx`, which is where `gridstride::include_ptx!` looks.
    /// If it builds one crate several times, that is the build without `copy_to`, or else the first.
    pub fn copy_to(mut self, file: impl AsRef<Path>) -> Self {
        self.copy_to = Some(file.as_ref().to_owned());
        self
    }

    /// Sets the oldest GPU generation to support.
    pub fn arch(mut self, arch: NvvmArch) -> Self {
        self.arch = arch;
        self
    }

    /// Records each instruction's file and line, for `ncu` and `compute-sanitizer`. It is off by default, since it puts
    /// the sources' paths in the program.
    pub fn generate_line_info(mut self, generate: bool) -> Self {
        self.has_line_info = generate;
        self
    }

    /// Lets the GPU fuse `a * b + c` into one instruction, which rounds once.
    ///
    /// This and the four options below are off by default, since the CPU device ignores them, and so gives other bits.
    pub fn fma_contraction(mut self, contract: bool) -> Self {
        self.shortcuts.contraction = contract;
        self
    }

    /// Divides `f32`s with an error of up to 2 units in the last place.
    pub fn fast_div(mut self, approximate: bool) -> Self {
        self.shortcuts.division = approximate;
        self
    }

    /// Takes square roots of `f32`s with an error of up to 2 units in the last place.
    pub fn fast_sqrt(mut self, approximate: bool) -> Self {
        self.shortcuts.square_root = approximate;
        self
    }

    /// Takes a subnormal `f32` to be zero, as an operand and as a result.
    pub fn ftz(mut self, flush: bool) -> Self {
        self.shortcuts.flush_to_zero = flush;
        self
    }

    /// Builds the maths functions on the hardware's approximate ones, and sets the four options above, as nvcc's
    /// `--use_fast_math` does. A later call can turn one of those off again. docs/maths.md has the errors.
    pub fn fast_math(mut self, approximate: bool) -> Self {
        self.shortcuts.hardware_functions = approximate;
        self.fma_contraction(approximate).fast_div(approximate).fast_sqrt(approximate).ftz(approximate)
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

    /// Compiles the kernels and returns the path of their PTX.
    ///
    /// In a build script it compiles the code that the host does: with the host's `Cargo.lock`,
    /// patches and `--cfg` flags, and with the features that the script's package turns on. It tells
    /// cargo to run again when any of that changes, or a file or variable that the kernels read.
    ///
    /// # Errors
    /// See [`CudaBuilderError`].
    pub fn build(self) -> Result<PathBuf, CudaBuilderError> {
        self.extras.warn_of_idle_options();
        let manifest = self.source.join("Cargo.toml");
        let module = match self.source.extension() {
            _ if manifest.is_file() => None,
            Some(extension) if extension == "rs" && !self.source.is_dir() => Some(Module::at(&self.source)?),
            _ => return Err(CudaBuilderError::CratePathDoesntExist(self.source)),
        };
        let manifest = std::path::absolute(&manifest).map_err(on_file(manifest))?;
        let out_dir = env::var_os("OUT_DIR").map(PathBuf::from);
        let toolchain = Toolchain::find().inspect_err(|_| Inputs::default().tell_cargo())?;
        let target_dir = match (&self.target_dir, &out_dir) {
            (Some(folder), _) => folder.clone(),
            (None, Some(out_dir)) => outer_target_dir(out_dir).join("nvptx"),
            (None, None) => self.source.join("target"),
        };
        let target_dir = std::path::absolute(&target_dir).map_err(on_file(target_dir))?;
        // Held until the PTX has been read, since another build may write a file of the same name.
        let lock = fs::create_dir_all(&target_dir).and_then(|()| fs::File::create(target_dir.join("builder.lock")));
        let _lock = lock.and_then(|file| file.lock().map(|()| file)).map_err(on_file(&target_dir))?;

        let (name, code) = match module {
            None => self.compile(&toolchain, &manifest, &target_dir, false)?,
            Some(module) => {
                let compile = |manifest: &Path| Ok(self.compile(&toolchain, manifest, &target_dir, true)?.1);
                (module.name(), module.compile(&target_dir, compile)?)
            }
        };
        let usual = out_dir.as_ref().unwrap_or(&target_dir).join(name + ".ptx");
        let file = self.copy_to.unwrap_or_else(|| usual.clone());
        let mut written = WRITTEN.lock().unwrap_or_else(PoisonError::into_inner);
        written.insert(file.clone());
        if is_in_build_script() && written.insert(usual.clone()) {
            error::write(&usual, &code.ptx)?;
        }
        self.extras.write(&file, &code)?;
        error::write(&file, &code.ptx).map(|()| file)
    }

    /// The name of the crate's library, and its code. The package that is written for a module needs no features added.
    fn compile(
        &self,
        toolchain: &Toolchain,
        manifest: &Path,
        target_dir: &Path,
        is_module: bool,
    ) -> Result<(String, Code), CudaBuilderError> {
        let kernels = Package::read(manifest)?;
        let mut host = Host::of(&kernels, target_dir)?;
        if is_module {
            host.features = Features::default();
        }
        let target = Target::new(toolchain, &self.arch.nearest_known()?, target_dir);
        let mut own_flags = Vec::from_iter(self.has_line_info.then_some(cargo::LINE_INFO));
        own_flags.extend(divergence::FLAGS.iter().filter(|_| is_module));
        let job = Job {
            manifest,
            target_dir,
            is_compiler_tested: toolchain.is_tested(),
            flags: [target.flags(), self.arch.cfg_flags(), host.cfg_flags.clone(), self.shortcuts.cfg_flags()].concat(),
            emits_bitcode: self.extras.emits_bitcode,
            args: [host.resolution_args(&Job::folder(manifest, target_dir))?, self.build_args.clone()].concat(),
            own_flags,
        };
        let attempt = target.prepare(toolchain).and_then(|()| host.features.follow(&job));
        let (compiled, left_out) = attempt.map_err(|error| canaries::blame_untested(toolchain, error))?;
        canaries::check(toolchain, &target, &compiled.run)?;

        let mut inputs = Inputs::of(&compiled, &kernels.workspace);
        inputs.files.extend(host.files);
        inputs.forget_generated(target_dir);
        if is_module {
            divergence::check(&compiled.run.log, &host.cfg_flags, &Inputs::own_files(&compiled, &kernels.workspace))?;
        }
        let unshared = host.features.unshared(&compiled.run, &self.build_args, left_out, &inputs.files);
        inputs.tell_cargo();
        let name = compiled.run.kernel_crate().target.name.replace('-', "_");
        let ptx = ptx::finish(&compiled.ptx, &compiled.llvm, &unshared, self.shortcuts)?;
        Ok((name, Code { ptx, llvm: compiled.llvm, bitcode: compiled.bitcode }))
    }
}

/// The kernels, in each form that a build can write.
struct Code {
    ptx: String,
    llvm: String,
    bitcode: Option<Vec<u8>>,
}

/// A test of a package that has a build script is given `OUT_DIR` too, but no `TARGET`.
fn is_in_build_script() -> bool {
    ["OUT_DIR", "TARGET", "CARGO_MANIFEST_DIR"].iter().all(|name| env::var_os(name).is_some())
}

fn warn(message: &str) {
    if is_in_build_script() {
        message.lines().for_each(|line| println!("cargo:warning={line}"));
    } else {
        eprintln!("warning: {message}");
    }
}

/// Cargo tags its target folder. Sharing it lets every profile and crate reuse one build of `core`.
fn outer_target_dir(out_dir: &Path) -> &Path {
    let is_target_dir = |folder: &&Path| folder.join("CACHEDIR.TAG").is_file();
    out_dir.ancestors().take(7).find(is_target_dir).unwrap_or(out_dir)
}
