//! Refreshes and checks the PTX that ships with the library.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use flate2::read::GzDecoder;

use crate::{output_of, shipping};

/// Its own, since the builder locks it, and CI runs other builds meanwhile.
const TARGET_DIR: &str = "target/nvptx-shipped";

fn compile(module: &str) -> Result<String> {
    shipping::compile(Path::new(""), module, Path::new(TARGET_DIR)).map_err(|error| anyhow!("{error}"))
}

fn shipped_path(module: &str) -> String {
    format!("ptx/{}", shipping::file_name(module))
}

fn declared_modules() -> Result<BTreeSet<String>> {
    shipping::declared_modules(Path::new("")).map_err(|error| anyhow!("{error}"))
}

pub fn refresh_one(module: &str) -> Result<()> {
    Ok(fs::write(shipped_path(module), shipping::compress(&compile(module)?)?)?)
}

pub fn refresh() -> Result<()> {
    let modules = declared_modules()?;
    modules.iter().try_for_each(|module| refresh_one(module))?;
    for module in shipping::shipped_modules(Path::new(""))?.difference(&modules) {
        fs::remove_file(shipped_path(module))?;
    }
    Ok(fs::write(shipping::FINGERPRINT_FILE, shipping::fingerprint(Path::new(""))? + "\n")?)
}

pub fn check() -> Result<()> {
    const ADVICE: &str = "run `cargo xtask refresh-ptx`";
    ensure!(shipping::is_fresh(Path::new(""))?, "the kernels' sources have changed; {ADVICE}");
    let modules = declared_modules()?;
    ensure!(shipping::shipped_modules(Path::new(""))? == modules, "the list of modules has changed; {ADVICE}");
    for module in &modules {
        let shipped = io::read_to_string(GzDecoder::new(File::open(shipped_path(module))?))?;
        ensure!(shipped == compile(module)?, "{} is not what the sources compile to; {ADVICE}", shipped_path(module));
        let ptx = format!("{TARGET_DIR}/{module}.ptx");
        let report = output_of(Command::new("ptxas").args(["-v", "-arch=sm_90", &ptx, "-o", &format!("{ptx}.cubin")]))?;
        let kernels = local_memory(&report);
        ensure!(kernels.len() == shipped.matches(".entry ").count(), "cannot read ptxas's report:\n{report}");
        for (kernel, usage) in &kernels {
            let is_clean = usage.split(", ").all(|part| part.starts_with("0 bytes"));
            ensure!(is_clean, "{module}: `{kernel}` uses local memory: {usage}");
        }
        println!("{module}: {} kernels match their sources, and none uses local memory", kernels.len());
    }
    Ok(())
}

/// Each function's name, and its line about stack frames and spills.
fn local_memory(report: &str) -> Vec<(&str, &str)> {
    let sections = report.split("Function properties for ").skip(1);
    sections.filter_map(|section| Some((section.lines().next()?, section.lines().nth(1)?.trim()))).collect()
}
