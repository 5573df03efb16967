//! A long pass over a field that fits the cores' caches. Each core keeps its slices from round to round.

use alloc::vec::Vec;
use core::ptr;

use super::outline::Rounds;
use super::tile::{CACHE_LINE, Pass, Tile};
use crate::Pod;
use crate::algorithms::stencil::general::Arrays;
use crate::arch::whole::in_rounds;

/// Rounds write the pass's output and a spare in turn, so its input stays as it was.
///
/// # Safety
/// As for [`super::step`], and the pass must write the whole field.
pub(super) unsafe fn take<T: Pod>(pass: &Pass<'_, T>, Rounds { tiles, depth, reach }: Rounds) {
    let (Arrays { input, earlier_input, output, earlier_output, .. }, steps) = (pass.arrays, pass.job.steps as usize);
    let (len, rounds) = (pass.job.axes[0].len * pass.job.axes[0].stride, steps.div_ceil(depth));
    let mut rooms =
        [output, earlier_output].map(|like| Vec::<T>::with_capacity(if like.is_null() { 0 } else { len + CACHE_LINE }));
    let [spare, earlier_spare] = rooms.each_mut().map(|room| match (room.capacity(), room.as_mut_ptr()) {
        (0, _) => ptr::null_mut(),
        (_, start) => start.wrapping_add(start.addr().wrapping_neg() % CACHE_LINE / size_of::<T>()),
    });
    let written_in = |round: usize| [[spare, earlier_spare], [output, earlier_output]][(rounds - round) % 2];
    // SAFETY: tiles write different cells. One overwrites a round's only when all that reach it have read them.
    unsafe {
        in_rounds(tiles.count(), rounds, reach, &|turns| {
            let (mut scratch, mut kept) = (Vec::new(), None);
            for (nth, round) in turns {
                let [input, earlier_input] = match round {
                    0 => [input, earlier_input],
                    _ => written_in(round - 1).map(<*mut T>::cast_const),
                };
                let ([output, earlier_output], taken) = (written_in(round), round * depth);
                let (arrays, steps) =
                    (Arrays { input, earlier_input, output, earlier_output, ..pass.arrays }, depth.min(steps - taken));
                kept.take_if(|(key, _)| *key != (nth, steps));
                let (_, tile) = kept.get_or_insert_with(|| ((nth, steps), Tile::new(pass, tiles.cells(nth), steps)));
                Pass { arrays, step: pass.step.wrapping_add(taken as u64), ..*pass }.sweep(tile, &mut scratch);
            }
        });
    }
}
