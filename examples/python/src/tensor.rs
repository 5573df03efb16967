//! Borrows a Python array through DLPack.

use std::ffi::c_void;
use std::ptr::{NonNull, slice_from_raw_parts_mut};

use anyhow::{Result, ensure};
use dlpark::DlpackFlags;
use dlpark::ffi::{DLDevice, DLDeviceType};
use dlpark::python::consumer::stream::cuda;
use dlpark::python::{DlpackStream, ImportedDlpack, StreamArg, from_dlpack};
use gridstride::{Buffer, Device};
use pyo3::prelude::*;

pub struct Stream(pub *mut c_void);

impl Stream {
    /// The one on which PyTorch would queue its own work, if `array` is a CUDA tensor.
    pub fn current_for(array: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        if !array.getattr_opt("is_cuda")?.map_or(Ok(false), |is_cuda| is_cuda.is_truthy())? {
            return Ok(None);
        }
        let stream = array.py().import("torch.cuda")?.call_method1("current_stream", (array.getattr("device")?,))?;
        Ok(Some(Self(stream.getattr("cuda_stream")?.extract::<usize>()? as *mut c_void)))
    }
}

// SAFETY: it is a live CUDA stream.
unsafe impl DlpackStream for Stream {
    fn as_python_arg(&self, _: Python<'_>, _: DLDevice) -> PyResult<StreamArg> {
        Ok(cuda(self.0))
    }
}

pub struct Tensor {
    pub elements: *mut [f32],
    pub shape: Vec<i64>,
    /// `None` on the host.
    pub gpu: Option<i32>,
    pub is_writable: bool,
    _loan: ImportedDlpack,
}

impl Tensor {
    /// Its owner makes it ready for the work that is next queued on `stream`.
    pub fn borrow(array: &Bound<'_, PyAny>, stream: Option<&Stream>) -> Result<Self> {
        let loan = from_dlpack(array.as_borrowed(), stream.map(|stream| stream as _), Some(false))?;
        let tensor = loan.validate()?;
        let DLDevice { device_type, device_id } = tensor.device();
        ensure!([DLDeviceType::CPU, DLDeviceType::CUDA].contains(&device_type), "an array is not on the host or a GPU");
        ensure!(tensor.dtype().is::<f32>(), "an array is not of float32");
        ensure!(tensor.is_compact()?, "an array is not contiguous in C order");
        let start = match tensor.num_elements() {
            0 => NonNull::dangling().as_ptr(),
            // SAFETY: its owner vouches for the offset.
            _ => unsafe { tensor.offset_data_ptr::<f32>()? }.cast_mut(),
        };
        Ok(Self {
            elements: slice_from_raw_parts_mut(start, tensor.num_elements()),
            shape: tensor.shape().to_vec(),
            gpu: (device_type == DLDeviceType::CUDA).then_some(device_id),
            is_writable: !loan.flags().contains(DlpackFlags::READ_ONLY),
            _loan: loan,
        })
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.elements.addr().abs_diff(other.elements.addr()) < self.elements.len() * size_of::<f32>()
    }

    /// # Safety
    /// As for [`Device::borrow_raw`].
    pub unsafe fn on(&self, device: &Device) -> gridstride::Result<Buffer<f32>> {
        // SAFETY: the caller's condition.
        unsafe { device.borrow_raw(self.elements.cast(), self.elements.len()) }
    }
}
