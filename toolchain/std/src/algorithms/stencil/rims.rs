//! In 3D a block's warps are stacked, and pass their first and last rows through shared memory.

use core::marker::PhantomData;

use gridstride_macros::inline_on_a_gpu;

use super::patch::Patch;
use crate::warp::WARP_SIZE;
use crate::{Pod, arch, block, shared, unroll};

const LANES: usize = WARP_SIZE as usize;

pub(super) struct Rims<T, const W: usize, const WARPS: usize, const DEPTH: usize>(PhantomData<T>);

impl<T: Pod, const W: usize, const WARPS: usize, const DEPTH: usize> Rims<T, W, WARPS, DEPTH> {
    /// The array, and the index in it of this lane's part of a warp's first (0) or last (1) row.
    #[inline(always)]
    fn slot(level: usize, warp: usize, rim: usize) -> (shared::Shared<T>, usize) {
        let rims = shared::Shared::__declared::<[[[[[T; W]; LANES]; 2]; WARPS]; DEPTH], _>(|| ());
        let lane = block::thread_rank() as usize % LANES;
        (rims, (((level * WARPS + warp % WARPS) * 2 + rim) * LANES + lane) * W)
    }

    /// Shows the rims of each level's middle slice to the other warps.
    #[inline_on_a_gpu]
    pub unsafe fn publish<const R: usize>(levels: &[[Patch<T, W, R>; 2]; DEPTH]) {
        let warp = block::thread_rank() as usize / LANES;
        arch::aligned_barrier();
        unroll!(DEPTH, |level| unroll!(2, |rim| {
            let (rims, index) = Self::slot(level, warp, rim);
            // SAFETY: the slot is this thread's, and the barriers keep it apart from all reads.
            unsafe { rims.write_packet(index, levels[level][1].cells[rim * (R - 1)]) };
        }));
        arch::aligned_barrier();
    }

    /// The first and last warps take each other's rims. That spoils only the halo.
    #[inline_on_a_gpu]
    pub unsafe fn fetch<const R: usize>(level: usize, patch: &mut Patch<T, W, R>) {
        let warp = block::thread_rank() as usize / LANES;
        let ((rims, north), (_, south)) = (Self::slot(level, warp + WARPS - 1, 1), Self::slot(level, warp + 1, 0));
        // SAFETY: `publish` has written every slot.
        (patch.north, patch.south) = unsafe { (rims.read_packet(north), rims.read_packet(south)) };
    }
}
