//! Loading kernels, passing them arguments, and the textbook kernels.

use gridstride::handle::{Kernel, Ptr, PtrMut, Slice, Value};
use gridstride::{
    Arg, Args, Boundary, Device, Dim, Error, Float, Launch, Launcher, Loadable, Ptx, Resources, Result, kernels,
    reference,
};
use released_kernels::parameters::{self, Affine};

use crate::support::{PTX, assert_close, devices, mixed};

#[test]
fn a_launch_has_a_grid_a_block_and_shared_memory() {
    let launch = Launch::new([2, 3], Dim::from([4, 5, 6])).with_shared_bytes(64);
    assert_eq!((launch.grid(), launch.block(), launch.shared_bytes()), ([2u32, 3, 1], [4u32, 5, 6], 64usize));
    assert_eq!([Launch::covering(257, 128), Launch::covering(0, 128)], [Launch::new(3, 128), Launch::new(1, 128)]);
    assert_eq!([Dim::from(7), Dim::from([7, 1])], [Dim::from([7, 1, 1]); 2]);
}

fn load<K: Loadable>(device: &Device, kernel: K) -> Result<Launcher<K>> {
    device.load(PTX, kernel)
}

unsafe fn launch_once<'a, P>(kernel: &Launcher<Kernel<P>>, args: impl Args<'a, P>) -> Result<()> {
    unsafe { kernel.launch(Launch::new(1, 1), args) }
}

unsafe fn write_seven<'a>(device: &Device, to: impl Arg<'a, PtrMut<u32>>) -> Result<()> {
    unsafe { launch_once(&load(device, parameters::behind_a_feature())?, (to,)) }
}

#[test]
fn every_kind_of_argument_reaches_a_kernel() -> Result<()> {
    const KERNEL: Kernel<(Value<Affine>, Slice<f64>, Ptr<f64>, Ptr<f64>, PtrMut<f64>)> = parameters::every_kind();
    const NAME: &str = KERNEL.name();
    assert_eq!(NAME, "every_kind");
    for device in devices()? {
        let (kernel, by) = (load(&device, KERNEL)?, Affine { negate: true, scale: 2.0, shift: 1 });
        let (x, mut other, mut y) = (device.upload(&[1.0, 2.0])?, device.upload(&[10.0])?, device.zeros(8)?);
        let (view, view_mut) = (x.slice(1..)?, other.slice_mut(..)?);
        unsafe {
            launch_once(&kernel, (by, &x, &x, view, &mut y))?;
            launch_once(&kernel, (by, view, &view, &view_mut, y.slice_mut(2..3)?))?;
            launch_once(&kernel, (by, &view, &x, &x, &mut y.slice_mut(3..4)?))?;
            launch_once(&kernel, (by, &view_mut, &x, &x, y.slice_mut(4..5)?))?;
        }
        assert_eq!(device.download(y.slice(..5)?)?, [0.0, -2.0, 7.0, -3.0, -19.0]);

        let (mut all, mut seven) = (device.zeros(1)?, device.zeros(1)?);
        unsafe {
            let twelve = load(&device, parameters::twelve())?;
            launch_once(&twelve, (1, -2, 3, -4, 5, -6, 7, 8, 9.0, true, [11, 12], &mut all))?;
            launch_once(&load(&device, parameters::nothing())?, ())?;
            write_seven(&device, &mut seven)?;
        }
        assert_eq!(device.download(&all)?, [[1, -2, 3, -4, 5, -6, 7, 8, 9, 1, 11, 12]]);
        assert_eq!(device.download(&seven)?, [7]);
    }
    Ok(())
}

#[test]
fn launch_bounds_are_kept() -> Result<()> {
    let device = Device::auto()?;
    for (kernel, allowed, refused) in [
        (parameters::needs_8_by_4(), [8, 4], [4, 8]),
        (parameters::needs_64(), [64, 1], [32, 1]),
        (parameters::at_most_128(), [16, 8], [129, 1]),
        (parameters::at_most_256(), [3, 1], [257, 1]),
        (parameters::nothing(), [256, 1], [1025, 1]),
    ] {
        let kernel = load(&device, kernel)?;
        unsafe { kernel.launch(Launch::new(2, allowed), ())? };
        assert!(matches!(unsafe { kernel.launch(Launch::new(2, refused), ()) }, Err(Error::InvalidLaunch(_))));
    }
    device.synchronize()
}

#[test]
fn ptx_comes_from_a_file_or_from_nowhere() -> Result<()> {
    // SAFETY: build.rs made this copy from the same crate.
    const COPY: Ptx = unsafe { Ptx::new(include_str!(concat!(env!("OUT_DIR"), "/copy.ptx"))) };
    for (device, ptx) in [(Device::auto()?, COPY), (Device::cpu(), Ptx::CPU_ONLY)] {
        let mut seven = device.zeros(1)?;
        unsafe { launch_once(&device.load(ptx, parameters::behind_a_feature())?, (&mut seven,))? };
        assert_eq!(device.download(&seven)?, [7]);
        assert!(matches!(device.load(kernels::PTX, parameters::nothing()), Err(Error::Ptx(_))));
    }
    Ok(())
}

#[test]
fn only_a_gpu_tells_resources() -> Result<()> {
    let device = Device::auto()?;
    let found = load(&device, parameters::nothing())?.resources(Launch::new(1, 64).with_shared_bytes(512))?;
    assert_eq!(found.is_some(), device.is_gpu());
    if let Some(Resources { registers, shared_bytes, local_bytes, blocks_per_multiprocessor, occupancy, .. }) = found {
        let _: [usize; 2] = [registers, local_bytes];
        assert!(shared_bytes >= 512usize && blocks_per_multiprocessor > 0usize && (0f64..=1.0).contains(&occupancy));
    }
    // On a GPU this would compile every built-in kernel. The program's `info` does that.
    let listed: Vec<(&'static str, Resources)> = kernels::resources::<f32>(&Device::cpu())?;
    assert!(listed.is_empty());
    Ok(())
}

fn textbook<T: Float>() -> Result<()> {
    let (device, [rows, cols]) = (Device::auto()?, [19, 23]);
    let (values, r, zero) = (mixed::<T>(1, rows * cols), T::from_f64(0.2), T::from_f64(0.0));
    let (x, line, plane) = (device.upload(&values)?, Launch::new(3, 64), Launch::new([1, 2], [16, 16]));

    let axpy: Kernel<(Value<T>, Slice<T>, PtrMut<T>)> = const { kernels::axpy() };
    let (mut y, mut expected) = (device.upload(&values)?, values.clone());
    unsafe { device.load(kernels::PTX, axpy)?.launch(line, (r, &x, &mut y))? };
    reference::axpy(r, &values, &mut expected)?;
    assert_eq!(device.download(&y)?, expected);

    for heat in const { [kernels::heat::<T>(), kernels::heat_tiled::<T>()] } {
        let heat: Kernel<(Slice<T>, PtrMut<T>, Value<usize>, Value<usize>, Value<T>)> = heat;
        let mut next = device.zeros(rows * cols)?;
        unsafe { device.load(kernels::PTX, heat)?.launch(plane, (&x, &mut next, rows, cols, r))? };
        assert_eq!(device.download(&next)?, reference::heat(&values, &[rows, cols], Boundary::Fixed, r, 1)?);
    }
    for sum in const { [kernels::sum_atomic::<T>(), kernels::sum_tree::<T>()] } {
        let sum: Kernel<(Slice<T>, PtrMut<f64>)> = sum;
        let mut partials = device.zeros(3)?;
        unsafe { device.load(kernels::PTX, sum)?.launch(line, (&x, &mut partials))? };
        assert_close(device.sum(&partials)?, reference::sum(&values), 1e-10);
    }
    for matmul in const { [kernels::matmul::<T>(), kernels::matmul_tiled::<T>()] } {
        let matmul: Kernel<(Value<[usize; 3]>, Value<T>, Ptr<T>, Ptr<T>, Value<T>, PtrMut<T>)> = matmul;
        let (sizes, mut c, mut expected) = ([rows, rows, cols], device.zeros(rows * rows)?, vec![zero; rows * rows]);
        unsafe { device.load(kernels::PTX, matmul)?.launch(plane, (sizes, r, &x, &x, zero, &mut c))? };
        reference::matmul(sizes, r, &values, &values, zero, &mut expected)?;
        assert_eq!(device.download(&c)?, expected);
    }
    Ok(())
}

#[test]
fn the_textbook_kernels_match_their_references() -> Result<()> {
    textbook::<f32>().and(textbook::<f64>())
}
