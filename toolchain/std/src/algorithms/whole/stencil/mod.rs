//! A stencil's pass, with its steps fused in a core's cache. docs/fusion.md draws it.
//!
//! Only [`line`] is compiled for each rule. The rest, which deals with the sides, is compiled once for each cell type.

mod line;
mod outline;
mod rounds;
mod span;
mod tile;

use core::mem::MaybeUninit;

use self::line::{Line, Rows};
pub use self::outline::Outline;
use crate::Pod;
use crate::algorithms::stencil::general::{Arrays, Context, Job, Reach};
use crate::algorithms::stencil::neighbours::Reading;
use crate::arch::whole::vectorised_into;

/// Takes `job.steps` steps, the first of which has the number `step`.
///
/// # Safety
/// The arrays and the fields must be as `job` describes them, and only as [`Arrays`] allows may they overlap. A field
/// that is uniform must hold `LOOPS.longest_line` cells.
pub unsafe fn step<N: Reading<Item = T>, T: Pod, F: Rows, const EARLIER: bool>(
    arrays: Arrays<T>,
    fields: F,
    job: &Job<T>,
    step: u64,
    rule: impl Fn(N, F::Values, Context<T>) -> T,
) {
    // SAFETY: the caller's condition.
    unsafe {
        step_prepared::<N, T, F, EARLIER, 0>(
            arrays,
            fields,
            job,
            step,
            |_| [],
            #[inline(always)]
            |cells, values, [], context| rule(cells, values, context),
        );
    }
}

/// As [`step`], for a rule that also takes `K` values for each cell, which a tile works out once for all its steps.
/// That is only for a field of one or two dimensions.
///
/// # Safety
/// As for that.
#[inline(always)]
pub unsafe fn step_prepared<N: Reading<Item = T>, T: Pod, F: Rows, const EARLIER: bool, const K: usize>(
    arrays: Arrays<T>,
    fields: F,
    job: &Job<T>,
    step: u64,
    prepare: impl Fn(F::Values) -> [T; K],
    rule: impl Fn(N, F::Values, [T; K], Context<T>) -> T,
) {
    let advance = |line: &Line<'_, T>, later: &mut [MaybeUninit<T>]| {
        vectorised_into(
            later,
            // SAFETY: a tile describes its lines truly.
            #[inline(always)]
            |later, _| unsafe { line.advance::<N, F, EARLIER, K>(fields, &rule, later) },
        );
    };
    let prepare = |line: &Line<'_, T>, room: &mut [MaybeUninit<T>]| {
        if const { K > 0 } {
            vectorised_into(
                room,
                // SAFETY: as above.
                #[inline(always)]
                |room, _| unsafe { line.prepare(fields, &prepare, room) },
            );
        }
    };
    let (outline, reach) = (Outline::of(&job.axes, &Reach::of::<N>()), N::RADIUS.max(F::RADIUS));
    // SAFETY: the caller's condition.
    unsafe { tile::Pass { arrays, job, step, outline, reach, advance: &advance, prepare: (K, &prepare) }.run() }
}
