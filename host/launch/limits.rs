//! The launches that a kernel accepts, which are the same on every device.

use crate::backend::{DeviceInfo, Launch, Loaded, MAX_GRID};
use crate::types::{Error, Result};

/// These are the same on every GPU from compute capability 7.0 on.
const MAX_THREADS: u32 = 1024;
pub(super) const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const AXES: [char; 3] = ['x', 'y', 'z'];

pub(super) fn check(kernel: &Loaded, device: &DeviceInfo, launch: &Launch) -> Result<()> {
    let entry = &kernel.entry;
    let most_threads =
        if entry.shape.max_threads == 0 { MAX_THREADS } else { entry.shape.max_threads.min(MAX_THREADS) };
    let most_shared_bytes = device.max_shared_bytes.saturating_sub(kernel.needs.declared_shared_bytes);
    let refuse = |reason: String| Err(Error::InvalidLaunch(format!("cannot launch `{}`: {reason}", entry.name)));
    if let Some(block) = entry.shape.block.filter(|&block| block != launch.block()) {
        return refuse(format!("it needs blocks of {block:?} threads, and these are {:?}", launch.block()));
    }
    for (what, sizes, limits) in [("grid", launch.grid(), MAX_GRID), ("block", launch.block(), MAX_BLOCK)] {
        for axis in 0..3 {
            let (size, name, limit) = (sizes[axis], AXES[axis], limits[axis]);
            if size == 0 || size > limit {
                return refuse(format!("the {what}'s {name} is {size}, and must be from 1 to the limit of {limit}"));
            }
            if size > 1 && axis >= entry.shape.axes {
                return refuse(format!(
                    "it does not use the {name} axis, so the {what}'s {name} must be 1, not {size}"
                ));
            }
        }
    }
    let threads: u32 = launch.block().iter().product();
    if threads > most_threads {
        return refuse(format!("a block has {threads} threads, and the limit for this kernel is {}", most_threads));
    }
    if launch.shared_bytes() > most_shared_bytes {
        let (bytes, limit) = (launch.shared_bytes(), most_shared_bytes);
        return refuse(format!("a block asks for {bytes} bytes of dynamic shared memory, and the limit is {limit}"));
    }
    Ok(())
}
