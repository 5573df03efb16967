//! Explicit CUDA kernels written in Rust, which also run on the CPU with the same bits.
//!
//! ```
//! use gridstride::Device;
//!
//! let device = Device::auto()?;
//! let x = device.upload(&[1.0f32, 2.0, 3.0])?;
//! let mut y = device.upload(&[1.0f32; 3])?;
//! device.axpy(2.0, &x, &mut y)?; // queued; the data stays on the device
//! assert_eq!(device.sum(&y)?, 15.0); // only the scalar comes back
//! # Ok::<(), gridstride::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | move data, reduce it and multiply matrices | [`Device`], [`Buffer`] |
//! | step a field in time | [`Solver`], [`Stencil`], [`Sides`], [`Field`] |
//! | run a kernel of your own | [`include_ptx!`], [`Device::load`], [`Launcher`] |
//! | launch the textbook kernels | [`kernels`] |
//! | test against the CPU | [`mod@reference`], [`Device::cpu_checked`], [`Device::compare_with_cpu`], the feature `testing` |
//! | overlap work and cut launch costs | [`Device::new_stream`], [`Pinned`], [`Graph`] |

// From the top layer to the bottom one. Each imports only from those after it.
#[cfg(feature = "testing")]
pub mod testing;

mod solver;

mod ops;

mod launch;

mod memory;

mod device;

mod backend;

mod driver;

pub mod reference;

mod types;

pub use bytemuck::Pod;
/// The `cust` that gridstride is built on. Through this path it too starts without a driver.
pub use cust;
pub use gridstride_cpu::{Fault, FaultKind};
pub use gridstride_kernels::exact::ExactSum;
pub use gridstride_kernels::reducers::Stats;
/// The `half` whose `f16` and `bf16` are numbers here.
#[cfg(feature = "half")]
pub use gridstride_std::half;
/// The types of a kernel's handle and parameters, for naming a [`Launcher`].
pub use gridstride_std::launch as handle;
pub use gridstride_std::stencil::{Cross, Square, Star};

pub use crate::backend::{DeviceInfo, Dim, Launch, Resources, Usage};
pub use crate::device::{Device, Event, Graph};
pub use crate::launch::{Arg, Args, Launcher, Loadable, Ptx};
pub use crate::memory::{Buffer, Pinned, View, ViewMut};
pub use crate::ops::{MatrixLayout, SumMethod, kernels};
#[cfg(feature = "mpi")]
pub use crate::solver::mpi;
pub use crate::solver::{Convergence, Solver, Stencil};
pub use crate::types::{AnyFloat, Boundary, Error, ErrorKind, Field, Float, Number, Result, Side, Sides};

/// The README's code is compiled and run with the other documentation tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
