//! Brings the operands by asynchronous copies, through a ring of stages in shared memory.
//!
//! The loop has no test for any edge. A tile that would cross a side of C is moved back inside, and where k is ragged
//! the *first* step is short: its zeros leave sums that are still +0 as they are.

use core::marker::PhantomData;

use cuda_std::__private::tuning::MATMUL;
use cuda_std::__private::{aligned_barrier, close_group, inline_on_a_gpu, start_copy_if, wait_for_all_but};
use cuda_std::shared::Shared;
use cuda_std::{block, grid, unroll};

use super::{Product, Tile, Unit, first_slots, tile};
use crate::number::Float;

/// One thread's part in copying an operand, in packets of `W`.
struct Feed<T, U, const SIDE: usize, const W: usize> {
    /// Its packet in the next step's first slab.
    source: *const T,
    /// How far on are the next slab's, and the next step's.
    to_next_slab: usize,
    to_next_step: usize,
    slot: usize,
    slots_per_slab: usize,
    /// The packet lies before the start of k.
    is_padding: bool,
    unit: PhantomData<U>,
}

impl<T: Float, U: Unit<T>, const SIDE: usize, const W: usize> Feed<T, U, SIDE, W> {
    const SLAB: usize = U::SIZES.slab(W);

    #[inline(always)]
    fn new(product: &Product<T>, origin: [usize; 2], rank: usize) -> Self {
        let (strides, step) = (product.shape.strides[SIDE], U::SIZES.k_step);
        let ([line, k], padding) = (U::SIZES.packet_of(rank, W, strides), product.shape.k.wrapping_neg() % step);
        let first =
            ((origin[SIDE] + line) * strides.line).wrapping_add(k.wrapping_sub(padding).wrapping_mul(strides.k));
        Self {
            source: product.operands[SIDE].wrapping_add(first),
            to_next_slab: Self::SLAB * strides.line,
            to_next_step: step * strides.k,
            slot: SIDE * U::SIZES.rooms[0] + U::slot(SIDE, strides, [line, k]),
            slots_per_slab: U::slot(SIDE, strides, [Self::SLAB, 0]),
            is_padding: k < padding,
            unit: PhantomData,
        }
    }

    /// Starts to copy the next step's tile to a stage, if it is `wanted`.
    #[inline_on_a_gpu]
    unsafe fn fetch(&mut self, wanted: bool, shared: Shared<T>, stage: usize) {
        // SAFETY: the caller's condition is that a wanted step exists, and that nobody reads the stage.
        unroll!(U::SIZES.tile[SIDE] / Self::SLAB, |slab| unsafe {
            let (from, to) =
                (self.source.wrapping_add(slab * self.to_next_slab), self.slot + slab * self.slots_per_slab);
            start_copy_if::<T, W>(wanted, from, shared, stage + to);
        });
        self.source = self.source.wrapping_add(self.to_next_step);
    }

    /// The same for the first step, and the first stage.
    #[inline(always)]
    unsafe fn fetch_first(&mut self, shared: Shared<T>) {
        // SAFETY: as for `fetch`.
        unsafe {
            if self.is_padding {
                unroll!(U::SIZES.tile[SIDE] / Self::SLAB, |slab| {
                    shared.write_packet(self.slot + slab * self.slots_per_slab, [T::zeroed(); W]);
                });
            }
            self.fetch(!self.is_padding, shared, 0);
        }
    }
}

/// Computes the product, copying A in packets of `A` elements and B in packets of `B`.
///
/// # Safety
/// The matrices must be as the shape says, with a whole tile's rows and columns, and `k` from 1 to 2³². The launch must
/// have a block for each tile, with the unit's threads and shared memory for all the stages. An operand with longer
/// packets than 1 must be made of whole, aligned ones, which do not run along k.
#[inline(always)]
pub unsafe fn multiply<T: Float, U: Unit<T>, const A: usize, const B: usize>(product: Product<T>) {
    let (shape, shared, rank) =
        (product.shape, Shared::<T>::dynamic(), block::thread_rank() as usize % U::SIZES.threads);
    let corner = tile::corner(&U::SIZES, U::SIZES.tiles(&shape), grid::block_rank());
    let origin = [corner[0].min(shape.lines[0] - U::SIZES.tile[0]), corner[1].min(shape.lines[1] - U::SIZES.tile[1])];
    let (mut a, mut b) =
        (Feed::<T, U, 0, A>::new(&product, origin, rank), Feed::<T, U, 1, B>::new(&product, origin, rank));
    let (stage_len, [in_a, in_b]) = (U::SIZES.stage_len(), first_slots::<T, U>(&shape, rank));
    let (mut sums, mut steps): (U::Sums, _) = (bytemuck::Zeroable::zeroed(), shape.k.div_ceil(U::SIZES.k_step) as u32);
    let last_stage = (MATMUL.stages - 1) * stage_len;
    let (mut read, mut free) = (0, last_stage);
    // SAFETY: the caller's condition. A stage is read only after its copies have been waited for and a barrier, and is
    // free only after a barrier that follows its last reads.
    unsafe {
        a.fetch_first(shared);
        b.fetch_first(shared);
        close_group();
        unroll!(MATMUL.stages - 2, |nth| {
            a.fetch(steps as usize > nth + 1, shared, (nth + 1) * stage_len);
            b.fetch(steps as usize > nth + 1, shared, (nth + 1) * stage_len);
            close_group();
        });
        wait_for_all_but::<{ MATMUL.stages - 2 }>();
        aligned_barrier();
        let mut next = U::read(shared, [in_a, in_b], 0);
        while steps > 0 {
            a.fetch(steps >= MATMUL.stages as u32, shared, free);
            b.fetch(steps >= MATMUL.stages as u32, shared, free);
            close_group();
            steps -= 1;
            unroll!(U::TURNS, |turn| {
                let fragments = next;
                if turn == U::TURNS - 1 {
                    // After the last step, the fragments that nothing uses come from a stage that has been written.
                    let later = if read == last_stage || steps == 0 { 0 } else { read + stage_len };
                    (free, read) = (read, later);
                    wait_for_all_but::<{ MATMUL.stages - 2 }>();
                    aligned_barrier();
                }
                next = U::read(shared, [read + in_a, read + in_b], (turn + 1) % U::TURNS);
                U::multiply(&mut sums, fragments);
            });
        }
        U::store(&sums, rank, &Tile::new(product, &U::SIZES, origin, corner));
    }
}
