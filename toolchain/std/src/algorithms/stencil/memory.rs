//! Moves a thread's `W` columns between memory and registers.
//!
//! Loads wrap around at every boundary. Where the field is not periodic, no rule reads what wrapped.

use gridstride_macros::inline_on_a_gpu;

use super::pass::{Pass, wrap};
use crate::arch::{opaque, store_packet_if};
use crate::{Pod, global, unroll};

/// Whether every row of both fields starts on a packet's boundary.
#[inline(always)]
pub(super) fn rows_are_aligned<T, const W: usize>(input: *const T, output: *mut T, pass: &Pass) -> bool {
    let is_aligned = global::is_aligned::<T, W>;
    let has_one_row = pass.slices == 1 && pass.rows == 1;
    is_aligned(input) & is_aligned(output) & (has_one_row | is_aligned(input.wrapping_add(pass.pitch)))
}

/// `W` neighbouring columns.
///
/// Indices are made opaque. Otherwise LLVM works out each cell's address ahead of a sweep's loop, and
/// those addresses take the registers that the cells need.
#[derive(Clone, Copy)]
pub(super) struct Columns<const W: usize> {
    /// The first of them, wrapped into the field.
    pub first: usize,
    /// How many of them come before the row's end.
    pub inside: u32,
    /// Whether they can move as one packet.
    pub whole: bool,
}

impl<const W: usize> Columns<W> {
    #[inline(always)]
    pub fn new(first: isize, cols: usize, rows_are_aligned: bool) -> Self {
        let first = wrap(first, cols);
        let inside = opaque((cols - first).min(W)) as u32;
        Self { first, inside, whole: rows_are_aligned & first.is_multiple_of(W) & (inside == W as u32) }
    }

    /// # Safety
    /// `field[at]` must be the first of these columns in a row of `cols` cells.
    #[inline_on_a_gpu]
    pub unsafe fn load<T: Pod>(self, field: *const T, at: usize, cols: usize) -> [T; W] {
        // SAFETY: every index stays in the row, and a whole packet is aligned.
        unsafe {
            if self.whole {
                return global::read_packet(field, at);
            }
            let mut at = opaque(at);
            let (mut cells, end) = ([T::zeroed(); W], opaque(at.wrapping_add(self.inside as usize)));
            unroll!(W, |i| {
                if i > 0 && at == end {
                    at = at.wrapping_sub(cols);
                }
                cells[i] = global::read(field, at);
                at = at.wrapping_add(1);
            });
            cells
        }
    }

    /// If `wanted`, writes the columns that come before the row's end.
    ///
    /// # Safety
    /// If so, as for `load`, and no other thread may write these cells.
    #[inline_on_a_gpu]
    pub unsafe fn store_if<T: Pod>(self, wanted: bool, field: *mut T, at: usize, cells: [T; W]) {
        let first = opaque_pointer(field.wrapping_add(at));
        // SAFETY: as in `load`.
        unsafe {
            if !self.whole {
                unroll!(W, |i| if wanted & ((i as u32) < self.inside) {
                    global::write(first, i, cells[i]);
                });
            } else {
                store_packet_if(wanted, first, cells);
            }
        }
    }
}

#[inline(always)]
pub(super) fn opaque_pointer<T>(pointer: *const T) -> *mut T {
    core::ptr::with_exposed_provenance_mut(opaque(pointer.expose_provenance()))
}
