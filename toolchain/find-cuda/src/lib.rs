//! Through `[patch.crates-io]`, this takes the place of the crate that cust's build scripts call. That one panics
//! unless it finds a CUDA toolkit. This one finds a toolkit if there is one, and gridstride needs none.

use std::env;
use std::path::PathBuf;

const ROOT_VARIABLES: [&str; 3] = ["CUDA_PATH", "CUDA_ROOT", "CUDA_TOOLKIT_ROOT_DIR"];
const LIBRARY_VARIABLE: &str = "CUDA_LIBRARY_PATH";

/// Has the linker look for `libcuda`, and in any toolkit.
pub fn include_cuda() {
    for folder in find_cuda_lib_dirs() {
        println!("cargo:rustc-link-search=native={}", folder.display());
    }
    println!("cargo:rustc-link-lib=dylib=cuda");
    for name in ROOT_VARIABLES.into_iter().chain([LIBRARY_VARIABLE]) {
        println!("cargo:rerun-if-env-changed={name}");
    }
}

fn roots() -> impl Iterator<Item = PathBuf> {
    let named = ROOT_VARIABLES.into_iter().filter_map(env::var_os).map(PathBuf::from);
    named.chain(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from))
}

/// A toolkit's top folder.
pub fn find_cuda_root() -> Option<PathBuf> {
    roots().find(|root| root.join("include/cuda.h").is_file())
}

/// The folders that hold a toolkit's libraries.
pub fn find_cuda_lib_dirs() -> Vec<PathBuf> {
    let named = env::var_os(LIBRARY_VARIABLE).unwrap_or_default();
    let roots = env::split_paths(&named).filter(|root| root.is_absolute()).chain(roots());
    let folders = roots.flat_map(|root| ["lib64", "lib64/stubs", "lib/stubs", "lib/x64"].map(|inner| root.join(inner)));
    folders.filter(|folder| folder.is_dir()).collect()
}
