//! Runs the program as a user does, on the device that `GRIDSTRIDE_DEVICE` names.

#[cfg(target_os = "linux")]
mod driver;
mod files;
mod heat;
#[cfg(feature = "mpi")]
mod mpi;
#[cfg(unix)]
mod outputs;
mod studies;
mod support;
