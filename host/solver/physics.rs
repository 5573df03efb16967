//! The built-in stencils that take a material: conduction and the acoustic wave.

use super::Stencil;
use super::stability::{self, Limit};
use crate::types::{Field, Float, Result, require};

impl<T: Float> Stencil<T> {
    /// The heat equation with a conductivity and a source for each cell, and a heat capacity of 1. `dx` has the cells'
    /// size along each of the field's axes.
    ///
    /// A step is `u + dt * (sum over faces of k * (neighbour - u) / dx² + source)`, where `k` is the harmonic mean of
    /// the two cells' conductivities.
    ///
    /// ```
    /// use gridstride::{Boundary, Device, Field, Solver, Stencil};
    ///
    /// let conduction = Stencil::conduction(&Field::new(&[2], vec![1.0, 3.0])?, &Field::uniform(0.0), 0.125, &[1.0])?;
    /// let mut rod = Solver::new(&Device::auto()?, &conduction, &[2], Boundary::Insulated)?;
    /// rod.write_all(&[1.0f32, 0.0])?;
    /// rod.step(1)?;
    /// assert_eq!(rod.read_all()?, [0.8125, 0.1875]);
    /// # Ok::<(), gridstride::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Stencil::with_spacing`]. A solver that is given it refuses a conductivity that is negative, a
    /// conductivity or source that is not finite, and with [`Error::UnstableStep`](crate::Error::UnstableStep) a `dt`
    /// that is too long at any cell.
    pub fn conduction(conductivity: &Field<T>, source: &Field<T>, dt: f64, dx: &[f64]) -> Result<Self> {
        let weights = for_each_axis(dx, |dx| 2.0 * dt / (dx * dx))?;
        // A conductivity of -0 must not give an infinity of the other sign.
        let resistivity = conductivity.map(|k| T::from_f64(1.0 / k.into().abs()));
        let rule = &T::STENCILS.conduction[dx.len() - 1];
        let stencil = Self::built_in(rule, (&resistivity, source, weights, T::from_f64(dt))).with_spacing(dt, dx)?;
        check_range(&[&weights[..], &[T::from_f64(dt)]].concat(), dt, dx)?;
        let (conductivity, source, dx) = (conductivity.clone(), source.clone(), dx.to_vec());
        Ok(stencil.limited(Limit::of_dt(dt, move |part| {
            stability::check_values(&source, part, "source", f64::MIN)?;
            stability::check_values(&conductivity, part, "conductivity", 0.0)?;
            stability::of_conduction(&conductivity, &dx, part)
        })))
    }

    /// The acoustic wave equation with a speed for each cell, of `order` 2, 4 or 8 in space and 2 in time. `dx` has the
    /// cells' size along each of the field's axes.
    ///
    /// It reads the field one step earlier too: see [`Solver::write_previous`](crate::Solver::write_previous).
    ///
    /// # Errors
    /// [`Error::InvalidInput`](crate::Error::InvalidInput) for another order, and as for [`Stencil::with_spacing`]. A
    /// solver that is given it refuses a speed that is negative or not finite, and with
    /// [`Error::UnstableStep`](crate::Error::UnstableStep) a `dt` that is too long for the highest.
    pub fn wave(order: usize, speed: &Field<T>, dt: f64, dx: &[f64]) -> Result<Self> {
        require!([2, 4, 8].contains(&order), "a wave's order is 2, 4 or 8, and not {order}");
        let nth = order.ilog2() as usize - 1;
        // What the kernel's whole-number weights are over, and the sum of their magnitudes.
        let (divisor, magnitudes) = [(1.0, 4.0), (12.0, 64.0), (5040.0, 32768.0)][nth];
        let aspects = for_each_axis(dx, |own| (dx[0] / own) * (dx[0] / own))?;
        let first = dx[0];
        let stiffness = speed.map(move |speed| {
            let courant = speed.into() * dt / first;
            T::from_f64(courant * courant / divisor)
        });
        let stencil =
            Self::built_in(&T::STENCILS.wave[dx.len() - 1][nth], (&stiffness, aspects)).with_spacing(dt, dx)?;
        check_range(&aspects, dt, dx)?;
        // The shortest wave on the grid is the first to grow.
        let highest_frequency = (magnitudes / divisor * dx.iter().map(|dx| 1.0 / (dx * dx)).sum::<f64>()).sqrt();
        let speed = speed.clone();
        Ok(stencil.limited(Limit::of_dt(dt, move |part| {
            Ok(2.0 / (highest_frequency * stability::check_values(&speed, part, "speed", 0.0)?))
        })))
    }
}

/// A number for each axis, and then zeros.
fn for_each_axis<T: Float>(dx: &[f64], number: impl Fn(f64) -> f64) -> Result<[T; 3]> {
    require!((1..=3).contains(&dx.len()), "`dx` has a size for each of 1 to 3 axes, and not {}", dx.len());
    Ok(std::array::from_fn(|axis| T::from_f64(dx.get(axis).map_or(0.0, |&dx| number(dx)))))
}

fn check_range<T: Float>(weights: &[T], dt: f64, dx: &[f64]) -> Result<()> {
    let are_finite = weights.iter().all(|&weight| weight.into().is_finite());
    require!(are_finite, "dt = {dt:e} and dx = {dx:?} give weights beyond the range of {}", std::any::type_name::<T>());
    Ok(())
}
