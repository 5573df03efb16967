//! What all ranks do together, so that they succeed or fail as one.

use std::fmt::Display;

use ::mpi::collective::SystemOperation;
use ::mpi::traits::{Communicator, CommunicatorCollectives, Root};
use bytemuck::Pod;

use super::abort_on_panic;
use crate::device::{Device, default_name};
use crate::types::{Error, ErrorKind, Result};

/// MPI counts a message's elements in an `i32`.
pub(super) const MAX_MESSAGE_BYTES: usize = 1 << 30;

/// Collective: succeeds if `outcome` is a success on every rank.
///
/// # Errors
/// [`Error::Rank`], with the lowest failed rank's message. Its kind is [`ErrorKind::Other`].
pub fn agree<T, E: Display>(world: &impl Communicator, outcome: Result<T, E>) -> Result<T> {
    share_failure(world, outcome.map_err(|error| (ErrorKind::Other, format!("{error:#}"))))
}

/// As [`agree`], for an error of our own, whose kind is kept.
pub(super) fn agree_on<T>(world: &impl Communicator, outcome: Result<T>) -> Result<T> {
    share_failure(world, outcome.map_err(|error| (error.kind(), error.to_string())))
}

fn share_failure<T>(world: &impl Communicator, outcome: Result<T, (ErrorKind, String)>) -> Result<T> {
    abort_on_panic::arm();
    let own = if outcome.is_err() { world.rank() } else { i32::MAX };
    let mut lowest = own;
    world.all_reduce_into(&own, &mut lowest, SystemOperation::min());
    match outcome {
        Ok(value) if lowest == i32::MAX => Ok(value),
        other => {
            let (kind, message) = other.err().unwrap_or((ErrorKind::Other, String::new()));
            let (root, mut header) = (world.process_at_rank(lowest), [kind as u64, message.len() as u64]);
            root.broadcast_into(&mut header[..]);
            let mut message = message.into_bytes();
            message.resize(header[1] as usize, 0);
            // An empty vector's address is 1, which is Open MPI's `MPI_IN_PLACE`.
            message.chunks_mut(MAX_MESSAGE_BYTES).for_each(|part| root.broadcast_into(part));
            Err(Error::Rank {
                rank: lowest as usize,
                message: String::from_utf8_lossy(&message).into_owned(),
                // SAFETY: the kinds are numbered from zero, and `Diverged` is the last.
                kind: unsafe { std::mem::transmute::<u8, ErrorKind>(header[0].min(ErrorKind::Diverged as u64) as u8) },
            })
        }
    }
}

/// Collective: opens the device `name`, as [`Device::open`] does, or with `None` as [`Device::auto`].
/// The ranks on a node take its GPUs in turn, and share them if there are too few.
///
/// # Errors
/// [`Error::Rank`].
pub fn open_device(world: &impl Communicator, name: Option<&str>) -> Result<Device> {
    let rank_on_node = world.split_shared(world.rank()).rank() as usize;
    let name = name.map_or_else(default_name, str::to_owned);
    agree_on(world, Device::open_with(&name, || Ok(rank_on_node % Device::gpu_count()?)))
}

pub(super) fn all_gather<T: Pod>(world: &impl Communicator, own: T) -> Vec<T> {
    let mut all = vec![T::zeroed(); world.size() as usize];
    world.all_gather_into(bytemuck::bytes_of(&own), bytemuck::cast_slice_mut::<T, u8>(&mut all));
    all
}
