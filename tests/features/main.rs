//! The features `half` and `ndarray`, on the device that `GRIDSTRIDE_DEVICE` names.

#[path = "../library/catalogue.rs"]
mod catalogue;
mod halves;
mod ndarray;
#[allow(dead_code, unused_imports, unused_macros, reason = "the library's tests use the rest")]
#[path = "../library/support.rs"]
mod support;
