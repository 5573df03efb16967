//! Update rules.

use std::ops::Range;

use bytemuck::Pod;
use gridstride_kernels::filter::{MAX_RADIUS, Taps};
use gridstride_std::__private::general::Demand;
use gridstride_std::launch::{Entry, Rule, RuleKernels};
use gridstride_std::stencil::{Cross, Square, Star};

use super::stability::{Limit, Part};
use super::{Layout, inputs, sides};
use crate::backend::Params;
use crate::launch::{Args, Input, Packed, Ptx};
use crate::ops::kernels::PTX;
use crate::types::{Error, Float, Result, Sides, require};

#[derive(Clone, Copy)]
#[allow(clippy::large_enum_variant, reason = "it is made once for a solver, and boxing would allocate")]
pub(super) enum Kernels {
    Rule(RuleKernels),
    /// With its radius.
    Filter(Entry, usize),
}

/// An update rule with its parameters, for a [`Solver`](crate::Solver). docs/numerics.md gives the
/// order of each built-in rule's operations.
#[derive(Clone)]
pub struct Stencil<T> {
    pub(super) ptx: Ptx,
    pub(super) kernels: Kernels,
    pub(super) is_built_in: bool,
    pub(super) params: Params,
    pub(super) inputs: Vec<Input>,
    /// What a side's flux is scaled by. `dx` is in the order of the shape.
    pub(super) dt: f64,
    pub(super) dx: [f64; 3],
    limit: Option<Limit<T>>,
}

impl<T: Pod> Stencil<T> {
    fn new(ptx: Ptx, kernels: Kernels, Packed { params, inputs, .. }: Packed<'_>) -> Self {
        Self { ptx, kernels, is_built_in: false, params, inputs, dt: 1.0, dx: [1.0; 3], limit: None }
    }

    /// A rule of your own, written with `#[stencil]`. `args` has the values of its parameters, and a
    /// `&`[`Field`](crate::Field) for each read-only field or table.
    pub fn custom<P>(ptx: Ptx, rule: Rule<T, P>, args: impl Args<'static, P>) -> Self {
        Self::new(ptx, Kernels::Rule(rule.kernels()), Packed::of(args))
    }

    pub(super) fn built_in<P>(rule: &Rule<T, P>, args: impl Args<'static, P>) -> Self {
        Self { is_built_in: true, ..Self::new(PTX, Kernels::Rule(rule.kernels()), Packed::of(args)) }
    }

    pub(super) fn limited(self, limit: Limit<T>) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// Tells the time step, and the cells' size along each axis, by which a [`Side`](crate::Side)'s flux is scaled.
    /// Without it both are 1. The rule itself is not changed.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] unless there is a size for each dimension, all are finite and positive, and `dt` is
    /// finite and not negative.
    pub fn with_spacing(mut self, dt: f64, dx: &[f64]) -> Result<Self> {
        let dimensions = self.dimensions();
        require!(dx.len() == dimensions, "`dx` needs a size for each axis of a {dimensions}D stencil, and not {dx:?}");
        require!(dx.iter().all(|&dx| dx.is_finite() && dx > 0.0), "`dx` must be finite and positive, and not {dx:?}");
        require!(dt.is_finite() && dt >= 0.0, "`dt` must be finite and not negative, and not {dt}");
        self.dt = dt;
        self.dx[..dimensions].copy_from_slice(dx);
        Ok(self)
    }

    /// The number of dimensions of the fields that it steps.
    pub fn dimensions(&self) -> usize {
        self.demand().map_or(1, |demand| demand.state.rank)
    }

    pub(super) fn demand(&self) -> Option<&Demand> {
        if let Kernels::Rule(rule) = &self.kernels { Some(&rule.demand) } else { None }
    }

    /// How far it reaches in the field that it steps.
    pub(super) fn radius(&self) -> usize {
        match self.kernels {
            Kernels::Rule(rule) => rule.demand.state.radius,
            Kernels::Filter(_, radius) => radius,
        }
    }

    /// The most steps that its fastest kernel can fuse on a large field.
    #[cfg(feature = "mpi")]
    pub(super) fn most_fused_steps(&self) -> usize {
        let Kernels::Rule(rule) = &self.kernels else { return 1 };
        let resident = rule.resident[0].map(|(_, sizes)| sizes.most_steps(&rule.demand));
        rule.pipelined.map(|kernels| kernels.tiling.sizes.depth()).or(resident).unwrap_or(1)
    }

    pub(super) fn has_rule_of(&self, other: &Self) -> bool {
        let identity = |stencil: &Self| {
            let (Kernels::Rule(RuleKernels { walk: entry, .. }) | Kernels::Filter(entry, _)) = &stencil.kernels;
            (stencil.ptx.id(), entry.module_path, entry.name, entry.stamp.code)
        };
        identity(self) == identity(other)
    }

    /// Refuses a field that it cannot step. Returns the largest step that is stable in a `range` of the first axis.
    pub(super) fn largest_step(&self, whole: &Layout, sides: &Sides<T>, range: Range<usize>) -> Result<f64> {
        let (dimensions, shape) = (self.dimensions(), whole.shape());
        require!(dimensions == whole.rank, "a {dimensions}D stencil cannot step a field of shape {shape:?}");
        inputs::check(&self.inputs, shape)?;
        sides::axes(sides, self, whole)?;
        require!(
            self.demand().is_some() || sides::common_edge(sides, 1).is_some(),
            "a filter's two ends must both be fixed, insulated or periodic"
        );
        let part = Part { shape, sides, range, scales: self.dx.map(|dx| self.dt / dx) };
        self.limit.as_ref().filter(|_| !shape.contains(&0)).map_or(Ok(f64::INFINITY), |limit| (limit.largest.0)(&part))
    }

    /// Refuses its own step if that is longer than `largest`.
    pub(super) fn check_step(&self, largest: f64) -> Result<()> {
        self.limit.as_ref().map_or(Ok(()), |limit| limit.check(largest))
    }

    /// Both, for a whole field.
    pub(super) fn check(&self, whole: &Layout, sides: &Sides<T>) -> Result<()> {
        self.check_step(self.largest_step(whole, sides, 0..whole.shape()[0])?)
    }
}

impl<T: Float> Stencil<T> {
    /// The heat equation's explicit step in 1, 2 or 3 dimensions, where `r = alpha * dt / dx²`.
    ///
    /// # Errors
    /// [`Error::Unstable`] unless `r` is from 0 to `1 / (2 * dimensions)`, and
    /// [`Error::InvalidInput`] for other dimensions. A solver with a convective side allows less.
    pub fn heat(dimensions: usize, r: T) -> Result<Self> {
        require!((1..=3).contains(&dimensions), "a field has 1, 2 or 3 dimensions, not {dimensions}");
        // Through its text, so that an f32 is reported as it was written.
        let written = r.to_string().parse().unwrap_or(f64::NAN);
        let largest = 0.5 / dimensions as f64;
        if !(T::zeroed()..=T::from_f64(largest)).contains(&r) {
            return Err(Error::Unstable { r: written, largest });
        }
        Ok(Self::built_in(&T::STENCILS.heat[dimensions - 1], (r,)).limited(Limit::of_r(written)))
    }

    /// A 1D filter: cell `i` becomes the sum of `weights[k] * x[i + k - radius]`. The weights are
    /// read from constant memory. It takes one step per pass.
    ///
    /// # Errors
    /// [`Error::InvalidInput`] unless there is an odd number of weights, at most 129.
    pub fn filter(weights: &[T]) -> Result<Self> {
        let (len, most) = (weights.len(), 2 * MAX_RADIUS + 1);
        require!(
            len % 2 == 1 && len <= most,
            "a filter has an odd number of weights, at most {most}, and this has {len}"
        );
        let mut taps = Taps { weights: [T::zeroed(); _], radius: len / 2 };
        taps.weights[..len].copy_from_slice(weights);
        let mut packed = Packed::default();
        packed.value(taps);
        Ok(Self::new(PTX, Kernels::Filter(T::STENCILS.filter.entry(), taps.radius), packed))
    }

    /// A weighted sum of a 2D cell and its four nearest neighbours.
    pub fn five_point(weights: Cross<T>) -> Self {
        Self::built_in(&T::STENCILS.five_point, (weights,))
    }

    /// A weighted sum of a 2D cell and its eight neighbours.
    pub fn nine_point(weights: Square<T>) -> Self {
        Self::built_in(&T::STENCILS.nine_point, (weights,))
    }

    /// A weighted sum of a 3D cell and its six nearest neighbours.
    pub fn seven_point(weights: Star<T>) -> Self {
        Self::built_in(&T::STENCILS.seven_point, (weights,))
    }
}

impl<T: Pod> std::fmt::Debug for Stencil<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Stencil").field("dimensions", &self.dimensions()).finish_non_exhaustive()
    }
}
