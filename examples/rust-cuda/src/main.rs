//! Launches rust-cuda-style kernels with plain cust, and then on gridstride's CPU device.

mod rest;

use std::error::Error;

use cust::prelude::*;
use gridstride::{Device, Launch, Ptx};
use rust_cuda_kernels as kernels;

static PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const LEN: usize = 128;

type Results = (Vec<f32>, f32, u32);

/// Host code as rust-cuda's users have it.
fn with_cust(a: &[f32], b: &[f32]) -> Result<Results, Box<dyn Error>> {
    let _context = cust::quick_init()?;
    let module = Module::from_ptx(PTX, &[])?;
    let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
    let (a, b, c) = (a.as_dbuf()?, b.as_dbuf()?, [0f32; LEN].as_slice().as_dbuf()?);
    let (sum, warps) = (DeviceBuffer::from_slice(&[0f32])?, DeviceBuffer::from_slice(&[0u32])?);
    // SAFETY: the arguments are those of the kernels.
    unsafe {
        launch!(module.hypotenuse<<<2, 64, 0, stream>>>(a.as_device_ptr(), a.len(), b.as_device_ptr(), b.len(), c.as_device_ptr()))?;
        launch!(module.reverse<<<2, 64, 0, stream>>>(c.as_device_ptr()))?;
        launch!(module.total<<<2, 64, 0, stream>>>(c.as_device_ptr(), c.len(), sum.as_device_ptr(), warps.as_device_ptr()))?;
    }
    stream.synchronize()?;
    Ok((c.as_host_vec()?, sum.as_host_vec()?[0], warps.as_host_vec()?[0]))
}

fn on_the_cpu(a: &[f32], b: &[f32]) -> gridstride::Result<Results> {
    let (device, launch) = (Device::cpu_checked(), Launch::new(2, 64));
    let (a, b, mut c) = (device.upload(a)?, device.upload(b)?, device.zeros(LEN)?);
    let (mut sum, mut warps) = (device.zeros(1)?, device.zeros(1)?);
    // SAFETY: the PTX is that of these kernels, and the arrays have the sizes that they need.
    unsafe {
        let ptx = Ptx::new(PTX);
        device.load(ptx, kernels::hypotenuse())?.launch(launch, (&a, &b, &mut c))?;
        device.load(ptx, kernels::reverse())?.launch(launch, (&mut c,))?;
        device.load(ptx, kernels::total())?.launch(launch, (&c, &mut sum, &mut warps))?;
    }
    Ok((device.download(&c)?, device.download(&sum)?[0], device.download(&warps)?[0]))
}

fn main() -> Result<(), Box<dyn Error>> {
    let multiples = |factor: usize| (0..LEN).map(|i| (factor * i) as f32).collect::<Vec<_>>();
    let expected = ((0..LEN).map(|i| (5 * (i ^ 63)) as f32).collect(), multiples(5).iter().sum(), 4);
    assert_eq!(on_the_cpu(&multiples(3), &multiples(4))?, expected);
    let device = Device::auto()?;
    // SAFETY: the PTX is that of these kernels.
    [&Device::cpu_checked(), &device]
        .into_iter()
        .try_for_each(|device| unsafe { rest::check(device, Ptx::new(PTX)) })?;
    println!("right on the CPU device");
    if device.is_gpu() {
        assert_eq!(with_cust(&multiples(3), &multiples(4))?, expected);
        println!("right on the GPU, through cust");
    }
    Ok(())
}
