//! Arrays and views of `ndarray`, in and out.

use gridstride::{Boundary, Device, ErrorKind, Result, Solver, Stencil};
use ndarray::{Array, Array2, Array3, ArrayD, Ix3, ShapeBuilder, arr0, array, s};

use crate::support::assert_refused;

#[test]
fn any_view_goes_up_in_row_major_order() -> Result<()> {
    let (device, a, row) = (Device::auto()?, array![[1, 2, 3], [4, 5, 6]], array![7, 8]);
    let fortran = Array::from_shape_vec((2, 2).f(), vec![1, 2, 3, 4]).unwrap();
    let cases: [(_, &[i32]); 7] = [
        (a.view(), &[1, 2, 3, 4, 5, 6]),
        (a.t(), &[1, 4, 2, 5, 3, 6]),
        (a.slice(s![..;-1, ..;2]), &[4, 6, 1, 3]),
        (a.slice(s![..;-1, ..;-1]), &[6, 5, 4, 3, 2, 1]),
        (a.slice(s![.., 1..1]), &[]),
        (row.broadcast((2, 2)).unwrap(), &[7, 8, 7, 8]),
        (fortran.view(), &[1, 3, 2, 4]),
    ];
    for (view, expected) in cases {
        let buffer = device.upload_array(&view)?;
        assert_eq!(device.download(&buffer)?, expected);
        assert_eq!(device.download_array(&buffer, view.dim())?, view);
    }
    assert_eq!(device.download_array(&device.upload_array(&arr0(9))?, ())?, arr0(9));
    assert_eq!(device.upload_array(&row.broadcast((1 << 58, 2)).unwrap()).unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}

#[test]
fn a_download_fills_only_its_view() -> Result<()> {
    let device = Device::auto()?;
    let (buffer, mut a) = (device.upload(&[1, 2, 3, 4])?, Array2::<i32>::zeros((3, 4)));
    device.download_into_array(&buffer, &mut a.slice_mut(s![1..;-1, ..;2]))?;
    device.download_into_array(&buffer, &mut a.row_mut(0))?;
    assert_refused(device.download_into_array(&buffer, &mut a), &["4 elements", "[3, 4]"]);
    assert_refused(device.download_array(&buffer, [usize::MAX, 2]), &["4 elements"]);
    assert_eq!(a, array![[1, 2, 3, 4], [3, 0, 4, 0], [1, 0, 2, 0]]);
    Ok(())
}

#[test]
fn a_solver_takes_and_gives_its_own_shape() -> Result<()> {
    let mut plate = Solver::new(&Device::auto()?, &Stencil::heat(2, 0.25)?, &[3, 4], Boundary::Fixed)?;
    let mut start = Array2::<f64>::zeros((4, 3));
    start[[1, 0]] = 8.0;
    assert_refused(plate.write_array(&start), &["[3, 4]", "[4, 3]"]);
    assert_refused(plate.write_array(&Array3::zeros((1, 3, 4))), &["[1, 3, 4]"]);
    plate.write_array(&start.t())?;
    plate.step(1)?;
    let (fixed, dynamic): (Array2<f64>, ArrayD<f64>) = (plate.read_array()?, plate.read_array()?);
    assert_eq!(fixed, array![[0.0, 8.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0], [0.0; 4]]);
    assert_eq!(dynamic, fixed.into_dyn());
    assert_refused(plate.read_array::<Ix3>(), &["[3, 4]", "3 dimensions"]);
    Ok(())
}
