use gridstride_builder::CudaBuilder;

fn main() {
    CudaBuilder::new("kernels").build().unwrap();
    let fast = std::path::Path::new(&std::env::var_os("OUT_DIR").unwrap()).join("fast.ptx");
    CudaBuilder::new("kernels").fast_math(true).copy_to(fast).build().unwrap();
}
