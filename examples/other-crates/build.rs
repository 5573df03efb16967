fn main() {
    gridstride_builder::CudaBuilder::new("src/kernels.rs").build().unwrap();
}
