//! What `mpirun` or `srun` tells a process of its place in a job.

pub struct Launcher {
    pub rank: usize,
    /// PMIx alone does not tell it.
    pub size: Option<usize>,
    /// Plain `srun` starts tasks that MPI cannot join.
    #[cfg_attr(not(feature = "mpi"), expect(dead_code))]
    pub speaks_mpi: bool,
}

/// Slurm gives the batch script and an interactive shell steps numbered above this.
const LAST_SLURM_STEP: usize = 0xffff_fff0;

fn number(name: &str) -> Option<usize> {
    std::env::var(name).ok()?.trim().parse().ok()
}

impl Launcher {
    /// The innermost one, since `mpirun` may itself have been started by Slurm.
    pub fn of_this_process() -> Option<Self> {
        let of = |rank: &str, size: &str| Some(Self { rank: number(rank)?, size: number(size), speaks_mpi: true });
        of("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")
            .or_else(|| of("PMI_RANK", "PMI_SIZE"))
            .or_else(|| {
                let size = Self::srun().and_then(|srun| srun.size);
                Some(Self { rank: number("PMIX_RANK")?, size, speaks_mpi: true })
            })
            .or_else(Self::srun)
    }

    /// A batch script is task 0 of the whole allocation too, but it runs alone.
    fn srun() -> Option<Self> {
        let rank = number("SLURM_PROCID")?;
        let is_in_a_step = rank > 0 || number("SLURM_STEP_ID").is_some_and(|step| step <= LAST_SLURM_STEP);
        let size = number("SLURM_STEP_NUM_TASKS").or_else(|| number("SLURM_NTASKS").filter(|_| is_in_a_step))?;
        (size > 1).then_some(Self { rank, size: Some(size), speaks_mpi: false })
    }
}
