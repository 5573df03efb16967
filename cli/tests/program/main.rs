//! Runs the program as a user does, on the device that `GRIDSTRIDE_DEVICE` names.

mod axis;
#[cfg(unix)]
mod clashes;
#[cfg(target_os = "linux")]
mod closed_pipes;
mod conduction;
#[cfg(target_os = "linux")]
mod driver;
mod files;
mod heat;
#[cfg(feature = "mpi")]
mod mpi;
mod new;
#[cfg(unix)]
mod outputs;
mod overflow;
#[cfg(target_os = "linux")]
mod redirection;
mod studies;
mod support;
