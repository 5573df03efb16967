//! The project's own chores: `cargo xtask TASK`.

mod pack;
mod ptx;
#[path = "../../toolchain/shipping.rs"]
mod shipping;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask TASK
  refresh-ptx [MODULE...]
                compile the built-in kernels into ptx/. If only some are, build with GRIDSTRIDE_PTX=shipped
  check-ptx     compile them and fail if ptx/ differs; assemble ptx/ and fail on spills (needs ptxas)
  compile CRATE TARGET_DIR
                compile any kernel crate, and print the path of its PTX
  pack          put the tests, examples and benchmarks in gpu-pack/, for a machine with no Rust";

fn main() -> Result<()> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    let words: Vec<String> = std::env::args().skip(1).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["refresh-ptx"] => ptx::refresh(),
        ["refresh-ptx", ref modules @ ..] => modules.iter().try_for_each(|module| ptx::refresh_one(module)),
        ["check-ptx"] => ptx::check(),
        ["compile", kernels, target_dir] => {
            println!("{}", gridstride_builder::CudaBuilder::new(kernels).target_dir(target_dir).build()?.display());
            Ok(())
        }
        ["pack"] => pack::pack(),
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
