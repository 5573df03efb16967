//! A solver whose field is split across the ranks of an MPI job. It needs the `mpi` feature.
//!
//! A collective call must be made by every rank, in the same order and with the same arguments. If
//! it fails on any rank, all ranks get the same [`Error::Rank`](crate::Error::Rank), so none is left waiting.
//! After the first such call, a panic that drops a rank's `Universe` ends the whole job.

mod abort_on_panic;
mod collectives;
mod halos;
mod links;
mod observing;
mod slab;
mod stats;

/// The `mpi` crate that communicators come from.
pub use ::mpi as rsmpi;

pub use self::collectives::{agree, open_device};
pub use self::slab::SlabSolver;
