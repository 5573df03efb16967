//! The levels of a sweep that are special in a turn.

use super::patch::Edges;
use crate::arch::opaque_word;

/// A bit for each level. Comparing each level's slice with the field's ends would have the compiler keep a register for
/// each.
pub(super) struct LevelsAtEnds {
    /// Those that are stepping the field's first slice.
    first: u32,
    /// Those that are stepping its last.
    last: u32,
    /// Those that pass their slices along unchanged, in a pass with fewer steps than levels.
    unused: u32,
}

impl LevelsAtEnds {
    /// For fewer than 32 `steps`.
    #[inline(always)]
    pub fn new(steps: u32) -> Self {
        Self { first: 0, last: 0, unused: u32::MAX << steps }
    }

    /// Each slice moves one level on, and the slice of the turn before enters level 0.
    #[inline(always)]
    pub fn move_to(&mut self, turn: i32, edges: Edges) {
        let entering = opaque_word(turn - 1);
        self.first = self.first << 1 | u32::from(edges.slices.first == entering);
        self.last = self.last << 1 | u32::from(edges.slices.last == entering);
    }

    #[inline(always)]
    pub fn edges_of(&self, level: usize, edges: Edges) -> Edges {
        let (bit, held) = (1 << level, if edges.insulated { 0 } else { self.first | self.last });
        edges.in_slice(self.first & bit != 0, self.last & bit != 0, (self.unused | held) & bit != 0)
    }
}
