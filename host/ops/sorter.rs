//! The launches of a radix sort, on arrays of bytes.

use gridstride_kernels::catalogue::UntypedKernels;
use gridstride_kernels::sort::{DIGITS, MOST_IN_A_PORTION, Order, Pass, control_words, tile_len};
use gridstride_std::__private::tuning::{REDUCTION, SORT};

use super::kernels::PTX;
use crate::backend::Launch;
use crate::device::Device;
use crate::launch::{Packed, ReadyKernel};
use crate::memory::{Buffer, View};
use crate::types::Result;

/// The values that a pass moves, each array with the size of its elements. With none to read, they are the keys'
/// indices.
pub(super) struct Moved<'a> {
    pub from: Option<(View<'a, u8>, usize)>,
    pub to: (View<'a, u8>, usize),
}

/// A sort whose digits have been counted.
pub(super) struct Sorter<'a> {
    device: &'a Device,
    kernel: ReadyKernel,
    /// The last launch's.
    pass: Pass,
    portions: usize,
    launch: Launch,
    control: Buffer<u64>,
}

impl<'a> Sorter<'a> {
    /// There must be a key.
    pub fn new(
        device: &'a Device,
        order: Order,
        keys: View<'_, u8>,
        key_bytes: usize,
        has_values: bool,
    ) -> Result<Self> {
        let (kernels, len, size) = (UntypedKernels::ALL, keys.len() / key_bytes, key_bytes.ilog2() as usize - 1);
        let forms = if order.is_of_floats() { &kernels.sort_floats[size] } else { &kernels.sort_integers[size - 1] };
        let kernel = ReadyKernel::new(device, PTX, &forms[usize::from(has_values)].entry())?;

        let all_tiles = len.div_ceil(tile_len(key_bytes));
        let room = SORT.status_bytes.max(keys.len() / SORT.status_share) / size_of::<[u32; DIGITS]>();
        let portions = all_tiles.div_ceil(room.min(MOST_IN_A_PORTION / tile_len(key_bytes)));
        let tiles = all_tiles.div_ceil(portions);
        let control = device.cleared(control_words(key_bytes, tiles))?;

        let turns = keys.len().div_ceil(DIGITS * REDUCTION.packets_in_flight * 16);
        let blocks =
            turns.min(SORT.counting_blocks as usize * device.info().multiprocessors).max(len.div_ceil(1 << 31));
        let count = ReadyKernel::new(device, PTX, &kernels.count_digits[size].entry())?;
        let mut packed = Packed::default();
        packed.pointer(keys, false);
        packed.value(len);
        packed.value(order);
        packed.pointer(View::from(&control), true);
        // SAFETY: these are the kernel's arguments, and no block gets 2^32 keys.
        unsafe { count.launch(device, Launch::of_blocks(blocks, DIGITS as u32), &packed)? };
        drop(packed);

        let pass = Pass { order, len, portion: 0, value_bytes: 0, new_value_bytes: 0, byte: 0, parity: 0 };
        let launch = Launch::of_blocks(tiles, DIGITS as u32).with_shared_bytes(SORT.tile_bytes);
        Ok(Self { device, kernel, pass, portions, launch, control })
    }

    /// Sorts by one byte, each at most once. `keys` must be those that were counted, in any order, and the other arrays
    /// must have as many elements.
    pub fn pass(
        &mut self,
        byte: usize,
        keys: View<'_, u8>,
        new_keys: Option<View<'_, u8>>,
        values: Option<Moved<'_>>,
    ) -> Result<()> {
        let (from, to) = values.map_or((None, None), |values| (values.from, Some(values.to)));
        let [value_bytes, new_value_bytes] = [from, to].map(|array| array.map_or(0, |(_, bytes)| bytes));
        for portion in 0..self.portions {
            let parity = 1 - self.pass.parity;
            self.pass = Pass { portion, value_bytes, new_value_bytes, byte: byte as u32, parity, ..self.pass };
            let mut packed = Packed::default();
            packed.value(self.pass);
            packed.pointer(keys, false);
            packed.optional_pointer(new_keys, true);
            packed.optional_pointer(from.map(|(array, _)| array), false);
            packed.optional_pointer(to.map(|(array, _)| array), true);
            packed.pointer(View::from(&self.control), true);
            // SAFETY: the arrays are as the kernel needs them, and every launch has this grid.
            unsafe { self.kernel.launch(self.device, self.launch, &packed)? };
        }
        Ok(())
    }
}
