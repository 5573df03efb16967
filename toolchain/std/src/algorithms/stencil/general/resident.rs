//! Several steps per pass: a block reads a tile into its registers, steps it there, and writes its middle.
//!
//! The steps are a loop, so their number costs no registers, only a wider halo. And the compiler lifts out of that loop
//! whatever the rule works out from its read-only fields, such as a face's conductivity.

use core::ops::Range;

use gridstride_macros::inline_on_a_gpu;

use super::borders::Borders;
use super::exchange::Exchange;
use super::fields::{Fields, Source};
use super::job::{Condition, Job};
use super::patch::{Patch, part, reach};
use super::place::Place;
use super::{Arrays, Context, rims};
use crate::algorithms::stencil::neighbours::Reading;
use crate::algorithms::tuning::Resident;
use crate::arch::{SPECIALISES, opaque, opaque_word, overlap_divisions};
use crate::{Pod, block, grid, unroll};

/// One thread's view of a block's task.
struct Tile {
    /// The first cell of the thread's patch.
    origin: [isize; 3],
    /// The cells that the block writes.
    own: [Range<isize>; 3],
    /// The same for all its threads.
    is_at_a_side: bool,
    /// So is this. See [`Place::new`].
    is_inner: bool,
}

impl Tile {
    #[inline_on_a_gpu]
    fn new<T>(job: &Job<T>, rank: usize, [patch, reach]: [[usize; 3]; 2], mut task: u32) -> Self {
        let is_inner = job.is_aligned != 0;
        let mut tile = Self { origin: [0; 3], own: [0..1, 0..1, 0..1], is_at_a_side: false, is_inner };
        // Otherwise LLVM works out the thread's place ahead of the loop over tiles, in registers that the cells need.
        let (mut thread, spread) = (opaque_word(block::thread_rank() as i32) as u32 as usize, Resident::spread(rank));
        unroll!(3, |from_last| {
            let index = 2 - from_last;
            if index == 2 || rank > index + 1 {
                let (axis, extent) = (&job.axes[index], spread[index] * patch[index]);
                let tiles = axis.cut.tiles.max(1);
                let (origin, own) = axis.cut.tile(task % tiles, axis.len, extent);
                let is_at_an_end = (origin == 0) | (origin + extent as isize == axis.len as isize);
                tile.is_at_a_side |= is_at_an_end & (axis.ends[0].condition != Condition::Periodic);
                let packet = if index == 2 { patch[2] } else { 1 };
                let margin = reach[index].next_multiple_of(packet) as isize;
                tile.is_inner &= (origin >= margin) & (origin + extent as isize + margin <= axis.len as isize);
                tile.is_inner &= (origin as usize).is_multiple_of(packet);
                (tile.origin[index], tile.own[index]) =
                    (origin + (thread % spread[index] * patch[index]) as isize, own);
                (task, thread) = (task / tiles, thread / spread[index]);
            }
        });
        tile
    }
}

const HELD: u8 = Condition::Held.bit();
const INSULATED: u8 = Condition::Insulated.bit();

/// Whether each side of a plate is periodic, or has one of the `conditions`. The slowest tile sets a small plate's
/// pace.
#[inline(always)]
fn has_only<T>(job: &Job<T>, conditions: u8) -> bool {
    let mut present = 0;
    unroll!(4, |side| present |= job.axes[side / 2 * 2].ends[side % 2].condition.bit());
    present & !(conditions | Condition::Periodic.bit()) == 0
}

/// What a thread keeps from step to step.
struct Kept<N: Reading, F: Fields, const S: usize, const R: usize, const C: usize> {
    state: Patch<N, S, R, C>,
    before: Patch<N::Item, S, R, C>,
    fields: F::Patches<S, R, C>,
}

/// Takes `job.steps` steps, of which the first has the number `first_step`.
///
/// # Safety
/// As for `walk`, but no arrays may overlap. The launch and the job's cuts must be those of a
/// [`Resident`] with this patch. Only one `FOR_SMALL_PLATES` can take more steps than its halo is wide, and then as
/// `rims::trade` asks.
#[inline(always)]
pub unsafe fn resident<
    N: Reading<Item = T>,
    T: Pod,
    F: Fields,
    const S: usize,
    const R: usize,
    const C: usize,
    const FOR_SMALL_PLATES: bool,
    const ONLY_HOLDS: bool,
    const EARLIER: bool,
>(
    arrays: Arrays<T>,
    fields: F,
    job: &Job<T>,
    first_step: u64,
    rule: impl Fn(N, F::Values, Context<T>) -> T,
) {
    overlap_divisions();
    let (rank, patch) = (N::DIMENSIONS, [S, R, C]);
    let reach = reach(rank, N::RADIUS.max(F::RADIUS));
    let may_have_a_hole = const { N::DIMENSIONS == 2 && N::RADIUS == 1 && size_of::<F>() == 0 && !EARLIER };
    let number = |task: usize| if may_have_a_hole { job.hole.tile_outside(task as u32) } else { task as u32 };
    let mut half = 0;
    for task in grid::block_stride(job.tiles as usize) {
        let tile = Tile::new(job, rank, [patch, reach], number(task));
        let place = Place::<T, S, R, C>::new(job, tile.origin, reach, false);
        let mut kept = Kept::<N, F, S, R, C> { state: Patch::zeroed(), before: Patch::zeroed(), fields: F::zeroed() };
        // SAFETY: the caller's condition. Every branch around a step depends on the task alone, so the whole block
        // reaches each shuffle and barrier.
        unsafe {
            if const { Resident::is_large(S) } {
                rims::load(&mut kept.state, (job, tile.origin, &tile.own), arrays.input);
            } else if const { SPECIALISES } && tile.is_inner {
                kept.load::<EARLIER>(arrays, fields, &Place::new(job, tile.origin, reach, true));
            } else {
                kept.load::<EARLIER>(
                    arrays,
                    fields,
                    &Place::new(job, tile.origin, reach, !SPECIALISES && tile.is_inner),
                );
            }

            // Worked out again each time, so that it takes no registers during the steps.
            let tile_afresh = core::convert::identity(
                #[inline(always)]
                || Tile::new(job, rank, [patch, reach], number(opaque(task))),
            );
            let (borders, half) = (Borders::<N, S, R, C, false>::new(&place), &mut half);
            if const { FOR_SMALL_PLATES } {
                let (depth, mut left, mut round) = (job.axes[0].cut.halo, job.steps, 0);
                loop {
                    let steps = (first_step, left.min(depth));
                    // A large tile has one loop, since LLVM's time grows with the square of a kernel's length.
                    if const { ONLY_HOLDS } || const { SPECIALISES && !Resident::is_large(S) } && has_only(job, HELD) {
                        kept.take::<HELD, EARLIER>(steps, &borders, half, &place, &rule);
                    } else if const { SPECIALISES && !Resident::is_large(S) } && has_only(job, INSULATED) {
                        kept.take::<INSULATED, EARLIER>(steps, &borders, half, &place, &rule);
                    } else {
                        kept.take::<{ Condition::ANY }, EARLIER>(steps, &borders, half, &place, &rule);
                    }
                    if left <= depth {
                        break;
                    }
                    let Tile { origin, own, .. } = tile_afresh();
                    rims::trade(&mut kept.state, (job, origin, &own), arrays.rims, round);
                    (left, round) = (left - depth, round + 1);
                }
            } else if const { SPECIALISES } && !tile.is_at_a_side {
                kept.take::<0, EARLIER>((first_step, job.steps), &borders, half, &place, &rule);
            } else {
                kept.take::<{ Condition::ANY }, EARLIER>((first_step, job.steps), &borders, half, &place, &rule);
            }

            let tile = tile_afresh();
            let place = Place::<T, S, R, C>::new(job, tile.origin, reach, false);
            kept.state.store(arrays.output, &place, &tile.own);
            if const { EARLIER } {
                kept.before.store(arrays.earlier_output, &place, &tile.own);
            }
        }
    }
}

impl<N: Reading<Item = T>, T: Pod, F: Fields, const S: usize, const R: usize, const C: usize> Kept<N, F, S, R, C> {
    /// With corners, a slice's cells need what lies around so many slices on each side too.
    const AHEAD: usize = if N::HAS_CORNERS { Patch::<N, S, R, C>::REACH[0] } else { 0 };

    #[inline(always)]
    unsafe fn load<const EARLIER: bool>(&mut self, arrays: Arrays<T>, fields: F, place: &Place<T, S, R, C>) {
        // SAFETY: as for `resident`.
        unsafe {
            fields.load::<T, { part::ALL }, S, R, C>(&mut self.fields, place);
            self.state.load::<T, { part::OWN }>(Source::whole(arrays.input), place);
            if const { EARLIER } {
                self.before.load::<T, { part::OWN }>(Source::whole(arrays.earlier_input), place);
            }
        }
    }

    /// Takes at least one step: a loop that might not run would keep the fields beside what is lifted out of it. The
    /// whole block must call it.
    #[inline(always)]
    unsafe fn take<const SIDES: u8, const EARLIER: bool>(
        &mut self,
        (first, steps): (u64, u32),
        borders: &Borders<N, S, R, C, false>,
        half: &mut usize,
        place: &Place<T, S, R, C>,
        rule: &impl Fn(N, F::Values, Context<T>) -> T,
    ) {
        let (mut exchange, mut taken) = (Exchange { borders: borders.only::<SIDES>(), half }, 0u32);
        let mut is_last = core::convert::identity(
            #[inline(always)]
            || {
                // SAFETY: the caller's condition.
                unsafe { self.step(&exchange, place, first.wrapping_add(taken.into()), rule) };
                exchange.change_halves();
                taken += 1;
                taken >= steps
            },
        );
        // Two steps bring the field and the earlier one back to the registers that they started in.
        while !(is_last() || const { EARLIER && SIDES == 0 } && is_last()) {}
    }

    #[inline(always)]
    unsafe fn step<const SIDES: u8>(
        &mut self,
        exchange: &Exchange<N, S, R, C, SIDES>,
        place: &Place<T, S, R, C>,
        step: u64,
        rule: &impl Fn(N, F::Values, Context<T>) -> T,
    ) {
        let (state, ahead, mut later) = (&mut self.state, Self::AHEAD as isize, Patch::<T, S, R, C>::zeroed());
        // SAFETY: the caller's condition.
        unsafe {
            if const { N::DIMENSIONS > 1 } {
                exchange.trade_slices(state);
            }
            unroll!(2 * Self::AHEAD, |slice| exchange.trade_around(state, slice as isize - ahead));
        }
        unroll!(S, |slice| {
            // SAFETY: as above. Only now, so that few slices at a time take registers for what is around them.
            unsafe { exchange.trade_around(state, slice as isize + ahead) };
            unroll!(R, |row| unroll!(C, |col| {
                let at = [slice as isize, row as isize, col as isize];
                let context = place.context(at, self.before.get(at), step);
                let (borders, values) = (&exchange.borders, F::values(&self.fields, at));
                let around = if const { SIDES != 0 } { borders.around(state, at) } else { state.around(at) };
                let new = rule(around, values, context);
                later.set(at, if const { SIDES != 0 } { borders.settle(at, state.get(at), new) } else { new });
            }));
        });
        unroll!(S, |slice| unroll!(R, |row| {
            let (slice, row) = (slice as isize, row as isize);
            self.before.set_packet(slice, row, state.packet(slice, row));
            state.set_packet(slice, row, later.packet(slice, row));
        }));
    }
}
