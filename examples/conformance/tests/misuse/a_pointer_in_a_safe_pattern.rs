#[gridstride_std::map]
fn fill(y: *mut f32) {}

fn main() {}
