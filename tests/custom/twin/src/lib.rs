//! A kernel with the name and the parameter sizes of one in `custom-kernels`, which features change.

#![no_std]

#[cfg(feature = "wide")]
type Element = u64;
#[cfg(not(feature = "wide"))]
type Element = u32;

#[gridstride_std::map]
pub fn double(x: &mut Element) {
    *x *= if cfg!(feature = "tripled") { 3 } else { 2 };
}
