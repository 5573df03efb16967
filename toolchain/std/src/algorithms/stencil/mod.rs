//! The kernels behind every stencil, generic over the update rule. docs/fusion.md draws them.
//!
//! They see each field as slices of rows of columns: a 2D field has one row in each slice, and a
//! 1D field is one slice of one row.
//!
//! Those here are the *pipelined* kernels, for a rule of radius 1 that reads one field with one boundary all round.
//! Any other rule or boundary takes those in [`general`].

pub mod general;
mod hand_over;
mod levels;
mod line;
mod memory;
mod middles;
pub mod neighbours;
mod pass;
mod patch;
mod step;
mod stream;
mod sweep;
mod tiling;
mod values;
mod volume;

use self::neighbours::Neighbours;
pub use self::pass::{Edge, Pass};
pub use self::step::{step, step_threads};
pub use self::tiling::Tiling;
pub use self::values::{AnyValue, Value};
use crate::algorithms::tuning::Fused;

/// Takes `pass.steps` steps in one pass over memory. The constants are the sizes of the rule's [`Tiling`].
///
/// # Safety
/// As for [`step()`]. The grid must be a row with a block for each task, and a block a row of `pass.warps` warps, with
/// the shared memory that the tiling asks for. The counts must be the tiling's, and `pass.steps` at most its depth.
#[inline(always)]
pub unsafe fn fused<
    N: Neighbours,
    const W: usize,
    const R: usize,
    const LANES: usize,
    const LEVELS: usize,
    const STAGED: bool,
    const INSULATED: bool,
>(
    input: *const N::Cell,
    output: *mut N::Cell,
    pass: &Pass,
    rule: impl Fn(N) -> N::Cell,
) {
    let tiling = const {
        let usual = Tiling::of::<N>(None);
        Tiling { sizes: Fused { width: W, levels: LEVELS, ..usual.sizes }, ..usual }
    };
    // SAFETY: the caller's condition.
    unsafe {
        if const { N::RANK == 1 } {
            line::run::<N, W, INSULATED>(input, output, pass, &tiling, &rule);
        } else if const { N::RANK == 2 } {
            sweep::run::<N, W, LEVELS, STAGED, INSULATED>(input, output, pass, &tiling, &rule);
        } else {
            volume::run::<N, W, R, LANES, LEVELS, INSULATED>(input, output, pass, &tiling, &rule);
        }
    }
}
