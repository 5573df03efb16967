//! What the compiler and the builder say to a user. These tests need cargo.

use std::fs;
use std::path::Path;
use std::process::Command;

use gridstride_builder::{CudaBuilder, CudaBuilderError, NvvmArch};

#[test]
fn misuse_does_not_compile() {
    let target_dir = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    for (misuse, words) in [
        ("an_argument_too_few", "the arguments `(f32, &Buffer<f32>)` do not match the kernel's parameters"),
        ("the_wrong_element_type", "`&Buffer<f64>` cannot be passed for a kernel parameter of kind `Ptr<f32>`"),
        ("writing_a_shared_buffer", "`&Buffer<f32>` cannot be passed for a kernel parameter of kind `PtrMut<f32>`"),
        ("reading_and_writing_one_buffer", "as mutable because it is also borrowed as immutable"),
        ("a_mutable_slice_for_all_threads", "every thread would hold the same `&mut [T]`"),
        ("a_pointer_in_a_safe_pattern", "a pattern takes `&T` or `&mut T` for an element"),
    ] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["rustc", "--test", "misuse", "--target-dir"]).arg(target_dir);
        let output = cargo.args(["--", "--cfg", &format!("misuse={misuse:?}")]).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(words), "{misuse}: {message}");
    }
}

#[test]
fn the_builder_follows_its_sources_and_explains_its_failures() {
    let (root, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::Builder::new().prefix("a b").tempdir().unwrap());
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let builder = CudaBuilder::new(folder.path()).target_dir(Path::new(env!("CARGO_TARGET_TMPDIR")).join("../nvptx"));
    let builder = builder.copy_to(folder.path().join("out/k.ptx"));
    let build = |source: &str| {
        write(
            "lib.rs",
            &format!("#[gridstride_std::kernel(max_threads = 64)] pub unsafe fn k(x: *mut u32) {{ {source} }}"),
        );
        builder.clone().build().map(|file| fs::read_to_string(file).unwrap())
    };
    assert!(matches!(build(""), Err(CudaBuilderError::CratePathDoesntExist(_))));
    let std = root.join("../../toolchain/std");
    write(
        "Cargo.toml",
        &format!(
            "[package]\nname = 'k'\n[lib]\npath = 'lib.rs'\n[dependencies]\ngridstride-std = {{ path = {std:?} }}\n"
        )
        .replace("[lib]", "edition = '2021'\n[lib]"),
    );

    for value in ["12345", "54321"] {
        write("value.rs", value);
        let ptx = build("*x = include!(\"value.rs\");").unwrap();
        assert!(ptx.contains(value) && ptx.contains(".target sm_70") && ptx.contains(".maxntid 64"), "{ptx}");
    }
    let ptx = fs::read_to_string(builder.clone().arch(NvvmArch::Compute90).build().unwrap()).unwrap();
    assert!(ptx.contains(".target sm_90"));
    let message = build("*x = \"text\";").unwrap_err().to_string();
    assert!(message.contains("mismatched types"), "{message}");
    let message = build("extern \"C\" { fn rand() -> u32; } *x = rand();").unwrap_err().to_string();
    assert!(message.contains("`rand`"), "{message}");
}
