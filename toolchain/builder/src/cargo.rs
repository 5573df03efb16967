//! Runs cargo on the kernel crate, for rustc's own NVPTX back end.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cargo_metadata::{Artifact, Message};

use crate::error::on_file;
use crate::toolchain::Toolchain;
use crate::{CudaBuilder, CudaBuilderError};

const TARGET: &str = "nvptx64-nvidia-cuda";

/// For every crate of the build.
const RUSTFLAGS: [&str; 4] = [
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // This pass copies a barrier into both arms of a branch: rust-lang/rust#137086.
    "-Zmir-enable-passes=-JumpThreading",
    // The PTX is the product, so nothing is linked.
    "-Clinker=true",
];

/// For the kernel crate alone. The host's build of the same source reports its lints.
const KERNEL_FLAGS: [&str; 3] = ["--emit=asm", "-Zcrate-attr=no_std", "--cap-lints=allow"];

/// Overrides the user's profile. Without fat LTO, code from other crates would be missing.
const PROFILE: [(&str, &str); 5] =
    [("LTO", "fat"), ("CODEGEN_UNITS", "1"), ("OPT_LEVEL", "3"), ("DEBUG", "false"), ("INCREMENTAL", "false")];

/// What the outer build set for the host, and must not reach the GPU's build.
const HOST_ONLY: [&str; 4] = ["RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_TARGET", "CARGO_BUILD_BUILD_DIR"];

pub(crate) struct Compiled {
    /// The name of the crate's library.
    pub name: String,
    pub ptx: String,
    /// The sources and manifests of the crate and of its path dependencies.
    pub sources: BTreeSet<PathBuf>,
}

pub(crate) fn compile(
    settings: &CudaBuilder,
    toolchain: &Toolchain,
    manifest: &Path,
    target_dir: &Path,
) -> Result<Compiled, CudaBuilderError> {
    // Held until the PTX has been read, since another build may write a file of the same name.
    let lock = fs::create_dir_all(target_dir).and_then(|()| fs::File::create(target_dir.join("builder.lock")));
    let _lock = lock.and_then(|file| file.lock().map(|()| file)).map_err(on_file(target_dir))?;
    let cargo = env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    let arch = format!("-Ctarget-cpu=sm_{}", settings.arch as u32);
    let mut command = Command::new(&cargo);
    command
        .args(["rustc", "--release", "--lib", "--crate-type=cdylib", "--target", TARGET])
        .args(["-Zbuild-std=core,alloc", "--message-format=json-render-diagnostics", "--quiet"])
        .arg("--manifest-path")
        .arg(manifest)
        .arg("--target-dir")
        .arg(target_dir)
        .args(&settings.build_args)
        .arg("--")
        .args(KERNEL_FLAGS)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", &toolchain.library)
        .env("CARGO_ENCODED_RUSTFLAGS", [&RUSTFLAGS[..], &[&arch]].concat().join("\x1f"))
        .envs(PROFILE.map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)));
    HOST_ONLY.iter().for_each(|variable| _ = command.env_remove(variable));
    let output = command.output().map_err(on_file(cargo))?;

    let artifacts: Vec<Artifact> = Message::parse_stream(&output.stdout[..])
        .filter_map(|message| match message {
            Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
            _ => None,
        })
        .collect();
    let Some(kernels) = artifacts.last().filter(|_| output.status.success()) else {
        return Err(CudaBuilderError::BuildFailed(String::from_utf8_lossy(&output.stderr).into()));
    };
    let name = kernels.target.name.replace('-', "_");
    let folder = target_dir.join(TARGET).join("release");
    let assembly = folder.join(format!("deps/{name}.s"));
    let ptx = fs::read_to_string(&assembly).map_err(on_file(&assembly))?;

    // Cargo's own list of inputs covers `#[path]` modules and `include!`, in dependencies too.
    let dep_info = folder.join(format!("{name}.d"));
    let mut sources = inputs(&fs::read_to_string(&dep_info).map_err(on_file(&dep_info))?);
    let local = artifacts.iter().filter(|artifact| artifact.package_id.repr.starts_with("path+"));
    sources.extend(local.map(|artifact| artifact.manifest_path.clone().into()));
    sources.retain(|source| !source.starts_with(&toolchain.library) && !source.starts_with(target_dir));
    Ok(Compiled { name, ptx, sources })
}

/// The prerequisites of a Makefile rule, in which a space within a path is escaped.
fn inputs(rule: &str) -> BTreeSet<PathBuf> {
    let list = rule.lines().next().and_then(|line| line.split_once(": ")).map_or("", |rule| rule.1);
    list.replace("\\ ", "\0").split(' ').map(|path| path.replace('\0', " ").into()).collect()
}
