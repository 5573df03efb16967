use gridstride::{Buffer, Launcher};
use gridstride_std::launch::{Map, Ptr, PtrMut, Value};

type Scale = Launcher<Map<(Value<f32>, Ptr<f32>, PtrMut<f32>), 1>>;

pub fn run(scale: Scale, x: &Buffer<f32>) {
    _ = scale.run((2f32, x));
}

fn main() {}
