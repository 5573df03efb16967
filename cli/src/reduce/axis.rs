//! `--axis` and `--output`.

use std::path::Path;

use anyhow::{Result, ensure};
use gridstride::{Buffer, Device, Number, Pod};

use crate::args::{Method, ReduceArgs};
use crate::files::{Claim, Plan, WholeFile};
use crate::npy::{Kind, blocks, header_bytes};

/// Sums along an axis that the user has asked for, and may be written where they asked.
pub struct Request<'a> {
    pub axis: usize,
    shape: Vec<usize>,
    path: &'a Path,
    /// The file goes to standard output, where nothing else then may.
    pub takes_stdout: bool,
}

impl<'a> Request<'a> {
    pub fn of(args: &'a ReduceArgs, shape: &[usize], as_json: bool) -> Result<Option<Self>> {
        let Some((given, path)) = args.axis.zip(args.output.as_deref()) else { return Ok(None) };
        ensure!(matches!(args.method, Method::Tree), "--axis adds by --method tree, and has no other");
        let (axes, file) = (shape.len() as i64, args.file.display());
        ensure!(axes > 0, "--axis {given}: {file} holds one number, and has no axis");
        let last = axes - 1;
        ensure!(
            (-axes..axes).contains(&given),
            "--axis {given}: {file} has the shape {shape:?}, whose axes are 0 to {last}, or -{axes} to -1"
        );
        let output = Claim::to_write("--output", path)?;
        Claim::to_read("the input", &args.file).iter().try_for_each(|input| output.check_spares(input))?;
        let takes_stdout = Plan { files: vec![output], stdout_flag: as_json.then_some("--json") }.adopt()?;
        Ok(Some(Self { axis: given.rem_euclid(axes) as usize, shape: shape.to_vec(), path, takes_stdout }))
    }

    pub fn shape_of_sums(&self) -> Vec<usize> {
        [&self.shape[..self.axis], &self.shape[self.axis + 1..]].concat()
    }

    pub fn sums<T: Number>(&self, device: &Device, x: &Buffer<T>) -> Result<Buffer<T::Sum>> {
        let mut sums = device.zeros(self.shape_of_sums().into_iter().fold(1, usize::saturating_mul))?;
        device.sum_axis(x, &self.shape, self.axis, &mut sums)?;
        Ok(sums)
    }

    pub fn save<S: Pod>(&self, device: &Device, kind: Kind, sums: &Buffer<S>) -> Result<()> {
        let mut file = WholeFile::start(self.path)?;
        file.append(&header_bytes(kind, size_of::<S>(), &self.shape_of_sums()))?;
        for run in blocks(&[sums.len()], 0..sums.len()) {
            file.append(bytemuck::cast_slice(&device.download(sums.slice(run[0].clone())?)?))?;
        }
        file.sync().and_then(|()| file.finish())
    }
}

/// Integer sums wrap, which the same sums of floats show.
pub fn check_fit<S: Pod + Into<i128>>(device: &Device, sums: &Buffer<S>, rough: &Buffer<f64>) -> Result<()> {
    for run in blocks(&[sums.len()], 0..sums.len()) {
        let exact = device.download(sums.slice(run[0].clone())?)?;
        for (exact, rough) in exact.into_iter().zip(device.download(rough.slice(run[0].clone())?)?) {
            let fits = (exact.into() as f64 - rough).abs() < 2f64.powi(63);
            ensure!(
                fits,
                "a sum of about {rough:e} does not fit a 64-bit integer; save the array with `.astype(float)`"
            );
        }
    }
    Ok(())
}
