//! The reductions that every element type has.

use cuda_std::__private::tuning::{REDUCTION, REDUCTION_BLOCKS};
use cuda_std::__private::{Extent, reduce};
use cuda_std::{global, kernel};

use super::Element;
use crate::number::Number;
use crate::reducers::{Extreme, Sum};
use crate::stored::Stored;

/// What an element is computed with as.
pub type Loaded = <Element as Stored>::Loaded;

/// The elements in a 128-bit packet.
pub const PACKET: usize = 16 / size_of::<Element>();

/// Declares kernels that run `$reducer` over `$operands`, and write `$finish` of the total.
macro_rules! reductions {
    (min_blocks = $blocks:expr; $($(#[$($attribute:tt)*])* $name:ident($($array:ident),*) -> $result:ty = $reducer:expr, |$total:ident $(, $len:ident)?| $finish:expr;)*) => {$(
        #[kernel(max_threads = REDUCTION.threads, min_blocks = $blocks)]
        #[__whole(
            let operands = ($(Element::operand($array)),*);
            let $total = cuda_std::__private::whole::reduce::<PACKET, _, _>(extent.len, operands, &$reducer);
            $(let $len = extent.len;)?
            *result = $finish
        )]
        $(#[$($attribute)*])*
        ///
        /// # Safety
        /// The arrays must hold `extent.len` elements and `result` one. `scratch` must be a workspace.
        pub unsafe fn $name($($array: *const Element,)* extent: Extent, scratch: *mut u64, result: *mut $result) {
            // SAFETY: the caller's condition.
            unsafe {
                if let Some($total) = reduce::<PACKET, _, _>(extent.len, ($(Element::operand($array)),*), scratch, &$reducer) {
                    $(let $len = extent.len;)?
                    global::write(result, 0, $finish);
                }
            }
        }
    )*};
}
#[allow(unused_imports, reason = "integers have no more reductions")]
pub(super) use reductions;

reductions! {
    min_blocks = REDUCTION_BLOCKS.light;
    /// The sum.
    sum(x) -> <Loaded as Number>::Sum = Sum, |total| Loaded::narrow(total);
    /// The smallest element.
    minimum(x) -> Element = Extreme::<false>, |best| Element::store(best.value());
    /// The largest element.
    maximum(x) -> Element = Extreme::<true>, |best| Element::store(best.value());
    /// Where the smallest element first stands.
    argmin(x) -> u64 = Extreme::<false>, |best| best.index();
    /// Where the largest element first stands.
    argmax(x) -> u64 = Extreme::<true>, |best| best.index();
}
