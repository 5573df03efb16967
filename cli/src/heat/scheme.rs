//! The equation that the flags describe, and the stencil that steps it.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow, ensure};
use gridstride::{Error, Field, Float, Side, Stencil};

use crate::args::HeatArgs;
use crate::npy::{Element, NpyFile};
use crate::output::shortest;

type SharedFile = Arc<Mutex<NpyFile>>;

pub struct Scheme {
    /// `alpha * dt / dx²`, where that is one number.
    pub r: Option<f64>,
    /// Whether that is all there is to it.
    is_plain: bool,
    alpha: f64,
    dt: f64,
    /// The flag that sets `dt`.
    step_flag: &'static str,
    dx: Vec<f64>,
    conductivity: Option<SharedFile>,
    source: Option<SharedFile>,
}

impl Scheme {
    pub fn new(
        args: &HeatArgs,
        shape: &[usize],
        sides: &[Side<f64>],
        conductivity: Option<NpyFile>,
        source: Option<NpyFile>,
    ) -> Result<Self> {
        let (dimensions, alpha) = (shape.len(), args.alpha.unwrap_or(1.0));
        ensure!(alpha >= 0.0 && alpha.is_finite(), "--alpha is {alpha}, and must be a number from 0 up");
        let (dt, dx) =
            (args.dt.or(args.r).unwrap_or(if dimensions == 3 { 0.1 } else { 0.2 }), spacing(args, dimensions)?);
        let (conductivity, source) =
            (shared("--conductivity", conductivity, shape)?, shared("--source", source, shape)?);
        let has_r = conductivity.is_none() && dx.iter().all(|&size| size == dx[0]);
        // A convective side lowers the limit, so the solver judges that step, as it does any other.
        let is_cooled = sides.iter().any(|side| matches!(side, Side::Convective { .. }));
        let is_plain = has_r && source.is_none() && !is_cooled;
        let r = match is_plain {
            true => Some(stable_r(args, alpha, dt, dx[0], dimensions)?),
            false => has_r.then(|| alpha * dt / (dx[0] * dx[0])),
        };
        let step_flag = if args.dt.is_some() || conductivity.is_some() { "--dt" } else { "--r" };
        ensure!(dt >= 0.0 && dt.is_finite(), "{step_flag} is {}, and must be a number from 0 up", shortest(dt));
        Ok(Self { r, is_plain, alpha, dt, step_flag, dx, conductivity, source })
    }

    /// Has a solver's refusal of the step name the flag to change.
    pub fn explain(&self, error: Error) -> anyhow::Error {
        let Error::UnstableStep { dt, largest, .. } = error else { return error.into() };
        let (flag, dt, largest) = (self.step_flag, shortest(dt), shortest(largest));
        anyhow!("{flag} {dt} is unstable: at the worst cell, the largest stable step is {largest}")
    }

    pub fn stencil<T: Float + Element>(&self) -> Result<Stencil<T>> {
        if let Some(r) = self.r.filter(|_| self.is_plain) {
            return Ok(Stencil::heat(self.dx.len(), T::from_f64(r))?.with_spacing(self.dt, &self.dx)?);
        }
        let field =
            |file: &Option<SharedFile>, usual: f64| file.clone().map_or(Ok(Field::uniform(T::from_f64(usual))), field);
        Ok(Stencil::conduction(&field(&self.conductivity, self.alpha)?, &field(&self.source, 0.0)?, self.dt, &self.dx)?)
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.r {
            Some(r) => write!(f, "r = {r}"),
            None => write!(f, "dt = {}", shortest(self.dt)),
        }
    }
}

fn spacing(args: &HeatArgs, dimensions: usize) -> Result<Vec<f64>> {
    let sizes = args.dx.as_ref().map_or(&[1.0][..], |dx| &dx.0);
    ensure!(
        sizes.len() == 1 || sizes.len() == dimensions,
        "--dx has {} sizes for a {dimensions}D field: give one, or one for each axis, with points in decimals",
        sizes.len()
    );
    for &dx in sizes {
        let is_usable = dx > 0.0 && (dx * dx).is_normal();
        ensure!(is_usable, "--dx is {}, and must be above 0, with a square that f64 can hold", shortest(dx));
    }
    Ok(sizes.repeat(dimensions / sizes.len()))
}

fn stable_r(args: &HeatArgs, alpha: f64, dt: f64, dx: f64, dimensions: usize) -> Result<f64> {
    let largest = 0.5 / dimensions as f64;
    if args.dt.is_none() {
        ensure!(
            (0.0..=largest).contains(&dt),
            "--r {} is unstable: in {dimensions}D, r must be from 0 to the largest stable step, {largest}",
            shortest(dt)
        );
        return Ok(dt);
    }
    let (r, largest_dt) = (alpha * dt / (dx * dx), largest * (dx * dx) / alpha);
    // A step that is at the limit on paper may land just past it in floating point.
    ensure!(
        dt >= 0.0 && r <= largest * (1.0 + 4.0 * f64::EPSILON),
        "--dt {} is unstable: in {dimensions}D with this alpha and dx, dt must be from 0 to the largest stable step, {}",
        shortest(dt),
        shortest(largest_dt)
    );
    Ok(r.min(largest))
}

fn shared(flag: &str, file: Option<NpyFile>, shape: &[usize]) -> Result<Option<SharedFile>> {
    let Some(file) = file else { return Ok(None) };
    let own = &file.header.shape;
    ensure!(own == shape, "{flag} has the shape {own:?}, and the field has {shape:?}: they must be the same");
    Ok(Some(Arc::new(Mutex::new(file))))
}

/// Each rank reads only the part that it needs.
fn field<T: Float + Element>(file: SharedFile) -> gridstride::Result<Field<T>> {
    let shape = file.lock().unwrap_or_else(PoisonError::into_inner).header.shape.clone();
    Field::from_parts(&shape, move |slab| {
        let values = file.lock().unwrap_or_else(PoisonError::into_inner).read_slab(slab);
        values.map_err(|error| Error::InvalidInput(format!("{error:#}")))
    })
}
