use cuda_builder::{CudaBuilder, NvvmArch};

fn main() {
    let out_dir = std::path::PathBuf::from(std::env::var("OUT_DIR").unwrap());
    CudaBuilder::new("kernels").arch(NvvmArch::Compute75).copy_to(out_dir.join("kernels.ptx")).build().unwrap();
}
