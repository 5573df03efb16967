//! Where a field's cells lie in its buffer.

use std::ops::Range;

use gridstride_std::__private::tuning::FIELD;

use crate::memory::Rows;
use crate::types::{Result, cells, require};

/// A field as the kernels see it: slices of rows of columns.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    shape: [usize; 3],
    pub rank: usize,
    pub slices: usize,
    pub rows: usize,
    pub cols: usize,
    pub pitch: usize,
}

/// Spreads one value for each dimension over the slices, rows and columns.
fn as_3d<T: Clone>(values: &[T], unit: T) -> [T; 3] {
    let at = |axis: usize| values[axis].clone();
    match values.len() {
        1 => [unit.clone(), unit, at(0)],
        2 => [at(0), unit, at(1)],
        _ => [at(0), at(1), at(2)],
    }
}

impl Layout {
    pub fn packed(shape: &[usize]) -> Result<Self> {
        require!(
            (1..=3).contains(&shape.len()),
            "a field has 1, 2 or 3 dimensions, and the shape {shape:?} has {}",
            shape.len()
        );
        cells(shape)?;
        let [slices, rows, cols] = as_3d(shape, 1);
        let sizes = std::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(1));
        Ok(Self { shape: sizes, rank: shape.len(), slices, rows, cols, pitch: cols })
    }

    /// Rows are padded to a multiple of 16 bytes and of `least` cells, a power of two, where that is cheap.
    pub fn padded<T>(shape: &[usize], least: usize) -> Result<Self> {
        let packed = Self::packed(shape)?;
        let pitch = packed.cols.next_multiple_of(least.max(16 >> size_of::<T>().trailing_zeros().min(4)));
        let is_worth_it = packed.rank > 1 && (pitch - packed.cols) * FIELD.fewest_cells_per_padding <= packed.cols;
        Ok(if is_worth_it { Self { pitch, ..packed } } else { packed })
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape[..self.rank]
    }

    pub fn whole(&self) -> Vec<Range<usize>> {
        self.shape().iter().map(|&len| 0..len).collect()
    }

    /// Which of the slices (0), rows (1) and columns (2) each of the shape's axes is.
    pub fn axes(&self) -> &'static [usize] {
        [&[2][..], &[0, 2], &[0, 1, 2]][self.rank - 1]
    }

    pub fn sizes(&self) -> [usize; 3] {
        [self.slices, self.rows, self.cols]
    }

    pub fn strides(&self) -> [usize; 3] {
        [self.slice_len(), self.pitch, 1]
    }

    /// Where a cell lies in the buffer.
    pub fn index_of(&self, cell: &[usize]) -> Result<usize> {
        let is_inside = cell.len() == self.rank && cell.iter().zip(self.shape()).all(|(index, len)| index < len);
        require!(is_inside, "the cell {cell:?} is not in a field of shape {:?}", self.shape());
        Ok(as_3d(cell, 0).into_iter().zip(self.strides()).map(|(index, stride)| index * stride).sum())
    }

    pub fn slice_len(&self) -> usize {
        self.rows * self.pitch
    }

    /// The distance between two indices of the first axis.
    #[cfg(feature = "mpi")]
    pub fn first_stride(&self) -> usize {
        self.strides()[self.axes()[0]]
    }

    pub fn stored_len(&self) -> usize {
        self.slices * self.slice_len()
    }

    /// Where a range of the first axis starts, and its rows.
    pub fn rows_of(&self, range: Range<usize>) -> (usize, Rows) {
        if self.rank == 1 {
            return (range.start, Rows::one(range.len()));
        }
        (range.start * self.slice_len(), Rows { count: range.len() * self.rows, len: self.cols, pitch: self.pitch })
    }

    pub fn all_rows(&self) -> Rows {
        self.rows_of(0..self.shape[0]).1
    }

    pub fn runs(&self, region: &[Range<usize>]) -> Result<Runs> {
        let fits = |(range, &len): (&Range<usize>, &usize)| range.start <= range.end && range.end <= len;
        require!(
            region.len() == self.rank && region.iter().zip(self.shape()).all(fits),
            "the region {region:?} is not within a field of shape {:?}",
            self.shape()
        );
        let [slices, rows, cols] = as_3d(region, 0..1);
        // Where the region takes all of each slice's rows, the rows are evenly spaced throughout.
        let (count, rows_each) =
            if rows.len() == self.rows { (1, slices.len() * self.rows) } else { (slices.len(), rows.len()) };
        Ok(Runs {
            start: slices.start * self.slice_len() + rows.start * self.pitch + cols.start,
            count: if rows_each == 0 || cols.is_empty() { 0 } else { count },
            spacing: self.slice_len(),
            rows: Rows { count: rows_each, len: cols.len(), pitch: self.pitch },
        })
    }
}

/// A region, as runs of evenly spaced rows. Each run takes one copy.
pub(super) struct Runs {
    start: usize,
    count: usize,
    spacing: usize,
    rows: Rows,
}

impl Runs {
    pub fn cells(&self) -> usize {
        self.count * self.rows.count * self.rows.len
    }

    /// Each run's range in the buffer, its rows, and its range among the region's cells.
    pub fn iter(&self) -> impl Iterator<Item = (Range<usize>, Rows, Range<usize>)> {
        let cells = self.rows.count * self.rows.len;
        (0..self.count).map(move |run| {
            let start = self.start + run * self.spacing;
            (start..start + self.rows.span(), self.rows, run * cells..(run + 1) * cells)
        })
    }
}
