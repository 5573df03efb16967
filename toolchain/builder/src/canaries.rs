//! Tries an untested compiler on small kernels, one for each way in which compilers have gone wrong.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use crate::cargo::{KERNEL_FLAGS, Outputs, Run};
use crate::error::{on_file, read, write};
use crate::ptx::{self, Module};
use crate::target::{TRIPLE, Target, fingerprint};
use crate::toolchain::{self, TESTED, Toolchain, UNTESTED_VARIABLE};
use crate::{CudaBuilderError, warn};

const SOURCE: &str = include_str!("canary_kernels.rs");

/// A kernel, a text, how often the kernel's PTX must hold it, and what it means if not.
const EXPECTED: [(&str, &str, usize, &str); 13] = [
    ("barrier_in_a_function", "barrier.sync", 1, "copies a barrier into the arms of a branch, which can hang a GPU"),
    ("barrier_out_of_line", "\tcall", 1, "copies a call that leads to a barrier, which can hang a GPU"),
    ("barrier_behind_a_pointer", "\tcall", 1, "copies a call that leads to a barrier, which can hang a GPU"),
    ("shuffle_in_a_function", "shfl.sync", 1, "copies a shuffle into the arms of a branch, which can hang a GPU"),
    ("lock", "atom.acquire", 1, "drops the ordering of an atomic swap"),
    ("lock", "atom.release", 1, "drops the ordering of an atomic subtraction"),
    ("wrapping_index", "+4]", 0, "takes an index that wraps to be one more than the last"),
    ("arithmetic", "mul.rn.f32", 1, "lets a product be fused with a sum, which changes their bits"),
    ("arithmetic", "div.rn.f32", 1, "divides approximately"),
    ("remainder", "gridstride_remainder_f64", 1, "writes `%` on floats in a way that is not known to be exact"),
    ("two_shared_arrays", "shared$0", 1, "loses a shared array"),
    ("two_shared_arrays", "shared$1", 1, "merges two shared arrays"),
    ("two_shared_arrays", ".maxntid 64", 1, "loses a kernel's launch bounds"),
];

/// Goes on with a warning, or refuses, if the compiler is untested. `run` built the kernel crate.
pub(crate) fn check(toolchain: &Toolchain, target: &Target, run: &Run) -> Result<(), CudaBuilderError> {
    if toolchain.is_tested() || env::var_os(UNTESTED_VARIABLE).is_some() {
        return Ok(());
    }
    let version = toolchain.version();
    let refuse = |reason: &str| CudaBuilderError::UntestedCompiler(format!("{version}, which {reason}"));
    let is_std = |artifact: &&cargo_metadata::Artifact| {
        artifact.target.name == "gridstride_std" && artifact.filenames.iter().any(|file| file.as_str().contains(TRIPLE))
    };
    let library = run.artifacts.iter().find(is_std).and_then(|artifact| artifact.filenames.first());
    let library = library.ok_or_else(|| refuse("cannot be tried out, since the kernels do not use gridstride-std."))?;

    let folder = target.sysroot.join(format!("canaries-{}", fingerprint(&(SOURCE, library))));
    let passed = folder.join("passed.ptx");
    if read(&passed).is_err() {
        let ptx = compile(target, run, library.as_std_path(), &folder)
            .map_err(|error| refuse(&format!("does not compile our trial kernels: {error}")))?;
        let module = Module::parse(&ptx.replace("// gridstride", "//"));
        for (name, text, count, reason) in EXPECTED {
            let lines = module.kernels().filter(|kernel| kernel.name == name).flat_map(|kernel| &kernel.lines);
            if lines.filter(|line| line.text.contains(text)).count() != count {
                return Err(refuse(&format!("{reason}.")));
            }
        }
        write(&passed, &ptx)?;
    }
    warn(&format!(
        "gridstride has been tested with Rust {}, and this is Rust {version}. It has none of the faults that \
         we know, but test your kernels on a GPU.",
        TESTED.join(" and ")
    ));
    Ok(())
}

/// Calls rustc itself, with the `gridstride-std` that cargo has built already.
fn compile(target: &Target, run: &Run, library: &Path, folder: &Path) -> Result<String, CudaBuilderError> {
    let (source, outputs) = (folder.join("canaries.rs"), Outputs::new(folder.join("out"))?);
    write(&source, SOURCE)?;
    let files = run.artifacts.iter().flat_map(|artifact| &artifact.filenames);
    let folders: BTreeSet<_> = files.filter_map(|file| file.parent()).collect();
    let mut rustc = toolchain::rustc();
    rustc
        .arg(&source)
        .args(["--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Clto=fat", "-Ccodegen-units=1"])
        .args(["--target", TRIPLE, "--out-dir"])
        .arg(folder)
        .args(target.flags())
        .args(KERNEL_FLAGS)
        .arg(crate::offsets::PASS_OFF)
        // Unless it links, rustc takes in no other crate's code.
        .arg("--emit=link")
        .args(["asm", "llvm-ir"].map(|kind| outputs.flag(kind)))
        .arg(format!("--extern=gridstride_std={}", library.display()))
        .args(folders.iter().map(|folder| format!("-Ldependency={folder}")))
        .env("RUSTC_BOOTSTRAP", "1")
        .env_remove("CARGO_MANIFEST_DIR");
    let output = rustc.output().map_err(on_file(rustc.get_program()))?;
    if !output.status.success() {
        return Err(CudaBuilderError::BuildFailed(String::from_utf8_lossy(&output.stderr).into()));
    }
    ptx::finish(&outputs.read("asm")?, &outputs.read("llvm-ir")?, &[], ptx::Shortcuts::default())
}

/// Adds to a failed build's messages that the compiler may be at fault.
pub(crate) fn blame_untested(toolchain: &Toolchain, error: CudaBuilderError) -> CudaBuilderError {
    match error {
        CudaBuilderError::BuildFailed(log) if !toolchain.is_tested() => CudaBuilderError::BuildFailed(format!(
            "{log}\nThis is Rust {}. If the kernels are not at fault, pin Rust {} in rust-toolchain.toml.",
            toolchain.version(),
            TESTED.join(" or ")
        )),
        other => other,
    }
}
