//! The acoustic wave equation, with damping and a point source.

use gridstride_std::stencil;
use gridstride_std::stencil::Axes;

/// The second derivative to eighth order, from the centre outwards.
const WEIGHTS: [f32; 5] = [-205.0 / 72.0, 8.0 / 5.0, -1.0 / 5.0, 8.0 / 315.0, -1.0 / 560.0];

/// `stiffness` is `(speed dt / dx)²`. `wavelet` has what the `source` cell gains in each step.
#[stencil]
#[allow(clippy::too_many_arguments, reason = "a rule takes all that it reads as parameters")]
pub fn propagate(
    u: Axes<f32, 2, 4>,
    #[previous] before: f32,
    stiffness: &f32,
    damping: &f32,
    #[position] at: [usize; 2],
    #[step] step: u64,
    source: [usize; 2],
    wavelet: &[f32],
) -> f32 {
    let ring = |far: isize| WEIGHTS[far as usize] * (u.at(0, -far) + u.at(0, far) + u.at(1, -far) + u.at(1, far));
    let curvature = 2.0 * WEIGHTS[0] * u.center + ring(1) + ring(2) + ring(3) + ring(4);
    let push = if at == source { wavelet.get(step as usize).copied().unwrap_or(0.0) } else { 0.0 };
    u.center + (1.0 - damping) * (u.center - before) + stiffness * curvature + push
}
