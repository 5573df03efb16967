//! glam's vectors, under the names of the structs that they replace.

/// Through its one implementation, `Vec3<u32>` is still a type, and `Vec3 { x, y, z }` a pattern.
pub trait Vectors<T> {
    type Two;
    type Three;
}

impl Vectors<u32> for () {
    type Two = glam::UVec2;
    type Three = glam::UVec3;
}

/// [`glam::UVec2`].
pub type Vec2<T> = <() as Vectors<T>>::Two;
/// [`glam::UVec3`].
pub type Vec3<T> = <() as Vectors<T>>::Three;
