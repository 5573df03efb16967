//! The list of built-in kernels.

use std::collections::BTreeSet;

use gridstride::{AnyFloat, Float, Number};
use gridstride_kernels::catalogue::{MODULE_WITH_CONSTANTS, UntypedKernels, module_of};

struct Module {
    name: &'static str,
    gzipped: &'static [u8],
}

#[test]
fn the_catalogue_has_the_kernels_of_the_shipped_ptx_and_no_others() {
    let mut shipped = BTreeSet::new();
    for Module { name, gzipped } in include!(concat!(env!("OUT_DIR"), "/modules.rs")) {
        let ptx = std::io::read_to_string(flate2::read::GzDecoder::new(gzipped)).unwrap();
        assert_eq!(ptx.contains(".const "), name == MODULE_WITH_CONSTANTS, "{name}");
        let kernels = ptx
            .split(".entry ")
            .skip(1)
            // A rule's kernel that does not suit it is compiled empty, and is not listed.
            .filter(|kernel| !kernel.contains("_resident(") || kernel.contains("st.global"))
            .filter(|_| name != "lessons" && (cfg!(feature = "half") || !name.ends_with("16")));
        shipped.extend(kernels.map(|kernel| (name, kernel.split('(').next().unwrap().to_owned())));
    }
    let entries = (f32::KERNELS.entries().chain(f64::KERNELS.entries()).chain(UntypedKernels::ALL.entries()))
        .chain(f32::STENCILS.entries().chain(f64::STENCILS.entries()))
        .chain(f32::NUMBER_KERNELS.entries().chain(f64::NUMBER_KERNELS.entries()))
        .chain(f32::VECTOR_KERNELS.entries().chain(f64::VECTOR_KERNELS.entries()))
        .chain(i32::NUMBER_KERNELS.entries().chain(i64::NUMBER_KERNELS.entries()))
        .chain(u32::NUMBER_KERNELS.entries().chain(u64::NUMBER_KERNELS.entries()));
    #[cfg(feature = "half")]
    let entries = {
        use gridstride::half::{bf16, f16};
        let entries = entries.chain(f16::NUMBER_KERNELS.entries()).chain(f16::VECTOR_KERNELS.entries());
        entries.chain(bf16::NUMBER_KERNELS.entries()).chain(bf16::VECTOR_KERNELS.entries())
    };
    let listed = entries.map(|entry| (module_of(&entry).unwrap(), entry.name.to_owned()));
    assert_eq!(listed.collect::<BTreeSet<_>>(), shipped);
}
