//! Files as NumPy writes them, and files that are something else.

use serde_json::{Value, json};

use crate::support::*;

fn without_device(mut result: Value) -> Value {
    result.as_object_mut().unwrap().remove("device");
    result
}

#[test]
fn every_type_order_and_version_gives_the_same_result() {
    let desk = Desk::new();
    let (c_order, fortran_order) = ([1u8, 1, 0, 1, 0, 1], [1u8, 1, 1, 0, 0, 1]);
    let ones: [(&str, u64); 12] = [
        ("b1", 1),
        ("i1", 1),
        ("u1", 1),
        ("i2", 1),
        ("u2", 1),
        ("i4", 1),
        ("u4", 1),
        ("i8", 1),
        ("u8", 1),
        ("f2", 0x3c00),
        ("f4", 0x3f80_0000),
        ("f8", 0x3ff0 << 48),
    ];
    for (turn, (code, one)) in ones.into_iter().enumerate() {
        for (endian, order, bits) in [('<', "True", fortran_order), ('>', "False", c_order)] {
            let element = |bit: u8| {
                let mut bytes = (one * u64::from(bit)).to_le_bytes()[..code[1..].parse().unwrap()].to_vec();
                if endian == '>' {
                    bytes.reverse();
                }
                bytes
            };
            desk.write(
                "x.npy",
                npy_with(
                    turn as u8 % 3 + 1,
                    &format!("'{endian}{code}'"),
                    order,
                    "(2, 3)",
                    &bits.map(element).concat(),
                ),
            );
            let found = desk.json("reduce x.npy --device cpu");
            let figures = ["n", "sum", "l2", "min", "max", "argmin", "argmax"].map(|key| found[key].as_f64().unwrap());
            assert_eq!(figures, [6.0, 4.0, 2.0, 0.0, 1.0, 2.0, 0.0], "{endian}{code}");
            let found = desk.json("heat --input x.npy --steps 0 --print --device cpu");
            assert_eq!(found["field"], json!([[1.0, 1.0, 0.0], [1.0, 0.0, 1.0]]));
            assert_eq!(found["dtype"], if code == "f4" { "f32" } else { "f64" });
        }
    }
}

#[test]
fn a_type_s_other_names_read_alike() {
    let desk = Desk::new();
    let reduced = |descr: &str| {
        desk.write("x.npy", npy_with(1, &format!("'{descr}'"), "False", "(2,)", &[0xc1, 2, 0x83, 0xb4].repeat(4)));
        desk.json("reduce x.npy --device cpu")
    };
    for names in
        ["<f8 <d d float64 double float", ">f4 >f", "f4 single", "f2 e", "i1 b int8", "b1 ? bool", "u8 Q uint64"]
    {
        let found: Vec<_> = names.split(' ').map(reduced).collect();
        assert!(found.iter().all(|figures| *figures == found[0]), "{names}");
    }
}

#[test]
fn fortran_order_across_several_blocks() {
    let desk = Desk::new();
    for shape in [&[1100, 1001][..], &[1030, 1025, 2]] {
        let values = random(shape.iter().product());
        desk.write("c.npy", npy(shape, &values));
        desk.write("f.npy", fortran_npy(shape, &values));
        assert_eq!(desk.json("reduce f.npy"), desk.json("reduce c.npy"));
        desk.json("heat --input f.npy --steps 0 --output out.npy");
        assert!(desk.read("out.npy")[128..] == *bytemuck::cast_slice::<f64, u8>(&values));
    }
}

#[test]
fn edge_cases_reduce() {
    let desk = Desk::new();
    let reduced = |file: Vec<u8>, method: &str| {
        desk.write("x.npy", file);
        without_device(desk.json(&format!("reduce x.npy --method {method}")))
    };
    let empty = json!({ "n": 0, "sum": 0.0, "l2": 0.0, "min": null, "max": null, "argmin": null, "argmax": null });
    assert_eq!(reduced(npy(&[4, 0], &[]), "atomic"), empty);
    assert_eq!(reduced(npy_with(1, "'<f8'", "True", "(0, 4)", &[]), "tree"), empty);
    assert_eq!(
        reduced(npy(&[], &[-2.5]), "tree"),
        json!({ "n": 1, "sum": -2.5, "l2": 2.5, "min": -2.5, "max": -2.5, "argmin": 0, "argmax": 0 })
    );
    assert_eq!(reduced(npy(&[3], &[1e100, 1.0, -1e100]), "exact")["sum"], 1.0);
    let odd = reduced(npy(&[3], &[1.0, f64::NEG_INFINITY, f64::INFINITY]), "tree");
    assert_eq!([&odd["sum"], &odd["l2"], &odd["min"]], ["nan", "inf", "-inf"]);
    let signed = reduced(npy_with(1, "'>i2'", "False", "(2L,)", &[0xff, 0xfe, 0, 1]), "tree");
    assert_eq!([&signed["sum"], &signed["min"]], [-1, -2]);
    let large = reduced(npy_with(1, "'<u8'", "False", "(2,)", &[0xff; 16]), "tree");
    assert_eq!((&large["sum"], &large["max"]), (&json!(2f64.powi(65)), &json!(u64::MAX)));
    assert!(printed(desk.run("reduce x.npy")).contains("36893488147419103230"));
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let desk = Desk::new();
    let clean = npy(&[4], &[1.0; 4]);
    let typed = |descr: &str| npy_with(1, descr, "False", "(1,)", &[0; 32]);
    let shaped = |shape: &str| npy_with(2, "'<f8'", "False", shape, &[0; 8]);
    let cases = [
        (clean[..clean.len() - 1].to_vec(), "truncated"),
        (clean[..30].to_vec(), "truncated"),
        (clean[..3].to_vec(), "truncated"),
        (vec![], "empty"),
        (b"1,2,3\n4,5,6\n".to_vec(), "CSV"),
        (b"PK\x03\x04....".to_vec(), ".npz"),
        (b"\x93NUMPY\x04\x00....".to_vec(), "version 4"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "damaged"),
        (typed("'<c16'"), "complex"),
        (typed("'complex128'"), "complex numbers"),
        (typed("'<g'"), "64 bits"),
        (typed("'<f3'"), "not one of NumPy's"),
        (typed("'|O'"), "objects"),
        (typed("'<U3'"), "strings"),
        (typed("'<f16'"), "64 bits"),
        (typed("[('a', '<f8'), ('b', '<i4')]"), "structured"),
        (shaped("(100000000000,)"), "800000000000 bytes"),
        (shaped("(4294967296, 4294967296)"), "no file can hold"),
        (shaped("(-1,)"), "no file can hold"),
        (shaped(&"(".repeat(50_000)), "damaged"),
    ];
    for (bytes, cause) in cases {
        desk.write("x.npy", bytes);
        desk.refuses("reduce x.npy --device cpu", &["x.npy", cause]);
        desk.refuses("heat --input x.npy --device cpu", &["x.npy", cause]);
    }
    desk.refuses("reduce .", &["folder"]);
    desk.refuses("reduce missing.npy", &["missing.npy"]);
}
