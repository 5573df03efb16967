//! The operations that every float has, those of 16 bits too.

use cuda_std::__private::tuning::{REDUCTION, REDUCTION_BLOCKS};
use cuda_std::__private::{Extent, reduce};
use cuda_std::{GpuFloat, global, kernel, map};

use super::Element;
use super::reduce::{Loaded, PACKET, reductions};
use crate::number::Number;
use crate::reducers::{AllStats, Dot, Squares, Stats};
use crate::stored::Stored;

/// `y = a * x + y`, with one fused multiply-add.
#[map]
pub fn axpy(a: Element, x: &Element, y: &mut Element) {
    *y = Element::store(GpuFloat::mul_add(Stored::load(a), Stored::load(*x), Stored::load(*y)));
}

reductions! {
    min_blocks = REDUCTION_BLOCKS.light;
    /// The dot product.
    dot(x, y) -> Loaded = Dot, |total| Loaded::narrow(total);
    /// The sum of squares.
    sum_squares(x) -> Loaded = Squares, |bins| Squares::total(bins);
    /// The L2 norm.
    norm(x) -> Loaded = Squares, |bins| Squares::norm(bins);
    /// Every diagnostic.
    stats(x) -> Stats<Loaded> = AllStats, |running, len| running.finish(len);
}
