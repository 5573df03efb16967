//! What a rule asks of its kernels, as constants for the macro and for the host.

use super::job::MOST_RADIUS;
use crate::algorithms::stencil::neighbours::{MOST_IN_A_WINDOW, Reading};
use crate::algorithms::tuning::Fused;

/// How a rule reads one field.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The field's dimensions, or zero if it reads the cell alone.
    pub rank: usize,
    /// How far it reads.
    pub radius: usize,
    /// Whether it reads the whole box.
    pub corners: bool,
    /// A cell's size.
    pub bytes: usize,
}

impl Reach {
    /// For a parameter of type `K`.
    pub const fn of<K: Reading>() -> Self {
        Self { rank: K::DIMENSIONS, radius: K::RADIUS, corners: K::HAS_CORNERS, bytes: size_of::<K::Item>() }
    }

    /// Why a rule of `rank` dimensions cannot read this, if so.
    pub const fn objection(&self, rank: usize) -> Option<&'static str> {
        if !matches!(self.bytes, 1..=32) {
            Some(
                "a stencil's cell takes from 1 to 32 bytes. Use a narrower type, or take what never changes as a \
                 read-only field, such as `density: &f64`",
            )
        } else if self.rank == 0 {
            None
        } else if self.rank != rank {
            Some("a read-only field's neighbourhood must have as many dimensions as the first parameter")
        } else if !matches!(self.radius, 1..=MOST_RADIUS) {
            Some("a neighbourhood's radius is from 1 to 4")
        } else if self.corners && (2 * self.radius + 1).pow(rank as u32) > MOST_IN_A_WINDOW {
            Some("a `Window` has a radius of up to 2 in 2D, and of 1 in 3D. `Axes` reach 4, without the corners")
        } else {
            None
        }
    }
}

/// All that a rule reads.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// Of the field that it steps.
    pub state: Reach,
    /// Of its read-only fields.
    pub fields: &'static [Reach],
    /// Whether it reads the cell's previous value.
    pub has_previous: bool,
    /// Whether it reads the step's number.
    pub has_step: bool,
    /// Whether it takes nothing but its neighbourhood and values.
    pub is_plain: bool,
    /// The most steps in a pass, if its author chose.
    pub fused_steps: Option<usize>,
}

impl Demand {
    /// Whether the pipelined kernels can run it.
    pub const fn suits_pipeline(&self) -> bool {
        let Reach { rank, radius, corners, bytes } = self.state;
        self.is_plain && radius == 1 && bytes <= 16 && !(corners && rank == 3)
    }

    /// The furthest that it reads in any field.
    pub const fn radius(&self) -> usize {
        let (mut radius, mut fields) = (self.state.radius, self.fields);
        while let [field, rest @ ..] = fields {
            (radius, fields) = (if field.radius > radius { field.radius } else { radius }, rest);
        }
        radius
    }

    /// Why it cannot be compiled, if so, apart from its read-only fields.
    pub const fn objection(&self) -> Option<&'static str> {
        let Reach { rank, corners, bytes, .. } = self.state;
        let most = if self.suits_pipeline() { Fused::of(rank, bytes, corners).depth() } else { usize::MAX };
        match (self.state.objection(rank), self.fused_steps) {
            (None, Some(steps)) if steps == 0 || steps > most => {
                Some("`fused_steps` can only lower the steps per pass, to at least 1")
            }
            (objection, _) => objection,
        }
    }
}
