//! `reduce --axis`.

use serde_json::json;

use crate::support::*;

/// The header's text, and the data.
fn parts(file: &[u8]) -> (String, &[u8]) {
    let end = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
    (String::from_utf8_lossy(&file[10..end]).into_owned(), &file[end..])
}

#[test]
fn sums_along_any_axis_are_saved() {
    let (desk, shape) = (Desk::new(), [2, 3, 2]);
    let values = Vec::from_iter((0..12).map(f64::from));
    desk.write("c.npy", npy(&shape, &values));
    desk.write("f.npy", fortran_npy(&shape, &values));
    for (axis, left, sums) in [
        (0, [3, 2], &[6.0, 8.0, 10.0, 12.0, 14.0, 16.0][..]),
        (-2, [2, 2], &[6.0, 9.0, 24.0, 27.0]),
        (-1, [2, 3], &[1.0, 5.0, 9.0, 13.0, 17.0, 21.0]),
    ] {
        for input in ["c.npy", "f.npy"] {
            let found = desk.json(&format!("reduce {input} --axis {axis} --output y.npy"));
            assert_eq!([&found["sum"], &found["axis"]], [&json!(66.0), &json!((axis + 3) % 3)]);
            assert_eq!(found["output_shape"], json!(left));
            let file = desk.read("y.npy");
            assert!(
                parts(&file).0.contains(&format!("({}, {})", left[0], left[1]))
                    && parts(&file).1 == bytemuck::cast_slice::<f64, u8>(sums)
            );
        }
    }
}

#[test]
fn sums_have_numpys_types() {
    let desk = Desk::new();
    for (descr, data, written, sum) in [
        ("'|b1'", vec![1, 1], "<i8", 2i64.to_le_bytes().to_vec()),
        ("'|i1'", vec![128, 128], "<i8", (-256i64).to_le_bytes().to_vec()),
        ("'|u1'", vec![255, 255], "<u8", 510u64.to_le_bytes().to_vec()),
        ("'>f4'", [1.5f32.to_be_bytes(); 2].concat(), "<f4", 3f32.to_le_bytes().to_vec()),
    ] {
        desk.write("x.npy", npy_with(1, descr, "False", "(2,)", &data));
        desk.json("reduce x.npy --axis 0 --output y.npy");
        let file = desk.read("y.npy");
        assert!(parts(&file).0.contains(written) && parts(&file).0.contains("()") && parts(&file).1 == sum, "{descr}");
    }
    desk.write("x.npy", npy(&[0, 3], &[]));
    desk.json("reduce x.npy --axis 0 --output y.npy");
    assert_eq!(parts(&desk.read("y.npy")).1, [0; 24]);
}

#[test]
fn standard_output_gets_the_file_alone() {
    let desk = Desk::new();
    desk.write("x.npy", npy(&[2, 2], &[1.0, 2.0, 3.0, 4.0]));
    desk.json("reduce x.npy --axis 1 --output y.npy");
    if cfg!(unix) {
        assert_eq!(desk.run("reduce x.npy --axis 1 --output /dev/stdout").stdout, desk.read("y.npy"));
    }
}

#[test]
fn a_bad_request_changes_no_file() {
    let (desk, input) = (Desk::new(), npy(&[2, 2], &[1.0; 4]));
    desk.write("x.npy", &input);
    desk.write("one.npy", npy(&[], &[1.0]));
    desk.write("large.npy", npy_with(1, "'<u8'", "False", "(2,)", &[0xff; 16]));
    desk.write("y.npy", "earlier");
    desk.refuses("reduce x.npy --axis 2 --output y.npy", &["--axis 2", "[2, 2]", "0 to 1"]);
    desk.refuses("reduce x.npy --axis -3 --output y.npy", &["--axis -3", "-2 to -1"]);
    desk.refuses("reduce one.npy --axis 0 --output y.npy", &["no axis"]);
    desk.refuses("reduce x.npy --axis 0 --output y.npy --method exact", &["--method tree"]);
    desk.refuses("reduce x.npy --axis 0 --output ./x.npy", &["same file"]);
    desk.refuses("reduce large.npy --axis 0 --output y.npy", &["64-bit", "astype"]);
    for half in ["--axis 0", "--output y.npy"] {
        assert_eq!(desk.run(&format!("reduce x.npy {half}")).status.code(), Some(2));
    }
    assert!(desk.read("x.npy") == input && desk.read("y.npy") == b"earlier" && desk.names().len() == 4);
}
