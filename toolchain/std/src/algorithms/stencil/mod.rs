//! The kernels behind every stencil, generic over the update rule. docs/fusion.md draws them.
//!
//! They see each field as slices of rows of columns: a 2D field has one row in each slice, and a
//! 1D field is one slice of one row.
//!
//! Those here are the *pipelined* kernels, for a rule of radius 1 that reads one field with one boundary all round.
//! Any other rule or boundary takes those in [`general`].

pub mod general;
mod line;
mod memory;
pub mod neighbours;
mod pass;
mod patch;
mod rims;
mod step;
mod stream;
mod sweep;
mod tiling;
mod values;

use self::neighbours::Neighbours;
pub use self::pass::{Edge, Pass};
pub use self::step::{step, step_threads};
pub use self::tiling::Tiling;
pub use self::values::{AnyValue, Value};

/// Takes `pass.steps` steps in one pass over memory. The constants are the sizes of the rule's [`Tiling`].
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
    const INSULATED: bool,
>(
    input: *const N::Cell,
    output: *mut N::Cell,
    pass: &Pass,
    rule: impl Fn(N) -> N::Cell,
) {
    let tiling = const { Tiling::of::<N>(Some(DEPTH)) };
    // SAFETY: the caller's condition.
    unsafe {
        if const { N::RANK == 1 } {
            line::run::<N, W, INSULATED>(input, output, pass, &tiling, &rule);
        } else {
            sweep::run::<N, W, R, WARPS, DEPTH, INSULATED>(input, output, pass, &tiling, &rule);
        }
    }
}
