//! Heat in a material that varies from cell to cell, with a source.

#[cfg(not(target_os = "cuda"))]
use cuda_std::__private::general::{Arrays, Job, Source};
use cuda_std::stencil::Axes;
use cuda_std::{GpuFloat, stencil};

use super::Real;

/// The conductances of a cell's lower and upper face. A face conducts as its two half cells do in series, which is the
/// harmonic mean of their conductivities. A weight is `2 dt / dx²`.
///
/// Both cells of a face write its conductance and its difference alike, so that the compiler works each out once.
#[inline(always)]
fn faces<const N: usize>(resistivity: &Axes<Real, N, 1>, weights: &[Real; 3], axis: usize) -> [Real; 2] {
    let (lower, own, upper) = (resistivity.at(axis, -1), resistivity.center, resistivity.at(axis, 1));
    [weights[axis] / (lower + own), weights[axis] / (own + upper)]
}

#[inline(always)]
fn conduct<const N: usize>(u: Axes<Real, N, 1>, heating: Real, faces: impl Fn(usize) -> [Real; 2]) -> Real {
    let mut change = heating;
    for axis in 0..N {
        let [lower, upper] = faces(axis);
        change = GpuFloat::mul_add(lower, -(u.center - u.at(axis, -1)), change);
        change = GpuFloat::mul_add(upper, u.at(axis, 1) - u.center, change);
    }
    u.center + change
}

/// A core would spend most of a step dividing, so a tile of a plate does that once for a pass. In 3D the faces would
/// crowd the cells out of the cache.
#[cfg(not(target_os = "cuda"))]
unsafe fn with_faces_prepared(
    arrays: Arrays<Real>,
    fields: (Source<Axes<Real, 2, 1>>, (Source<Real>, ())),
    job: &Job<Real>,
    weights: [Real; 3],
    dt: Real,
) {
    // SAFETY: the caller's condition is that of any rule's loops.
    unsafe {
        cuda_std::__private::whole::step_prepared::<_, _, _, false, 4>(
            arrays,
            fields,
            job,
            0,
            #[inline(always)]
            move |(resistivity, _)| {
                let ([north, south], [west, east]) =
                    (faces(&resistivity, &weights, 0), faces(&resistivity, &weights, 1));
                [north, south, west, east]
            },
            #[inline(always)]
            move |u: Axes<Real, 2, 1>, (_, (source, ())), faces, _| {
                conduct(u, dt * source, |axis| [faces[2 * axis], faces[2 * axis + 1]])
            },
        );
    }
}

macro_rules! rules {
    ($($(#[$loops:meta])? $name:ident $rank:literal)*) => {$(
        /// A step of conduction.
        #[stencil(fallback = false)]
        $(#[$loops])?
        pub fn $name(
            u: Axes<Real, $rank, 1>,
            resistivity: &Axes<Real, $rank, 1>,
            source: &Real,
            weights: [Real; 3],
            dt: Real,
        ) -> Real {
            conduct(u, dt * source, #[inline(always)] |axis| faces(resistivity, &weights, axis))
        }
    )*};
}

rules!(conduction_1d 1 #[__whole(with_faces_prepared)] conduction_2d 2 conduction_3d 3);
