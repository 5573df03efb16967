//! Provides the built-in kernels' PTX, and a `libcuda` for the linker.
//!
//! The PTX in `ptx/` is used while it matches the kernels' sources. `GRIDSTRIDE_PTX=compile`
//! compiles them regardless, and `GRIDSTRIDE_PTX=shipped` never does.

#[path = "toolchain/shipping.rs"]
mod shipping;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    if let Err(error) = run() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

/// In a toolkit, or where the linker looks by itself.
fn finds_real_libcuda() -> bool {
    for name in ["CUDA_LIBRARY_PATH", "CUDA_PATH", "CUDA_ROOT", "CUDA_TOOLKIT_ROOT_DIR", "LIBRARY_PATH"] {
        println!("cargo:rerun-if-env-changed={name}");
    }
    if env::var_os("HOST") != env::var_os("TARGET") {
        return false;
    }
    let name = if cfg!(windows) { "cuda.lib" } else { "libcuda.so" };
    let mut linker = Command::new(env::var_os("RUSTC_LINKER").unwrap_or_else(|| "cc".into()));
    let answer = linker.arg(format!("-print-file-name={name}")).output().map(|output| output.stdout);
    let by_itself = PathBuf::from(String::from_utf8_lossy(&answer.unwrap_or_default()).trim());
    let in_toolkits = find_cuda_helper::find_cuda_lib_dirs().into_iter().map(|folder| folder.join(name));
    let found = in_toolkits.chain([by_itself]).find(|file| file.is_absolute() && file.is_file());
    // It may be taken away again.
    found.inspect(|file| println!("cargo:rerun-if-changed={}", file.display())).is_some()
}

fn run() -> Result<(), Box<dyn Error>> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    // cust links `libcuda`. host/driver/functions.rs defines all that it calls, so an empty archive will do. A real one
    // must not be hidden: the linker drops it unless the program calls a newer function.
    if !finds_real_libcuda() {
        for name in ["libcuda.a", "cuda.lib"] {
            fs::write(out_dir.join(name), "!<arch>\n")?;
        }
        println!("cargo:rustc-link-search=native={}", out_dir.display());
    }

    println!("cargo:rerun-if-env-changed=GRIDSTRIDE_PTX");
    println!("cargo:rerun-if-changed=ptx");
    let root = Path::new("");
    // A published package has no kernel sources, and depends on the exact version that it was made from.
    let has_sources = root.join(shipping::KERNELS).exists();
    if has_sources {
        shipping::SOURCES.iter().for_each(|source| println!("cargo:rerun-if-changed={source}"));
    }
    let use_shipped = match env::var("GRIDSTRIDE_PTX").unwrap_or_default().as_str() {
        "" => !has_sources || shipping::is_fresh(root)?,
        "shipped" => true,
        "compile" => false,
        other => return Err(format!("GRIDSTRIDE_PTX is `{other}`; it can be `shipped` or `compile`").into()),
    };
    let modules = if use_shipped { shipping::shipped_modules(root)? } else { shipping::declared_modules(root)? };
    let mut list = String::new();
    for module in &modules {
        let file = shipping::file_name(module);
        list += &format!("Module {{ name: {module:?}, gzipped: include_bytes!({file:?}) }},\n");
        if use_shipped {
            fs::write(out_dir.join(&file), fs::read(root.join("ptx").join(&file))?)?;
        } else {
            let ptx = shipping::compile(root, module, &out_dir.join("nvptx")).map_err(|error| {
                format!("The shipped PTX does not match the kernels' sources, so they must be compiled.\n{error}")
            })?;
            fs::write(out_dir.join(&file), shipping::compress(&ptx)?)?;
        }
    }
    Ok(fs::write(out_dir.join("modules.rs"), format!("[{list}]"))?)
}
