//! The kernels behind every stencil, generic over the update rule. docs/stencils.md draws them.
//!
//! They see each field as slices of rows of columns: a 2D field has one row in each slice, and a
//! 1D field is one slice of one row.

mod line;
mod memory;
mod pass;
mod patch;
mod step;
mod stream;
mod sweep;
mod tuning;

pub use self::pass::{Edge, Pass};
pub use self::step::{step, step_threads};
pub use self::tuning::Tuning;
use super::Neighbours;

/// Takes `pass.steps` steps in one pass over memory. The constants are a [`Tuning`]'s.
///
/// # Safety
/// As for [`step()`]. A block must have `32 * WARPS` threads, and `pass.steps` is at most `DEPTH`.
#[inline(always)]
pub unsafe fn fused<
    N: Neighbours,
    const W: usize,
    const R: usize,
    const WARPS: usize,
    const DEPTH: usize,
    const UNROLL: usize,
    const INSULATED: bool,
>(
    input: *const N::Cell,
    output: *mut N::Cell,
    pass: &Pass,
    rule: impl Fn(N) -> N::Cell,
) {
    let tuning = Tuning { width: W, rows: R, warps: WARPS, depth: DEPTH, unroll: UNROLL, ..Tuning::of::<N>(None) };
    // SAFETY: the caller's condition.
    unsafe {
        if const { N::RANK == 1 } {
            line::run::<N, W, INSULATED>(input, output, pass, &tuning, &rule);
        } else {
            sweep::run::<N, W, R, WARPS, DEPTH, UNROLL, INSULATED>(input, output, pass, &tuning, &rule);
        }
    }
}
