//! The kernels that take any rule and any sides. docs/fusion.md draws them.
//!
//! `walk` takes one step, and `resident` takes several on a tile that stays in registers. In both, a thread's
//! *patch* is `S` slices of `R` rows of `C` columns.
//!
//! A function that is called for each cell or line is `#[inline]`, and not `#[inline(always)]`. LLVM then simplifies it
//! once before it copies it, and the kernels compile many times faster.

mod borders;
mod demand;
mod exchange;
mod fields;
mod job;
mod patch;
mod place;
mod resident;
mod rims;
mod sides;
mod walk;

#[cfg(not(target_os = "cuda"))]
pub(crate) use self::borders::gain;
pub use self::demand::{Demand, Reach};
pub use self::fields::{Fields, Source};
pub use self::job::{Axis, Beyond, Condition, Cut, End, Hole, Job, MOST_RADIUS, Slab};
pub use self::patch::{MOST_COLUMNS, Padded};
pub use self::resident::resident;
pub use self::rims::rims_len;
pub use self::walk::{Walks, walk};

/// The arrays that a pass changes. Without an earlier field, its two pointers are not used.
#[derive(Clone, Copy)]
pub struct Arrays<T> {
    /// The field.
    pub input: *const T,
    /// The field one step earlier.
    pub earlier_input: *const T,
    /// The field after the pass. For a single step it may be `earlier_input`.
    pub output: *mut T,
    /// The field one step before the pass ends. A single step leaves that in `input`.
    pub earlier_output: *mut T,
    /// Where tiles trade halos, in a pass that has more steps than a halo is wide.
    pub rims: *mut T,
}

/// What a rule may ask for beyond its fields. The compiler drops what it does not.
#[derive(Clone, Copy)]
pub struct Context<T> {
    /// The cell's value one step earlier.
    pub previous: T,
    /// The step's number.
    pub step: u64,
    /// In the solver's own field, which may be a slab.
    pub(crate) place: [usize; 3],
    pub(crate) slab: Slab,
}

impl<T> Context<T> {
    /// The cell's index along each of the field's `N` axes.
    #[inline(always)]
    pub fn position<const N: usize>(&self) -> [usize; N] {
        let [slice, row, col] = self.place;
        let outermost = self.slab.first + if N == 1 { col } else { slice };
        let mut position = [col; N];
        position[0] = if outermost < self.slab.whole { outermost } else { outermost - self.slab.whole };
        if N == 3 {
            position[1] = row;
        }
        position
    }
}
