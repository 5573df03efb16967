//! What `println!` would print.

use gridstride_std::__private::compact_args;
use gridstride_std::map;

/// Formats a float in many ways.
#[macro_export]
macro_rules! every_format {
    ($arguments:ident!($($first:tt)*), $x:ident, $single:ident) => {
        $arguments!(
            $($first)* "{0} {0:?} {0:e} {0:.0} {0:.3} {0:.1?} {0:.2E} {0:.25e} {0:*^12.1} {0:+08.2} {1} {1:<6?} {1:e} {1:.9}",
            $x, $single
        )
    };
}

/// A hash, since the text may be thousands of bytes long.
pub fn hash(text: &str) -> u64 {
    text.bytes().fold(0, |hash, byte| hash.wrapping_mul(0x0100_0000_01b3) ^ u64::from(byte))
}

#[map]
pub fn hash_of_text(x: &f64, single: &f32, found: &mut u64) {
    let x = *x;
    *found = hash(&alloc::fmt::format(every_format!(compact_args!(gridstride_std,), x, single)));
}

#[map]
pub fn print_a_float(x: &f32) {
    gridstride_std::println!("a kernel prints {x} and {:.2e}", f64::from(*x));
}
