//! Tests of all that a user's kernel crate can do, and of what it is told when it goes wrong.

pub static PTX: gridstride::Ptx = gridstride::include_ptx!("conformance_kernels");
