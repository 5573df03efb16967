//! What the field's sides do to the cells of a patch.

use gridstride_macros::inline_on_a_gpu;

use super::job::{Condition, End, Job};
use super::patch::Patch;
use super::place::Place;
use crate::algorithms::stencil::neighbours::{Reading, at_most};
use crate::float::Real;
use crate::{GpuFloat, Pod, unroll};

/// More cells than any rule reaches.
pub(super) const FAR: i32 = 1 << 20;

/// Where a patch lies against each side.
///
/// In a tile, a patch either ends exactly at a side or is out of its reach, so one test serves all its cells. Elsewhere
/// it is `LOOSE`, and lies anywhere in the field. It tests only for the conditions that are `POSSIBLE`.
pub(super) struct Borders<
    'a,
    N: Reading,
    const S: usize,
    const R: usize,
    const C: usize,
    const LOOSE: bool,
    const POSSIBLE: u8 = { Condition::ANY },
> {
    pub job: &'a Job<N::Item>,
    /// The cells between the patch and the lower and upper side of each axis.
    pub room: [[i32; 2]; 3],
}

impl<
    'a,
    N: Reading<Item = T>,
    T: Pod,
    const S: usize,
    const R: usize,
    const C: usize,
    const LOOSE: bool,
    const POSSIBLE: u8,
> Borders<'a, N, S, R, C, LOOSE, POSSIBLE>
{
    #[inline(always)]
    pub fn new(&Place { job, origin, .. }: &Place<'a, T, S, R, C>) -> Self {
        let mut room = [[FAR; 2]; 3];
        unroll!(6, |side| {
            let (axis, end, first) = (side / 2, side % 2, origin[side / 2]);
            let cells = if end == 0 { first } else { job.axes[axis].len as isize - first - [S, R, C][axis] as isize };
            room[axis][end] = if LOOSE { cells.min(FAR as isize) as i32 } else { FAR * i32::from(cells != 0) };
        });
        Self { job, room }
    }

    /// Where no other conditions apply.
    #[inline(always)]
    pub fn only<const SOME: u8>(&self) -> Borders<'a, N, S, R, C, LOOSE, SOME> {
        Borders { job: self.job, room: self.room }
    }

    /// Whether fewer than `depth` cells lie between the patch's cell `at` and a side. Beyond the side, that count is
    /// negative.
    #[inline]
    fn is_near(&self, axis: usize, end: usize, at: isize, depth: usize) -> bool {
        let needed = depth as isize - if end == 0 { at } else { [S, R, C][axis] as isize - 1 - at };
        let exists = axis == 2 || N::DIMENSIONS > axis + 1;
        exists && needed > 0 && self.room[axis][end] < needed as i32
    }

    #[inline(always)]
    fn has(&self, axis: usize, end: usize, condition: Condition) -> bool {
        let applies = self.job.axes[axis].ends[end].condition == condition;
        if const { POSSIBLE == Condition::ANY } { applies } else { applies & (POSSIBLE & condition.bit() != 0) }
    }

    /// Whether the patch's halo on this side is a mirror image.
    #[inline(always)]
    pub fn mirrors(&self, axis: usize, end: usize) -> bool {
        (self.room[axis][end] == 0) & self.has(axis, end, Condition::Mirrored)
    }

    /// Whether `at` is beyond an insulated side.
    #[inline(always)]
    fn lacks(&self, axis: usize, end: usize, at: isize) -> bool {
        let is_insulated = self.has(axis, end, Condition::Insulated) | self.has(axis, end, Condition::Gaining);
        self.is_near(axis, end, at, 0) & is_insulated
    }

    /// In a patch of one line and no corners, a cell of another row has only one reader.
    const INSULATES_ROWS: bool = LOOSE && !N::HAS_CORNERS;

    /// Where it can, has the patch's own row stand for each one beyond an insulated side. Unlike a choice for each
    /// neighbour, that takes no instructions in a walk's loop. So too for the packets whose cells go unused.
    #[inline_on_a_gpu]
    pub fn insulate(&self, place: &mut Place<T, S, R, C>) {
        // A row ends with a whole packet, if only of padding. A line may not.
        let can_fold = N::RADIUS > 1 && C > 1 && (N::DIMENSIONS > 1 || self.job.axes[2].len.is_multiple_of(C));
        unroll!(2, |end| {
            let reads_beyond = self.has(2, end, Condition::Mirrored) | self.has(2, end, Condition::Periodic);
            place.fold_packets_if(can_fold & !reads_beyond, end);
        });
        if const { Self::INSULATES_ROWS } {
            unroll!(2 * Patch::<N, S, R, C>::REACH[1], |nth| {
                let (end, distance) = (nth % 2, (nth / 2 + 1) as isize);
                let row = if end == 0 { -distance } else { distance };
                place.fold_row_if(self.lacks(1, end, row), row);
            });
        }
    }

    /// What a rule reads around a cell, after [`Self::insulate`].
    #[inline]
    pub fn around(&self, patch: &Patch<N, S, R, C>, at: [isize; 3]) -> N {
        N::read(
            #[inline(always)]
            |slices, rows, cols| {
                let (offset, mut is_missing) = ([slices, rows, cols], false);
                unroll!(3, |axis| if offset[axis] != 0 && (axis != 1 || !Self::INSULATES_ROWS) {
                    is_missing |= self.lacks(axis, usize::from(offset[axis] > 0), at[axis] + offset[axis]);
                });
                let (own, neighbour) = (patch.get(at), patch.get([at[0] + slices, at[1] + rows, at[2] + cols]));
                if is_missing { own } else { neighbour }
            },
        )
    }

    /// Whether any cell gains something.
    #[inline(always)]
    pub fn gains(&self) -> bool {
        let mut gains = false;
        unroll!(6, |side| {
            let (axis, end) = (side / 2, side % 2);
            let outermost = if end == 0 { 0 } else { [S, R, C][axis] as isize - 1 };
            gains |= self.is_near(axis, end, outermost, 1) & self.has(axis, end, Condition::Gaining);
        });
        gains
    }

    /// Whether a cell keeps its value.
    #[inline]
    pub fn holds(&self, at: [isize; 3]) -> bool {
        let mut is_held = false;
        unroll!(6, |side| {
            let (axis, end) = (side / 2, side % 2);
            is_held |= self.is_near(axis, end, at[axis], N::RADIUS) & self.has(axis, end, Condition::Held);
        });
        is_held
    }

    /// A cell's next value, given its `old` one and what the rule made of it.
    #[inline]
    pub fn settle(&self, at: [isize; 3], old: T, mut new: T) -> T {
        unroll!(6, |side| {
            let (axis, end) = (side / 2, side % 2);
            if self.is_near(axis, end, at[axis], 1) & self.has(axis, end, Condition::Gaining) {
                gain(&self.job.axes[axis].ends[end], &old, &mut new);
            }
        });
        if self.holds(at) { old } else { new }
    }
}

/// Adds what a side gives a cell in a step.
#[inline(always)]
pub(crate) fn gain<T: Pod>(side: &End<T>, old: &T, new: &mut T) {
    // The host lets only floats and arrays of them gain, which their alignment tells apart.
    match const { align_of::<T>() } {
        4 => gain_as::<T, f32>(side, old, new),
        8 => gain_as::<T, f64>(side, old, new),
        _ => {}
    }
}

#[inline(always)]
fn gain_as<T: Pod, F: Real>(side: &End<T>, old: &T, new: &mut T) {
    unroll!(at_most(size_of::<T>() / size_of::<F>(), 8), |lane| {
        // SAFETY: the lane is within the cell, which is aligned for it and may hold any bits.
        unsafe {
            let of = |cell: &T| (&raw const *cell).cast::<F>().add(lane).read();
            let gained = GpuFloat::mul_add(of(&side.rate), of(&side.ambient) - of(old), of(&side.flux));
            *(&raw mut *new).cast::<F>().add(lane) += gained;
        }
    });
}
