//! Packs the tests, examples and benchmarks for a GPU machine that has no Rust.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use cargo_metadata::Message;

use crate::output_of;

const PACK: &str = "gpu-pack";
const SCRIPTS: [&str; 10] = [
    "benches/run",
    "benches/peers.cu",
    "benches/peers.cuh",
    "benches/primitives.cuh",
    "benches/stencils.cuh",
    "benches/ports/ports.cu",
    "benches/ports/programs.cuh",
    "benches/ports/terms.cuh",
    "benches/torch_peers.py",
    "benches/compare.py",
];

pub fn pack() -> Result<()> {
    if Path::new(PACK).exists() {
        fs::remove_dir_all(PACK)?;
    }
    fs::create_dir_all(PACK)?;
    let tests = "test --no-run -p gridstride -p gridstride-cli -p custom --features custom/ptx,gridstride/half,gridstride/ndarray \
                 --test library --test features --test gpu --test program --test released --test custom --test faults --test shortcuts";
    let has_mpi = Command::new("mpicc").arg("--version").output().is_ok();
    let with_mpi = if has_mpi { " --features mpi --bench halo" } else { "" };
    let tested = [
        ("library", "test-library"),
        ("features", "test-features"),
        ("gpu", "test-gpu"),
        ("program", "test-program"),
        ("released", "test-released-program"),
        ("custom", "test-custom"),
        ("faults", "test-faults"),
        ("shortcuts", "test-shortcuts"),
        ("gridstride", "tested-program"),
        ("halo", "halo"),
    ];
    build(&format!("{tests}{with_mpi}"), &tested)?;
    build("test --no-run -p released", &[("released", "test-released")])?;
    let timed = "build --release -p gridstride-cli -p custom --features custom/ptx --bin gridstride --bench overheads --bench cpu";
    build(timed, &[("gridstride", "gridstride"), ("overheads", "overheads"), ("cpu", "cpu-bench")])?;

    build("build -p ports", &[("ports", "ports")])?;

    let examples = "--manifest-path examples/Cargo.toml --target-dir target";
    let checked = [
        "conjugate-gradient",
        "histogram",
        "monte-carlo",
        "other-crates",
        "reaction-diffusion",
        "rust-cuda",
        "seismic",
    ];
    build(&format!("build {examples}"), &checked.map(|name| (name, name)))?;
    build(&format!("build --release {examples} -p patterns"), &[("patterns", "patterns")])?;
    for script in SCRIPTS.map(Path::new) {
        fs::copy(script, Path::new(PACK).join(script.file_name().unwrap_or_default()))?;
    }
    fs::create_dir(Path::new(PACK).join("cpu"))?;
    for script in ["cpu/run", "cpu/peers.c", "cpu/peers.py"] {
        fs::copy(Path::new("benches").join(script), Path::new(PACK).join(script))?;
    }
    println!("Copy {PACK}/ to the GPU machine, and there run {PACK}/run.");
    Ok(())
}

/// Runs cargo, and packs each of the `wanted` targets under its second name.
fn build(arguments: &str, wanted: &[(&str, &str)]) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments.split_whitespace()).arg("--message-format=json-render-diagnostics");
    let output = cargo.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "`cargo {arguments}` failed");
    for message in Message::parse_stream(&output.stdout[..]) {
        if let Message::CompilerArtifact(artifact) = message?
            && let Some(program) = artifact.executable
            && let Some((_, name)) = wanted.iter().find(|names| names.0 == artifact.target.name)
        {
            output_of(Command::new("strip").arg(program).arg("-o").arg(Path::new(PACK).join(name)))?;
        }
    }
    Ok(())
}
