//! A condition for each side of a field.

use super::{Boundary, Result, require};

/// What happens at one side of a field of cells `T`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Side<T> {
    /// Cells that lack a neighbour on this side keep their values.
    Fixed,
    /// Those cells have this value, whatever is written to them.
    FixedAt(T),
    /// A missing neighbour equals the cell itself, so no heat crosses the side.
    Insulated,
    /// Insulated, and each outermost cell then gains this times `dt / dx`. See
    /// [`Stencil::with_spacing`](crate::Stencil::with_spacing).
    Flux(T),
    /// A flux of `coefficient * (ambient - u)`, where `u` is the cell before the step.
    Convective {
        /// The heat transfer coefficient, which is not negative.
        coefficient: T,
        /// The temperature outside.
        ambient: T,
    },
    /// A missing neighbour is its mirror image in the outermost cell: cell -1 is cell 1.
    Mirrored,
    /// The field wraps around. The opposite side must be periodic too.
    Periodic,
}

/// A [`Side`] for each side. Those of axes that the field lacks are ignored.
///
/// ```
/// use gridstride::{Side, Sides};
///
/// let wall = Sides { west: Side::FixedAt(20.0), east: Side::Flux(-5.0), ..Sides::all(Side::Insulated) };
/// assert_eq!(wall.north, Side::Insulated);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sides<T> {
    /// The first column.
    pub west: Side<T>,
    /// The last column.
    pub east: Side<T>,
    /// The first row, in 2D and 3D.
    pub north: Side<T>,
    /// The last row.
    pub south: Side<T>,
    /// The first plane, in 3D.
    pub front: Side<T>,
    /// The last plane.
    pub back: Side<T>,
}

impl<T: Copy> Sides<T> {
    /// The same on every side.
    pub fn all(side: Side<T>) -> Self {
        Self { west: side, east: side, north: side, south: side, front: side, back: side }
    }

    /// The lower and upper side of each axis, in the order of the shape. `rank` is from 1 to 3.
    pub(crate) fn of_axes(&self, rank: usize) -> Vec<[Side<T>; 2]> {
        [[self.front, self.back], [self.north, self.south], [self.west, self.east]][3 - rank..].to_vec()
    }

    /// Their names, in that order.
    pub(crate) fn names(rank: usize) -> &'static [[&'static str; 2]] {
        &[["front", "back"], ["north", "south"], ["west", "east"]][3 - rank..]
    }

    pub(crate) fn check_pairs(&self, rank: usize) -> Result<()> {
        for (sides, names) in self.of_axes(rank).into_iter().zip(Self::names(rank)) {
            let [lower, upper] = sides.map(|side| matches!(side, Side::Periodic));
            let (one, other) = (names[usize::from(upper)], names[usize::from(lower)]);
            require!(lower == upper, "the {one} side is periodic, so the {other} side must be too");
        }
        Ok(())
    }
}

impl<T: Copy> From<Boundary> for Sides<T> {
    fn from(boundary: Boundary) -> Self {
        Self::all(match boundary {
            Boundary::Fixed => Side::Fixed,
            Boundary::Insulated => Side::Insulated,
            Boundary::Periodic => Side::Periodic,
        })
    }
}
