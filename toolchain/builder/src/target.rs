//! rustc's own NVPTX back end: its flags, and a build of `core` and `alloc` for it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::CudaBuilderError;
use crate::arch::Processor;
use crate::cargo::Run;
use crate::error::{on_file, write};
use crate::toolchain::Toolchain;

pub(crate) const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// For every crate of the build.
const FLAGS: [&str; 6] = [
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // These two stop a barrier, or a call that leads to one, from being copied into both arms of a
    // branch: rust-lang/rust#137086.
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-simplifycfg-max-small-block-size=-1",
    // This pass takes `x[i + 1]` to follow `x[i]` even if a narrow `i` wraps, or is a `bool`. That breaks `sort`.
    "-Cllvm-args=-opt-disable=slsr",
    // There is no library to call for `u128 as f64`.
    "-Cllvm-args=-expand-fp-convert-bits=64",
];

/// For every crate but `core` and `alloc`.
const ABOVE_THE_SYSROOT: [&str; 4] = [
    // A crate that needs nothing of `std` may not say so.
    "-Zcrate-attr=no_std",
    // With `allow`, cargo would miss the warnings from which it learns about the target.
    "--cap-lints=warn",
    "-Aunused_attributes",
    "-Aexplicit_builtin_cfgs_in_flags",
];

/// Overrides the user's profile. Without fat LTO, code from other crates would be missing.
const PROFILE: [(&str, &str); 5] =
    [("LTO", "fat"), ("CODEGEN_UNITS", "1"), ("OPT_LEVEL", "3"), ("DEBUG", "false"), ("INCREMENTAL", "false")];

/// What the outer build set for the host, and must not reach the GPU's build.
const HOST_ONLY: [&str; 3] = ["RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_TARGET"];

/// One compiler, set up for one generation of GPUs.
pub(crate) struct Target {
    flags: Vec<String>,
    /// Holds `core` and `alloc`, and belongs to this compiler and these flags alone.
    pub sysroot: PathBuf,
    /// A script in place of the program `true`, which Windows lacks.
    idle_linker: Option<PathBuf>,
}

impl Target {
    pub fn new(toolchain: &Toolchain, processor: &Processor, target_dir: &Path) -> Self {
        let mut flags: Vec<String> = FLAGS.map(str::to_owned).into();
        // The PTX is the product, so nothing is linked.
        let idle_linker = cfg!(windows).then(|| target_dir.join("link-nothing.bat"));
        flags.push(format!("-Clinker={}", idle_linker.as_deref().unwrap_or(Path::new("true")).display()));
        flags.push(format!("-Ctarget-cpu={}", processor.name));
        // A packed static that holds a reference needs PTX 7.1. Later generations start above it.
        flags.extend((processor.capability <= 86).then(|| "-Ctarget-feature=+ptx71".to_owned()));
        let sysroot = target_dir.join(format!("sysroot-{}", fingerprint(&(toolchain, &flags))));
        Self { flags, sysroot, idle_linker }
    }

    /// What rustc needs to compile a crate for the GPU.
    pub fn flags(&self) -> Vec<String> {
        [&self.flags[..], &ABOVE_THE_SYSROOT.map(str::to_owned), &[format!("--sysroot={}", self.sysroot.display())]]
            .concat()
    }

    /// A cargo command for the GPU, which keeps all its files in `target_dir`.
    pub fn cargo(subcommand: &str, manifest: &Path, target_dir: &Path, flags: &[String]) -> Command {
        let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        command
            .args([subcommand, "--release", "--lib", "--target", TRIPLE])
            .args(["--message-format=json-render-diagnostics", "--quiet"])
            .arg("--manifest-path")
            .arg(manifest)
            .arg("--target-dir")
            .arg(target_dir)
            // A configured folder is the outer build's too, which holds the lock on it.
            .env("CARGO_BUILD_BUILD_DIR", target_dir)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
            .envs(PROFILE.map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)));
        HOST_ONLY.iter().for_each(|variable| _ = command.env_remove(variable));
        command
    }

    /// Builds the sysroot, unless it is there. `-Zbuild-std` would want the dependencies of all of
    /// `std`, which a vendored project lacks.
    pub fn prepare(&self, toolchain: &Toolchain) -> Result<(), CudaBuilderError> {
        self.idle_linker.iter().try_for_each(|script| write(script, "@exit /b 0\r\n"))?;
        let libraries = self.sysroot.join("lib/rustlib").join(TRIPLE).join("lib");
        if libraries.is_dir() {
            return Ok(());
        }
        let (project, alloc) = (self.sysroot.join("project"), toolchain.library.join("alloc"));
        let alloc = toml_edit::value(alloc.to_string_lossy().into_owned());
        let manifest = project.join("Cargo.toml");
        write(&project.join("src/lib.rs"), "#![feature(no_core)]\n#![no_core]\n")?;
        write(
            &manifest,
            &format!(
                "package = {{ name = 'sysroot', edition = '2024' }}\ndependencies.alloc.path = {alloc}\n[workspace]\n"
            ),
        )?;
        let flags = [&self.flags[..], &["-Zforce-unstable-if-unmarked".to_owned()]].concat();
        let run = Run::of(Self::cargo("build", &manifest, &project, &flags).arg("--offline"))?;

        // Renamed when whole, so that an interrupted build is not taken for a finished one.
        let draft = libraries.with_file_name("draft");
        fs::create_dir_all(&draft).map_err(on_file(&draft))?;
        let files = run.artifacts.iter().flat_map(|artifact| &artifact.filenames);
        for file in files.filter(|file| matches!(file.extension(), Some("rlib" | "rmeta"))) {
            fs::copy(file, draft.join(file.file_name().unwrap_or_default())).map_err(on_file(file))?;
        }
        fs::rename(&draft, &libraries).and_then(|()| fs::remove_dir_all(&project)).map_err(on_file(&self.sysroot))
    }
}

/// A name for a folder that holds what depends on `value`.
pub(crate) fn fingerprint(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
