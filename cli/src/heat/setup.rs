//! Turns the flags and the input file into a problem, or into a reason why they are not one.

use anyhow::{Result, bail, ensure};
use gridstride::Float;

use super::plate::Plate;
use crate::args::{Dtype, HeatArgs};
use crate::npy::{Element, Kind, NpyFile, Region, blocks};
use crate::output::shortest;

const HOT: f64 = 100.0;

pub struct Setup {
    pub shape: Vec<usize>,
    pub dtype: Dtype,
    pub r: f64,
    input: Option<NpyFile>,
}

impl Setup {
    pub fn new(args: &HeatArgs) -> Result<Self> {
        let input = args.input.as_deref().map(NpyFile::open).transpose()?;
        let header = input.as_ref().map(|file| &file.header);
        let shape = header.map_or(&args.size.0, |header| &header.shape).clone();
        ensure!((1..=3).contains(&shape.len()), "a field has 1, 2 or 3 dimensions, and the input has {}", shape.len());
        ensure!(!shape.contains(&0), "the input is empty: its shape is {shape:?}");
        let is_f32 = header.is_some_and(|header| header.dtype.kind == Kind::Float && header.dtype.bytes == 4);
        let dtype = args.dtype.unwrap_or(if is_f32 { Dtype::F32 } else { Dtype::F64 });
        Ok(Self { r: stable_r(args, shape.len())?, shape, dtype, input })
    }

    /// Writes this rank's part of the starting field, and returns a bound on its magnitudes.
    pub fn fill<T: Float + Element>(&mut self, plate: &mut Plate<T>) -> Result<f64> {
        let slab = plate.slab();
        let Some(input) = &mut self.input else {
            blocks(&self.shape, slab.start..slab.end.min(1)).try_for_each(|region| {
                plate.write(&region, &vec![T::from_f64(HOT); region.iter().map(ExactSizeIterator::len).product()])
            })?;
            return Ok(HOT);
        };
        let mut largest = 0.0;
        input.read_blocks(slab, |region, values: &[T]| {
            check_finite(region, values)?;
            largest = values.iter().map(|&value| f64::abs(value.into())).fold(largest, f64::max);
            plate.write(region, values)
        })?;
        Ok(largest)
    }
}

fn stable_r(args: &HeatArgs, dimensions: usize) -> Result<f64> {
    let largest = 0.5 / dimensions as f64;
    let Some(dt) = args.dt else {
        let r = args.r.unwrap_or(if dimensions == 3 { 0.1 } else { 0.2 });
        ensure!(
            (0.0..=largest).contains(&r),
            "--r {} is unstable: in {dimensions}D, r must be from 0 to the largest stable step, {largest}",
            shortest(r)
        );
        return Ok(r);
    };
    let (alpha, dx) = (args.alpha.unwrap_or(1.0), args.dx.unwrap_or(1.0));
    ensure!(alpha >= 0.0 && alpha.is_finite(), "--alpha is {alpha}, and must be a number from 0 up");
    ensure!(
        dx > 0.0 && (dx * dx).is_normal(),
        "--dx is {}, and must be above 0, with a square that f64 can hold",
        shortest(dx)
    );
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

fn check_finite<T: Float>(region: &Region, values: &[T]) -> Result<()> {
    let Some(mut offset) = values.iter().position(|&value| !f64::is_finite(value.into())) else { return Ok(()) };
    let what = match f64::is_nan(values[offset].into()) {
        true => "NaN".to_owned(),
        false => format!("infinite as {}", std::any::type_name::<T>()),
    };
    let mut cell = vec![0; region.len()];
    for (index, range) in cell.iter_mut().zip(region).rev() {
        (*index, offset) = (range.start + offset % range.len(), offset / range.len());
    }
    bail!("the starting field's cell {cell:?} is {what}, which would spread to every other")
}
