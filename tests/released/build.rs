#![allow(warnings, clippy::all)]

use std::path::PathBuf;

use gridstride_builder::{CudaBuilder, NvvmArch};

fn main() {
    let out_dir = PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    let builder = CudaBuilder::new("kernels").arch(NvvmArch::Compute70).build_args(&["--features", "optional"]);
    assert_eq!(builder.clone().build().unwrap(), out_dir.join("released_kernels.ptx"));
    assert_eq!(builder.copy_to(out_dir.join("copy.ptx")).build().unwrap(), out_dir.join("copy.ptx"));
}
