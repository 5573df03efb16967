//! Cuts an array into blocks that are small enough to hold on the host.

use std::ops::Range;

/// A range along each axis.
pub type Region = Vec<Range<usize>>;

const BLOCK_LEN: usize = 1 << 20;

/// The part `slab` of the first axis, in C order. Each block is one run of the C-ordered array.
pub fn blocks(shape: &[usize], slab: Range<usize>) -> impl Iterator<Item = Region> + use<> {
    let mut whole: Region = shape.iter().map(|&len| 0..len).collect();
    whole[0] = slab;
    let inner_len = |axis: usize| shape[axis + 1..].iter().fold(1usize, |len, &size| len.saturating_mul(size));
    // Axes before this one go an index at a time, and axes after it whole.
    let cut = (0..shape.len()).find(|&axis| inner_len(axis) <= BLOCK_LEN).unwrap_or(0);
    let stride = BLOCK_LEN / inner_len(cut).max(1);
    let outer_count = if whole.iter().any(Range::is_empty) { 0 } else { whole[..cut].iter().map(Range::len).product() };
    (0..outer_count).flat_map(move |mut outer: usize| {
        let mut region = whole.clone();
        for range in region[..cut].iter_mut().rev() {
            let index = range.start + outer % range.len();
            outer /= range.len();
            *range = index..index + 1;
        }
        let end = whole[cut].end;
        whole[cut].clone().step_by(stride).map(move |start| {
            region[cut] = start..end.min(start + stride);
            region.clone()
        })
    })
}

/// The index of a region's first element in the C-ordered array.
pub fn flat_index(region: &[Range<usize>], shape: &[usize]) -> usize {
    region.iter().zip(shape).fold(0, |index, (range, len)| index * len + range.start)
}

/// For each of a region's elements in C order, its distance from the first under these strides.
pub fn offsets<'a>(region: &'a [Range<usize>], strides: &'a [usize]) -> impl Iterator<Item = usize> + 'a {
    let (mut index, mut offset) = (vec![0; region.len()], 0);
    (0..region.iter().map(Range::len).product()).map(move |_: usize| {
        let current = offset;
        for axis in (0..region.len()).rev() {
            (index[axis], offset) = (index[axis] + 1, offset + strides[axis]);
            if index[axis] < region[axis].len() {
                break;
            }
            (index[axis], offset) = (0, offset - strides[axis] * region[axis].len());
        }
        current
    })
}
