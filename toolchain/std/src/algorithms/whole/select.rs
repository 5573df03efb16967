//! A selection. A core packs what it keeps of a tile into its cache, and waits to learn where that goes.

use alloc::vec;

use crate::Pod;
use crate::algorithms::Operands;
use crate::algorithms::tuning::{LOOPS, selection_tile};
use crate::arch::whole::{in_order, vectorised_into};

/// Calls `emit(place, values)` on runs of the values that `keep(index, 0, item)` gives, and returns how many there are.
///
/// # Safety
/// The arrays must hold `len` elements, and those that are written must overlap no other.
pub unsafe fn select<O: Operands, V: Pod>(
    len: usize,
    operands: O,
    keep: impl Fn(usize, usize, &mut O::Item) -> Option<V> + Copy,
    emit: impl Fn(usize, &[V]),
) -> u64 {
    let tile_len = selection_tile(size_of::<V>());
    let tiles = len.div_ceil(tile_len);
    // SAFETY: each tile is one task's, and keeps no more values than it has items.
    unsafe {
        in_order(tiles, tiles / LOOPS.fewest_tiles_per_core, 0, &|claims, relay| {
            let mut packed = vec![V::zeroed(); tile_len.min(len)];
            for tile in claims {
                let count = vectorised_into(
                    &mut packed,
                    #[inline(always)]
                    move |packed, _| {
                        let mut count = 0;
                        for index in tile * tile_len..len.min((tile + 1) * tile_len) {
                            let mut item = operands.get(index);
                            let kept = keep(index, 0, &mut item);
                            operands.set(index, item);
                            // A branch here could not be predicted.
                            *packed.get_unchecked_mut(count) = kept.unwrap_or(V::zeroed());
                            count += usize::from(kept.is_some());
                        }
                        count
                    },
                );
                emit(relay.pass(tile, |earlier| earlier + count), &packed[..count]);
            }
        }) as u64
    }
}
