//! A field's size and edges.

use super::{Error, Result};

/// What happens at a field's edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Boundary {
    /// Cells that lack a neighbour keep their values.
    #[default]
    Fixed,
    /// A missing neighbour equals the cell itself, so no heat crosses the edge.
    Insulated,
    /// The field wraps around.
    Periodic,
}

/// The number of cells in `shape`. Half the range is kept spare, for padding and signed offsets.
pub(crate) fn cells(shape: &[usize]) -> Result<usize> {
    let count = shape.iter().filter(|&&len| len > 0).try_fold(1usize, |count, &len| count.checked_mul(len));
    match count.filter(|&count| count <= usize::MAX / 4) {
        Some(count) => Ok(if shape.contains(&0) { 0 } else { count }),
        None => Err(Error::InvalidInput(format!("the shape {shape:?} has more cells than any memory holds"))),
    }
}
