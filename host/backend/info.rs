//! What a device tells of itself.

/// What a device is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What [`Device::open`](crate::Device::open) takes: `cpu`, `cpu:grid`, `cpu:checked` or `gpu:N`.
    pub id: String,
    /// A name for people.
    pub name: String,
    /// All its memory.
    pub memory_bytes: usize,
    /// A GPU's multiprocessors, or the CPU's cores.
    pub multiprocessors: usize,
    /// The most shared memory that a block can have.
    pub max_shared_bytes: usize,
    /// A GPU's major and minor version. `None` for the CPU.
    pub compute_capability: Option<(u32, u32)>,
}

/// What a device has moved and allocated since it was opened, over all its streams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Copies from the host.
    pub uploads: u64,
    /// Copies to the host, a reduction's scalar included.
    pub downloads: u64,
    /// The bytes of the uploads.
    pub bytes_to_device: u64,
    /// The bytes of the downloads.
    pub bytes_to_host: u64,
    /// Allocations made.
    pub allocations: u64,
    /// Device memory that is allocated now, without what a GPU's pool holds in reserve.
    pub allocated_bytes: usize,
}

/// What a kernel takes of a GPU, for one block shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// Registers for each thread.
    pub registers: usize,
    /// Shared memory for each block, static and dynamic.
    pub shared_bytes: usize,
    /// Local memory for each thread: arrays and spills that are not in registers.
    pub local_bytes: usize,
    /// The blocks that a multiprocessor holds at once.
    pub blocks_per_multiprocessor: usize,
    /// Their share of the threads that it could hold, from 0 to 1.
    pub occupancy: f64,
}
