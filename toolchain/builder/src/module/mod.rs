//! Compiles kernels that are a module of the host's own crate, by way of a package that holds nothing else.

mod dependencies;
pub(crate) mod divergence;

use std::path::{Path, PathBuf};
use std::{env, fs};

use toml_edit::{DocumentMut, value};

use self::dependencies::Dependencies;
use self::divergence::quoted_after;
use crate::error::{on_file, write};
use crate::host::Package;
use crate::{CudaBuilderError, is_in_build_script};

const REACH: &str = "\
note: the GPU's build has only this module and those inside it, `core`, `alloc`, and the package's `no_std` \
dependencies. It has no `std`, no `gridstride` and no other part of the crate. Take the kernels' names from \
`gridstride_std`, move shared code into the module, and mark the rest `#[cfg(not(target_os = \"cuda\"))]`.";

pub(crate) struct Module {
    host: cargo_metadata::Package,
    /// The folder of the crate's root file.
    root: PathBuf,
    /// The names of the modules from the root to this one.
    path: Vec<String>,
}

impl Module {
    pub fn at(file: &Path) -> Result<Self, CudaBuilderError> {
        let refused = |reason: &str| on_file(file)(std::io::Error::other(reason));
        fs::metadata(file).map_err(on_file(file))?;
        if !is_in_build_script() {
            return Err(refused("a module of kernels is compiled from its package's build.rs"));
        }
        let host = Package::of_build_script()?.declared;
        // Not from the current folder, which differs from cargo's paths if they pass through a link.
        let whole: PathBuf = host.manifest_path.with_file_name("").as_std_path().join(file).components().collect();
        let crates = host.targets.iter().filter(|target| !target.is_custom_build());
        let roots: Vec<&Path> = crates.map(|target| target.src_path.as_std_path()).collect();
        if roots.contains(&&*whole) {
            return Err(refused("this is a crate's root. Move the kernels to a module, such as src/kernels.rs"));
        }
        let root = whole.ancestors().find(|folder| roots.iter().any(|root| root.parent() == Some(folder)));
        let root = root.ok_or_else(|| refused("this is no module of the package that build.rs belongs to"))?;
        let below = whole.strip_prefix(root).unwrap_or(&whole).with_extension("");
        let mut path: Vec<String> = below.iter().map(|name| name.to_string_lossy().into_owned()).collect();
        path.pop_if(|last| last == "mod");
        Ok(Self { root: root.to_owned(), path, host })
    }

    pub fn name(&self) -> String {
        self.path.last().cloned().unwrap_or_default()
    }

    /// Writes the package, and has `compile` build its manifest.
    ///
    /// Most of a program's dependencies cannot be compiled for a GPU, and only rustc can tell which the module names.
    /// So the package starts with none but ours, and gains those that rustc misses.
    pub fn compile<Code>(
        &self,
        target_dir: &Path,
        compile: impl Fn(&Path) -> Result<Code, CudaBuilderError>,
    ) -> Result<Code, CudaBuilderError> {
        // Cargo takes packages of one name and version to be the same, and would watch only the first one's files.
        let folder = target_dir.join(format!("module-{}-{}", self.host.name, self.host.version));
        write(&folder.join("src/lib.rs"), &self.root_file())?;
        write(&folder.join("build.rs"), &build_script())?;
        let (manifest, file) = (self.manifest(), folder.join("Cargo.toml"));
        let mut dependencies = Dependencies::of(&self.host, &manifest, &file, target_dir)?;
        loop {
            dependencies.write_into(&manifest, &file)?;
            let log = match compile(&file) {
                Err(CudaBuilderError::BuildFailed(log)) => without_warnings(&log),
                outcome => return outcome.inspect(|_| dependencies.warn_of_lost_features()),
            };
            let failed = quoted_after(&log, &["could not compile"]).into_iter().find(|name| *name != *self.host.name);
            // Every crate is compiled as `no_std`, so one that needs `std` misses it, or names from its prelude.
            if let Some(failed) = failed.filter(|_| log.contains("`std`") || log.contains("in this scope")) {
                return Err(CudaBuilderError::BuildFailed(dependencies.blame(failed)));
            }
            let missing = quoted_after(&log, &["error[E0425]", "error[E0432]", "error[E0433]", "error[E0463]"]);
            let crates = missing.iter().filter_map(|path| path.split("::").find(|word| !word.is_empty()));
            if !dependencies.add(&crates.collect()) {
                return Err(CudaBuilderError::BuildFailed(if missing.is_empty() { log } else { log + REACH }));
            }
        }
    }

    /// With `#[path]` on the file itself, rustc would look for its own modules beside it.
    /// `constant!` knows the name `__host`.
    fn root_file(&self) -> String {
        let declared =
            self.path.iter().rev().fold(";".to_owned(), |inner, name| format!("{{ pub mod r#{name} {inner} }}"));
        format!("extern crate alloc;\n#[path = {:?}]\nmod __host {declared}\npub use __host::*;\n", self.root)
    }

    /// It has the host's name and version, by which loading tells that the kernels are the host's.
    fn manifest(&self) -> DocumentMut {
        let mut manifest = DocumentMut::new();
        manifest["package"]["name"] = value(self.host.name.as_str());
        manifest["package"]["version"] = value(self.host.version.to_string());
        manifest["package"]["edition"] = value(self.host.edition.as_str());
        manifest["lib"]["name"] = value("kernel_module");
        manifest["workspace"]["resolver"] = value("2");
        manifest
    }
}

/// They are the lints that we turned on for ourselves, and would bury the errors.
fn without_warnings(log: &str) -> String {
    let is_warning = |message: &str| message.split_once(':').is_some_and(|(kind, _)| kind.contains("warning"));
    log.split_inclusive("\n\n").filter(|message| !is_warning(message) || message.contains("error")).collect()
}

/// Gives the module the host's features, and its folders, which `include!` and our macros read.
fn build_script() -> String {
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let folders = ["CARGO_MANIFEST_DIR", "OUT_DIR"].map(|name| format!("cargo::rustc-env={name}={}\n", variable(name)));
    let features = variable("CARGO_CFG_FEATURE");
    let features = features.split_terminator(',').map(|name| format!("cargo::rustc-cfg=feature={name:?}\n"));
    format!("fn main() {{ print!(\"{{}}\", {:?}); }}\n", folders.into_iter().chain(features).collect::<String>())
}
