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
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    // Compiling these takes minutes, and for the lints the files need only be there.
    println!("cargo:rerun-if-env-changed=CLIPPY_ARGS");
    if env::var_os("CLIPPY_ARGS").is_some() {
        for name in
            ["custom_kernels", "fast_math", "meetings", "copy_of_meetings", "offsets", "shortcuts", "twin", "wide_twin"]
        {
            std::fs::write(out_dir.join(format!("{name}.ptx")), "").unwrap();
        }
        return;
    }
    CudaBuilder::new("kernels").build().unwrap();
    // `include_ptx!` finds a build with `copy_to` too, unless there is one without.
    CudaBuilder::new("meetings").copy_to(out_dir.join("copy_of_meetings.ptx")).build().unwrap();
    CudaBuilder::new("offsets").build().unwrap();
    CudaBuilder::new("shortcuts").fma_contraction(true).build().unwrap();
    CudaBuilder::new("shortcuts").fast_math(true).copy_to(out_dir.join("fast_math.ptx")).build().unwrap();
    CudaBuilder::new("twin").build().unwrap();
    CudaBuilder::new("twin")
        .build_args(&["--features", "wide"])
        .copy_to(out_dir.join("wide_twin.ptx"))
        .build()
        .unwrap();
}
