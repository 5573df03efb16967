//! The processes that run one command: this one alone, or the ranks of an MPI job.

use anyhow::{Result, ensure};
use gridstride::Device;
#[cfg(feature = "mpi")]
use gridstride::mpi::rsmpi::{self, topology::SimpleCommunicator, traits::*};

use crate::launcher::Launcher;

pub struct Team {
    rank: usize,
    size: usize,
    /// `None` also if MPI did not find the other ranks.
    #[cfg(feature = "mpi")]
    universe: Option<rsmpi::environment::Universe>,
}

impl Team {
    pub fn join() -> Self {
        let launcher = Launcher::of_this_process();
        let (rank, size) = launcher.as_ref().and_then(|told| Some((told.rank, told.size?))).unwrap_or((0, 1));
        #[cfg(feature = "mpi")]
        if launcher.is_some_and(|told| told.speaks_mpi)
            && let Some((universe, _)) = rsmpi::initialize_with_threading(rsmpi::Threading::Funneled)
            && let world = universe.world()
            && world.size() as usize >= size
        {
            return Self { rank: world.rank() as usize, size: world.size() as usize, universe: Some(universe) };
        }
        Self {
            rank,
            size,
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
        #[cfg(feature = "mpi")]
        ensure!(
            size == 1 || self.universe.is_some(),
            "started as {size} ranks, but MPI does not join them: use `srun --mpi=pmix` or `--mpi=pmi2`, or the \
             `mpirun` of the MPI library that this program was built with"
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

    /// Gives the leader the bytes of rank `from`. The other ranks get none.
    pub fn collect(&self, from: usize, bytes: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let bytes = self.agree(if self.rank == from { bytes() } else { Ok(Vec::new()) })?;
        #[cfg(feature = "mpi")]
        if let Some(world) = self.world().filter(|_| from > 0) {
            if self.rank == from {
                world.process_at_rank(0).send(&bytes[..]);
            }
            return Ok(if self.is_leader() { world.process_at_rank(from as i32).receive_vec().0 } else { Vec::new() });
        }
        Ok(bytes)
    }

    /// Every rank's values, in the order of the ranks. For small amounts.
    pub fn concatenate<T: bytemuck::Pod>(&self, own: &[T]) -> Vec<T> {
        #[cfg(feature = "mpi")]
        if let Some(world) = self.world() {
            let of_rank = |rank: i32| {
                let (root, mut values, mut len) = (world.process_at_rank(rank), own.to_vec(), own.len() as u64);
                root.broadcast_into(&mut len);
                values.resize(len as usize, T::zeroed());
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
                bytes.chunks_mut(i32::MAX as usize).for_each(|part| root.broadcast_into(part));
                values
            };
            return (0..world.size()).flat_map(of_rank).collect();
        }
        own.to_vec()
    }
}
