//! A Python module that runs a kernel on NumPy's arrays and on PyTorch's tensors.

mod kernels;
mod tensor;

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use gridstride::{Buffer, Device, Ptx};
use pyo3::prelude::*;

use crate::tensor::{Stream, Tensor};

static PTX: Ptx = gridstride::include_ptx!("kernels");

/// A device keeps its compiled kernels, so each is opened once.
fn device_named(name: String) -> Result<Device> {
    static OPENED: Mutex<BTreeMap<String, Device>> = Mutex::new(BTreeMap::new());
    let mut opened = OPENED.lock().expect("nothing panics while it is held");
    if !opened.contains_key(&name) {
        opened.insert(name.clone(), if name.is_empty() { Device::auto() } else { Device::open(&name) }?);
    }
    Ok(opened[&name].clone())
}

fn run(device: &Device, rate: f32, targets: &Buffer<f32>, values: &mut Buffer<f32>) -> gridstride::Result<()> {
    device.load(PTX, kernels::relax())?.run((rate, targets, values))
}

/// Does `values += rate * (targets - values)` in place, on contiguous float32 arrays.
///
/// A CUDA tensor is not copied, and the work is queued on PyTorch's current stream.
#[pyfunction]
fn relax(rate: f32, targets: &Bound<'_, PyAny>, values: &Bound<'_, PyAny>) -> Result<()> {
    let stream = Stream::current_for(values)?;
    let (targets, values) = (Tensor::borrow(targets, stream.as_ref())?, Tensor::borrow(values, stream.as_ref())?);
    ensure!(targets.shape == values.shape, "the shapes {:?} and {:?} differ", targets.shape, values.shape);
    ensure!(targets.gpu == values.gpu, "the arrays are on different devices");
    ensure!(values.is_writable, "`values` is read-only");
    ensure!(!values.overlaps(&targets), "the arrays overlap");

    if let Some((gpu, stream)) = values.gpu.zip(stream) {
        // SAFETY: PyTorch keeps its streams for good, and reuses a tensor's memory only in the order of its stream.
        return unsafe {
            let device = device_named(format!("gpu:{gpu}"))?.with_raw_stream(stream.0)?;
            Ok(run(&device, rate, &targets.on(&device)?, &mut values.on(&device)?)?)
        };
    }
    ensure!(values.gpu.is_none(), "only PyTorch's CUDA tensors are supported");
    let device = device_named(String::new())?;
    // SAFETY: the arrays are apart and on the host, and the work is done before they are given back.
    unsafe {
        if !device.is_gpu() {
            return Ok(run(&device, rate, &targets.on(&device)?, &mut values.on(&device)?)?);
        }
        let mut copy = device.upload(&*values.elements)?;
        run(&device, rate, &device.upload(&*targets.elements)?, &mut copy)?;
        Ok(device.download_into(&copy, &mut *values.elements)?)
    }
}

#[pymodule]
fn decay(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(relax, module)?)
}
