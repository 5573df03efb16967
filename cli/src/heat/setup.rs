//! Turns the flags and the input files into a problem, or into a reason why they are not one.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use gridstride::{Float, Side};

use super::plate::Plate;
use super::scheme::Scheme;
use super::sides;
use crate::args::{Dtype, HeatArgs};
use crate::npy::{Element, Kind, NpyFile, Region, blocks};

const HOT: f64 = 100.0;
const USUAL_SHAPE: [usize; 2] = [256, 256];

pub struct Setup {
    pub shape: Vec<usize>,
    pub dtype: Dtype,
    pub sides: [Side<f64>; 6],
    pub scheme: Scheme,
    input: Option<NpyFile>,
}

impl Setup {
    pub fn new(args: &HeatArgs) -> Result<Self> {
        let open = |path: &Option<PathBuf>| path.as_deref().map(NpyFile::open).transpose();
        let (input, conductivity, source) = (open(&args.input)?, open(&args.conductivity)?, open(&args.source)?);
        let header = input.as_ref().map(|file| &file.header);
        let of_files = [&input, &conductivity, &source].into_iter().flatten().map(|file| &file.header.shape);
        let shape =
            args.size.iter().map(|size| &size.0).chain(of_files).next().cloned().unwrap_or(USUAL_SHAPE.to_vec());
        ensure!((1..=3).contains(&shape.len()), "a field has 1, 2 or 3 dimensions, and the input has {}", shape.len());
        ensure!(!shape.contains(&0), "the input is empty: its shape is {shape:?}");
        let is_f32 = header.is_some_and(|header| header.dtype.kind == Kind::Float && header.dtype.bytes == 4);
        let dtype = args.dtype.unwrap_or(if is_f32 { Dtype::F32 } else { Dtype::F64 });
        let sides = sides::of(args, shape.len())?;
        let scheme = Scheme::new(args, &shape, &sides, conductivity, source)?;
        Ok(Self { shape, dtype, sides, scheme, input })
    }

    /// Writes this rank's part of the starting field, and returns a bound on its magnitudes.
    pub fn fill<T: Float + Element>(&mut self, plate: &mut Plate<T>) -> Result<f64> {
        let slab = plate.slab();
        // It is closed here, since Windows cannot replace an open file.
        let Some(mut input) = self.input.take() else {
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
