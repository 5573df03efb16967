//! The shape of a launch, and the limits on it.

use gridstride_std::launch::Entry;

use crate::{DeviceInfo, Error, Result};

/// These are the same on every GPU from compute capability 7.0 on.
const MAX_THREADS: u32 = 1024;
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
const AXES: [char; 3] = ['x', 'y', 'z'];

/// The size of a grid or a block: a `u32`, `[x, y]` or `[x, y, z]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim([u32; 3]);

impl From<u32> for Dim {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<[u32; 2]> for Dim {
    fn from([x, y]: [u32; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[u32; 3]> for Dim {
    fn from(sizes: [u32; 3]) -> Self {
        Self(sizes)
    }
}

/// A grid of blocks of threads, and their dynamic shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: usize,
}

impl Launch {
    /// CUDA's `<<<grid, block>>>`. The limits are checked when it is used.
    pub fn new(grid: impl Into<Dim>, block: impl Into<Dim>) -> Self {
        Self { grid: grid.into().0, block: block.into().0, shared_bytes: 0 }
    }

    /// Enough blocks of `block` threads to give each of `len` elements a thread, and at least one.
    /// It stops at the limit of 2³¹ − 1 blocks, beyond which only a grid-stride loop covers them all.
    pub fn covering(len: usize, block: u32) -> Self {
        Self::of_blocks(len.div_ceil(block.max(1) as usize), block)
    }

    pub(crate) fn of_blocks(blocks: usize, block: u32) -> Self {
        Self::new(blocks.clamp(1, MAX_GRID[0] as usize) as u32, block)
    }

    /// Gives each block this much dynamic shared memory.
    #[must_use]
    pub fn with_shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    /// The blocks along x, y and z.
    pub fn grid(&self) -> [u32; 3] {
        self.grid
    }

    /// A block's threads along x, y and z.
    pub fn block(&self) -> [u32; 3] {
        self.block
    }

    /// A block's dynamic shared memory.
    pub fn shared_bytes(&self) -> usize {
        self.shared_bytes
    }
}

/// What one kernel allows on one device.
pub(crate) struct Limits {
    pub threads: u32,
    pub shared_bytes: usize,
}

impl Limits {
    pub fn of(entry: &Entry, device: &DeviceInfo, declared_shared_bytes: usize) -> Self {
        let threads = if entry.shape.max_threads == 0 { MAX_THREADS } else { entry.shape.max_threads.min(MAX_THREADS) };
        Self { threads, shared_bytes: device.max_shared_bytes.saturating_sub(declared_shared_bytes) }
    }

    pub fn check(&self, entry: &Entry, launch: &Launch) -> Result<()> {
        let refuse = |reason: String| Err(Error::InvalidLaunch(format!("cannot launch `{}`: {reason}", entry.name)));
        if let Some(block) = entry.shape.block.filter(|&block| block != launch.block) {
            return refuse(format!("it needs blocks of {block:?} threads, and these are {:?}", launch.block));
        }
        for (what, sizes, limits) in [("grid", launch.grid, MAX_GRID), ("block", launch.block, MAX_BLOCK)] {
            for axis in 0..3 {
                let (size, name, limit) = (sizes[axis], AXES[axis], limits[axis]);
                if size == 0 || size > limit {
                    return refuse(format!(
                        "the {what}'s {name} is {size}, and must be from 1 to the limit of {limit}"
                    ));
                }
                if size > 1 && axis >= entry.shape.axes {
                    return refuse(format!(
                        "it does not use the {name} axis, so the {what}'s {name} must be 1, not {size}"
                    ));
                }
            }
        }
        let threads: u32 = launch.block.iter().product();
        if threads > self.threads {
            return refuse(format!("a block has {threads} threads, and the limit for this kernel is {}", self.threads));
        }
        if launch.shared_bytes > self.shared_bytes {
            let (bytes, limit) = (launch.shared_bytes, self.shared_bytes);
            return refuse(format!(
                "a block asks for {bytes} bytes of dynamic shared memory, and the limit is {limit}"
            ));
        }
        Ok(())
    }
}
