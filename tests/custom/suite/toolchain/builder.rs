//! The builder, called directly.

use std::fs;

use gridstride_builder::{CudaBuilder, CudaBuilderError, DebugInfo, NvvmArch};

use crate::{Desk, assert_has, checkout, target_dir};

struct KernelCrate(Desk);

impl KernelCrate {
    fn new() -> Self {
        let desk = Desk::new();
        desk.write(
            "Cargo.toml",
            "package = { name = 'k', edition = '2021' }\nlib.path = 'lib.rs'\n\
             dependencies.gridstride-std.path = 'CHECKOUT/toolchain/std'\n",
        );
        fs::copy(checkout().join("Cargo.lock"), desk.path("Cargo.lock")).unwrap();
        Self(desk)
    }

    fn builder(&self) -> CudaBuilder {
        CudaBuilder::new(self.0.path("")).target_dir(target_dir().join("nvptx")).copy_to(self.0.path("out/k.ptx"))
    }

    /// The PTX of a kernel with this body, or the error.
    fn build(&self, body: &str) -> String {
        self.0.write(
            "lib.rs",
            &format!("#[gridstride_std::kernel(max_threads = 64)] pub unsafe fn k(x: *mut u32) {{ {body} }}"),
        );
        self.builder().build().map_or_else(|error| error.to_string(), |file| fs::read_to_string(file).unwrap())
    }
}

#[test]
fn it_follows_its_sources_and_its_settings() {
    let kernels = KernelCrate::new();
    for value in ["12345", "54321"] {
        kernels.0.write("value.rs", value);
        assert_has(&kernels.build("*x = include!(\"value.rs\");"), &[value, ".target sm_70", ".maxntid 64"]);
    }
    assert_has(
        &fs::read_to_string(kernels.builder().arch(NvvmArch::Compute90).build().unwrap()).unwrap(),
        &[".target sm_90"],
    );
}

#[test]
fn it_takes_rust_cuda_s_options_and_a_dependency_that_never_says_no_std() {
    let kernels = KernelCrate::new();
    let manifest = fs::read_to_string(kernels.0.path("Cargo.toml")).unwrap();
    kernels.0.write("Cargo.toml", &(manifest + "dependencies.silent.path = 'silent'"));
    kernels.0.write("silent/Cargo.toml", "package = { name = 'silent', edition = '2021' }");
    kernels.0.write("silent/src/lib.rs", "#![deny(warnings)] pub const VALUE: u32 = 12340;");
    let features = r#"cfg!(target_feature = "compute_70") as u32 + 2 * cfg!(target_feature = "compute_80") as u32"#;
    assert_has(&kernels.build(&format!("*x = silent::VALUE + {features};")), &["12341"]);

    let idle = kernels.builder().release(false).nvvm_opts(false).optix(true).override_libm(true);
    let builder = idle.use_constant_memory_space(true).debug(DebugInfo::LineTables).arch(NvvmArch::Compute90);
    let builder = builder.emit_llvm_ir(true).emit_llvm_bitcode(true).final_module_path(kernels.0.path("final"));
    assert_has(&fs::read_to_string(builder.build().unwrap()).unwrap(), &["12343", ".loc"]);
    for file in ["out/k.ll", "final"] {
        assert_has(&fs::read_to_string(kernels.0.path(file)).unwrap(), &["ptx_kernel", "12343"]);
    }
    assert!(fs::read(kernels.0.path("out/k.bc")).unwrap().starts_with(b"BC"));
}

#[test]
fn it_explains_its_failures() {
    let missing = CudaBuilder::new(Desk::new().path("")).build();
    assert!(matches!(missing, Err(CudaBuilderError::CratePathDoesntExist(_))));
    let kernels = KernelCrate::new();
    let wide = "*x.cast::<i128>() = *x.cast::<f64>() as i128;";
    let cases: [(&str, &[&str]); 5] = [
        ("*x = \"text\";", &["mismatched types"]),
        ("extern \"C\" { fn rand() -> u32; } *x = rand();", &["`rand`"]),
        (wide, &["`k`", "`f64 as i128`"]),
        (
            "#[inline(never)] fn widen(x: f32) -> u128 { x as u128 } *x.cast() = widen(*x.cast());",
            &["::widen`", "`f32 as u128`"],
        ),
        ("core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);", &["`k`", "`compiler_fence`"]),
    ];
    cases.iter().for_each(|(body, words)| assert_has(&kernels.build(body), words));
    assert_has(&kernels.build("*x.cast::<i128>() = (*x.cast::<f64>()).to_int_unchecked();"), &[".entry k("]);
}

#[test]
fn line_information_names_the_line_and_changes_nothing_else() {
    let kernels = KernelCrate::new();
    let plain = kernels.build(
        "let tile = gridstride_std::shared![f32; 4]; tile.write(1, *x.cast::<f32>() % 3.0);\n\
         core::sync::atomic::AtomicU32::from_ptr(x).swap(1, core::sync::atomic::Ordering::Acquire);\n\
         *x.add(1) = 12345; let all = core::slice::from_raw_parts_mut(x, *x as usize); all[9] = all[all[3] as usize];",
    );
    let lined = fs::read_to_string(kernels.builder().generate_line_info(true).build().unwrap()).unwrap();
    let file = lined.lines().find_map(|line| {
        line.strip_prefix("\t.file\t")?
            .split_once(' ')
            .filter(|file| file.1.ends_with("/lib.rs\"") && file.1.contains("a b"))
    });
    let place = lined.split_once("12345").unwrap().0.rsplit_once("\t.loc\t").unwrap().1;
    assert!(place.starts_with(&format!("{} 3 ", file.unwrap().0)), "{lined}");

    let is_added =
        |line: &&str| ["\t.file\t", "\t.loc\t", "$L__tmp", "$L__func_"].iter().any(|start| line.starts_with(start));
    assert_eq!(lined.lines().filter(|line| !is_added(line)).collect::<Vec<_>>(), plain.lines().collect::<Vec<_>>());
}
