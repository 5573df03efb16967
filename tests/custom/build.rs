use std::env;
use std::path::PathBuf;

use gridstride_builder::CudaBuilder;

fn main() {
    println!("cargo:rerun-if-env-changed=GRIDSTRIDE_DEVICE");
    let wants_gpu = env::var("GRIDSTRIDE_DEVICE").is_ok_and(|name| name.trim().to_lowercase().starts_with("gpu"));
    if !wants_gpu && env::var_os("CARGO_FEATURE_PTX").is_none() {
        return;
    }
    println!("cargo:rustc-cfg=has_ptx");
    for folder in ["kernels", "meetings", "twin"] {
        CudaBuilder::new(folder).build().unwrap();
    }
    let other_build = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("wide_twin.ptx");
    CudaBuilder::new("twin").build_args(&["--features", "wide"]).copy_to(other_build).build().unwrap();
}
