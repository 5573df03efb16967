//! The project's own chores: `cargo xtask TASK`.

mod pack;
mod ptx;
#[path = "../../ptx/shipping.rs"]
mod shipping;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask TASK
  refresh-ptx   compile the built-in kernels into ptx/
  check-ptx     compile them and fail if ptx/ differs; assemble ptx/ and fail on spills (needs ptxas)
  pack          put the tests, examples and benchmarks in gpu-pack/, for a machine with no Rust";

fn main() -> Result<()> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    match std::env::args().nth(1).as_deref() {
        Some("refresh-ptx") => ptx::refresh(),
        Some("check-ptx") => ptx::check(),
        Some("pack") => pack::pack(),
        _ => bail!(USAGE),
    }
}

/// Runs a command to its successful end, and returns what it printed on both outputs.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{command:?} failed:\n{text}");
    Ok(text)
}
