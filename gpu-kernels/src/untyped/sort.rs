//! The sort's entry points, for keys of each size.

use cuda_std::__private::tuning::SORT;
use cuda_std::kernel;

use crate::sort::{self, DIGITS, Order, Pass};

macro_rules! sorts {
    ($($key:ty: $count:ident, $($pass:ident $is_float:literal $has_values:literal),*;)*) => {$(
        /// # Safety
        /// As for [`sort::count_digits`].
        #[allow(missing_docs)]
        #[kernel(block = DIGITS as u32, min_blocks = SORT.counting_blocks)]
        #[__seldom_run]
        pub unsafe fn $count(keys: *const u8, len: usize, order: Order, control: *mut u64) {
            // SAFETY: the caller's condition.
            unsafe { sort::count_digits::<$key, { 16 / size_of::<$key>() }>(keys.cast(), len, order, control) }
        }

        $(
            /// # Safety
            /// As for [`sort::move_tile`].
            #[allow(missing_docs)]
            #[kernel(block = DIGITS as u32, min_blocks = SORT.min_blocks)]
            #[__seldom_run]
            pub unsafe fn $pass(
                pass: Pass, keys: *const u8, new_keys: *mut u8,
                values: *const u8, new_values: *mut u8, control: *mut u64,
            ) {
                let (keys, values) = ((keys.cast(), new_keys.cast()), $has_values.then_some((values, new_values)));
                const ITEMS: usize = sort::tile_len(size_of::<$key>()) / DIGITS;
                // SAFETY: the caller's condition.
                unsafe { sort::move_tile::<$key, ITEMS>(pass, $is_float, keys, values, control) }
            }
        )*
    )*};
}

sorts! {
    u16: count_digits_16, sort_floats_16 true false, sort_by_floats_16 true true;
    u32: count_digits_32, sort_floats_32 true false, sort_by_floats_32 true true,
        sort_integers_32 false false, sort_by_integers_32 false true;
    u64: count_digits_64, sort_floats_64 true false, sort_by_floats_64 true true,
        sort_integers_64 false false, sort_by_integers_64 false true;
}
