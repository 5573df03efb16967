//! Runs cargo on the kernel crate.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Artifact, BuildScript, Message};

use crate::error::{on_file, read};
use crate::target::{Target, fingerprint};
use crate::{CudaBuilderError, crash, offsets};

/// For the kernel crate alone.
pub(crate) const KERNEL_FLAGS: [&str; 4] = [
    // The host's build of the same source reports its lints.
    "--cap-lints=allow",
    // Short loops are unrolled as nvcc's are, though each bounds check is an exit. With a limit of 150, a 7-point
    // stencil's loop took twice the registers.
    "-Cllvm-args=-unroll-runtime-multi-exit",
    "-Cllvm-args=-unroll-partial-threshold=110",
    "-Cllvm-args=-unroll-max-count=4",
];

/// Lines alone, with no debug sections for the PTX's parts to share.
pub(crate) const LINE_INFO: &str = "-Cdebuginfo=line-directives-only";

/// What one successful run of cargo made.
pub(crate) struct Run {
    /// The crate that was asked for is the last.
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    /// The compiler's messages.
    pub log: String,
}

impl Run {
    pub fn of(cargo: &mut Command) -> Result<Self, CudaBuilderError> {
        let output = cargo.output().map_err(on_file(cargo.get_program()))?;
        // rustc warns of our own choice of PTX version, which is no concern of the user's.
        let log = String::from_utf8_lossy(&output.stderr);
        let log = log.split_inclusive("\n\n").filter(|message| !message.contains("`-Ctarget-feature`: `ptx")).collect();
        let mut run = Self { artifacts: Vec::new(), scripts: Vec::new(), log };
        for message in Message::parse_stream(&output.stdout[..]) {
            match message {
                Ok(Message::CompilerArtifact(artifact)) => run.artifacts.push(artifact),
                Ok(Message::BuildScriptExecuted(script)) => run.scripts.push(script),
                _ => {}
            }
        }
        match output.status.success() && !run.artifacts.is_empty() {
            true => Ok(run),
            false => Err(CudaBuilderError::BuildFailed(run.log)),
        }
    }

    pub fn kernel_crate(&self) -> &Artifact {
        &self.artifacts[self.artifacts.len() - 1]
    }
}

/// The files that rustc is asked to write, under names of our own.
pub(crate) struct Outputs(PathBuf);

impl Outputs {
    /// Clears the folder, so that an earlier build's file cannot be taken for this one's.
    pub fn new(folder: PathBuf) -> Result<Self, CudaBuilderError> {
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).map_err(on_file(&folder))?;
        Ok(Self(folder))
    }

    pub fn flag(&self, kind: &str) -> String {
        format!("--emit={kind}={}", self.0.join(kind).display())
    }

    pub fn read(&self, kind: &str) -> Result<String, CudaBuilderError> {
        read(&self.0.join(kind))
    }
}

pub(crate) struct Compiled {
    pub run: Run,
    pub ptx: String,
    /// The optimised LLVM code, which says some things that the PTX has lost.
    pub llvm: String,
    pub bitcode: Option<Vec<u8>>,
    /// rustc's list of the files and variables that the kernel crate itself read.
    pub dep_info: String,
}

/// All that a build needs but its features.
pub(crate) struct Job<'a> {
    pub manifest: &'a Path,
    pub target_dir: &'a Path,
    pub is_compiler_tested: bool,
    pub flags: Vec<String>,
    pub emits_bitcode: bool,
    pub args: Vec<String>,
    /// For the kernel crate alone.
    pub own_flags: Vec<&'a str>,
}

impl Job<'_> {
    /// A folder for this crate's own files.
    pub fn folder(manifest: &Path, target_dir: &Path) -> PathBuf {
        target_dir.join(format!("crate-{}", fingerprint(&manifest)))
    }

    pub fn compile(&self, feature_args: &[String]) -> Result<Compiled, CudaBuilderError> {
        if self.is_compiler_tested {
            let compiled = self.compile_with(feature_args, &[])?;
            if !offsets::has_wrapping_index(&compiled.llvm) {
                return Ok(compiled);
            }
        }
        self.compile_with(feature_args, &[offsets::PASS_OFF])
    }

    fn compile_with(&self, feature_args: &[String], flags: &[&str]) -> Result<Compiled, CudaBuilderError> {
        let outputs = Outputs::new(Self::folder(self.manifest, self.target_dir).join("out"))?;
        let emit = |kinds: &[&str]| {
            let mut cargo = Target::cargo("rustc", self.manifest, self.target_dir, &self.flags);
            cargo
                .arg("--crate-type=cdylib")
                .args(&self.args)
                .args(feature_args)
                .arg("--")
                .args(KERNEL_FLAGS)
                .args(&self.own_flags)
                .args(flags);
            Run::of(cargo.args(kinds.iter().map(|kind| outputs.flag(kind))))
        };
        let kinds = ["asm", "llvm-ir", "dep-info"].into_iter().chain(self.emits_bitcode.then_some("llvm-bc"));
        let bitcode = outputs.0.join("llvm-bc");
        let run = emit(&Vec::from_iter(kinds)).map_err(|error| match error {
            CudaBuilderError::BuildFailed(log) if crash::is_in_back_end(&log) => {
                let llvm = emit(&["llvm-ir"]).and_then(|_| outputs.read("llvm-ir")).unwrap_or_default();
                CudaBuilderError::BuildFailed(crash::explain(&log, &llvm))
            }
            other => other,
        })?;
        Ok(Compiled {
            run,
            ptx: outputs.read("asm")?,
            llvm: outputs.read("llvm-ir")?,
            bitcode: self.emits_bitcode.then(|| fs::read(&bitcode)).transpose().map_err(on_file(&bitcode))?,
            dep_info: outputs.read("dep-info")?,
        })
    }
}
