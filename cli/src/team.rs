//! The processes that run one command: this one alone, or the ranks of an MPI job.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use gridstride::Device;
#[cfg(feature = "mpi")]
use gridstride::mpi::rsmpi::{self, topology::SimpleCommunicator, traits::*};

/// What Open MPI's, MPICH's and Slurm's launchers set to the process's rank.
const RANK_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"];
const SIZE_VARIABLES: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"];

pub struct Team {
    rank: usize,
    size: usize,
    #[cfg(feature = "mpi")]
    universe: Option<rsmpi::environment::Universe>,
}

fn from_launcher(variables: &[&str]) -> Option<usize> {
    variables.iter().find_map(|name| std::env::var(name).ok()?.parse().ok())
}

impl Team {
    pub fn join() -> Self {
        let (rank, size) = (from_launcher(&RANK_VARIABLES), from_launcher(&SIZE_VARIABLES));
        #[cfg(feature = "mpi")]
        if let Some((universe, _)) = rank.and_then(|_| rsmpi::initialize_with_threading(rsmpi::Threading::Funneled)) {
            let world = universe.world();
            return Self { rank: world.rank() as usize, size: world.size() as usize, universe: Some(universe) };
        }
        Self {
            rank: rank.filter(|_| size.is_some()).unwrap_or(0),
            size: size.unwrap_or(1),
            #[cfg(feature = "mpi")]
            universe: None,
        }
    }

    #[cfg(feature = "mpi")]
    pub fn world(&self) -> Option<SimpleCommunicator> {
        self.universe.as_ref().map(rsmpi::environment::Universe::world)
    }

    pub fn is_leader(&self) -> bool {
        self.rank == 0
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn check_can_run(&self, is_parallel: bool) -> Result<()> {
        let size = self.size;
        ensure!(
            size == 1 || cfg!(feature = "mpi"),
            "started as {size} MPI ranks, but built without MPI: install it with `--features mpi`"
        );
        ensure!(size == 1 || is_parallel, "started as {size} MPI ranks, but only `heat` runs across ranks");
        Ok(())
    }

    pub fn open_device(&self, name: Option<&str>) -> Result<Device> {
        #[cfg(feature = "mpi")]
        if let Some(world) = self.world() {
            return Ok(gridstride::mpi::open_device(&world, name)?);
        }
        Ok(name.map_or_else(Device::auto, Device::open)?)
    }

    /// Fails on every rank if `outcome` is a failure on any.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        #[cfg(feature = "mpi")]
        if let Some(world) = self.world() {
            return Ok(gridstride::mpi::agree(&world, outcome)?);
        }
        outcome
    }

    pub fn on_leader<T: Default>(&self, action: impl FnOnce() -> Result<T>) -> Result<T> {
        self.agree(if self.is_leader() { action() } else { Ok(T::default()) })
    }

    /// Whether `own` is true on any rank.
    pub fn any(&self, own: bool) -> bool {
        #[cfg(feature = "mpi")]
        if let Some(world) = self.world() {
            let mut most = 0;
            world.all_reduce_into(&u8::from(own), &mut most, rsmpi::collective::SystemOperation::max());
            return most > 0;
        }
        own
    }

    /// Gives every rank the bytes of rank `from`.
    pub fn share(&self, from: usize, bytes: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        #[allow(unused_mut, reason = "only MPI changes it")]
        let mut bytes = self.agree(if self.rank == from { bytes() } else { Ok(Vec::new()) })?;
        #[cfg(feature = "mpi")]
        if let Some(world) = self.world() {
            let (root, mut len) = (world.process_at_rank(from as i32), bytes.len() as u64);
            root.broadcast_into(&mut len);
            bytes.resize(len as usize, 0);
            bytes.chunks_mut(i32::MAX as usize).for_each(|part| root.broadcast_into(part));
        }
        Ok(bytes)
    }

    /// Gives every rank the path that the leader has, if it has one.
    pub fn share_path(&self, path: Option<&Path>) -> Result<Option<PathBuf>> {
        let bytes = self.share(0, || Ok(path.map_or(vec![], |path| path.as_os_str().as_encoded_bytes().to_vec())))?;
        // SAFETY: the bytes are those of a path in another copy of this same program.
        Ok((!bytes.is_empty()).then(|| unsafe { OsString::from_encoded_bytes_unchecked(bytes) }.into()))
    }

    /// Every rank's values, in the order of the ranks. For small amounts.
    pub fn concatenate<T: bytemuck::Pod>(&self, own: &[T]) -> Result<Vec<T>> {
        let parts = (0..self.size).map(|rank| self.share(rank, || Ok(bytemuck::cast_slice(own).to_vec())));
        let bytes = parts.collect::<Result<Vec<_>>>()?.concat();
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }
}
