//! Kernels in a module of the host's own crate.

use std::fs;

use crate::{Desk, assert_has, checkout};

const INNER: &str = "src/gpu/kernels/inner.rs";

const MANIFEST: &str = r#"
package = { name = "one-crate", version = "1.2.3", edition = "2024" }
bin = [{ name = "other_name", path = "src/main.rs" }]
features = { default = ["usual"], usual = [], extra = ["helper/more"] }
profile.dev = { debug = false, incremental = false }
build-dependencies.gridstride-builder.path = "CHECKOUT/toolchain/builder"

[dependencies]
gridstride.path = "CHECKOUT"
cuda_std = { package = "gridstride-std", path = "CHECKOUT/toolchain/std" }
helper.path = "helper"
num-complex = "0.4"
only-host.path = "only-host"
"#;

const BUILD: &str = r#"
fn main() {
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "7_000_000").unwrap();
    println!("cargo::rustc-check-cfg=cfg(scripted)");
    gridstride_builder::CudaBuilder::new("src/gpu/kernels.rs").build().unwrap();
}
"#;

const KERNELS: &str = r#"//! With its own documentation.
mod inner;

cuda_std::constant! { pub static TABLE: [u32; 1]; }

pub const VALUE: u32 = 900_000_000
    + include!(concat!(env!("OUT_DIR"), "/made.rs"))
    + cfg!(feature = "extra") as u32 * 100_000
    + cfg!(any(feature = "usual", feature = "default")) as u32 * 10_000
    + crate::gpu::kernels::inner::DIGIT * 1000
    + constants::VALUE;

#[cuda_std::map]
pub fn set(x: &mut u32) {
    *x = VALUE ^ (num_complex::Complex::new(TABLE.get(0), 0) * 2).re;
}

#[test]
fn it_can_have_tests() {
    assert_eq!(only_host::NAME, std::string::String::new());
}
"#;

const HELPER: &str = r#"
#![cfg_attr(not(feature = "std"), no_std)]
pub const VALUE: u32 = cfg!(feature = "precise") as u32 * 10 + cfg!(feature = "more") as u32;
"#;

/// Prints what the CPU device gives, and whether the PTX has the host's value and the host's name for the constant.
const MAIN: &str = r#"
mod gpu { pub mod kernels; }
use gpu::kernels;

fn id<const ID: u64>(_: &cuda_std::Constant<u32, 1, ID>) -> String { format!("constant_{ID}") }

fn main() -> gridstride::Result<()> {
    let text = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
    let (device, ptx) = (gridstride::Device::cpu(), gridstride::include_ptx!("kernels"));
    let mut x = device.zeros(1)?;
    device.load(ptx, kernels::set())?.run((&mut x,))?;
    let has = [kernels::VALUE.to_string(), id(&kernels::TABLE)].map(|word| text.contains(&word));
    println!("{:?} {has:?}{}", device.download(&x)?, only_host::NAME);
    Ok(())
}
"#;

#[test]
fn a_module_is_compiled_with_what_it_uses() {
    let desk = Desk::new();
    for (name, text) in [
        ("Cargo.toml", MANIFEST),
        ("build.rs", BUILD),
        ("src/main.rs", MAIN),
        ("src/gpu/kernels.rs", KERNELS),
        ("helper/src/lib.rs", HELPER),
        (
            "helper/Cargo.toml",
            "package = { name = 'helper', version = '0.1.0-dev', edition = '2024' }\nlib.name = 'constants'\n\
             features = { default = ['std', 'precise'], std = [], precise = [], more = [] }",
        ),
        ("only-host/src/lib.rs", "pub const NAME: &str = \"\"; pub use std::env;"),
        ("only-host/Cargo.toml", "package = { name = 'only-host', edition = '2024' }"),
    ] {
        desk.write(name, text);
    }
    fs::copy(checkout().join("Cargo.lock"), desk.path("Cargo.lock")).unwrap();

    desk.write(INNER, "pub const DIGIT: u32 = 4;");
    let printed = desk.cargo("run", &[]);
    assert_has(&printed, &["[907014010] [true, true]"]);
    assert!(!printed.contains("warning"), "{printed}");
    assert!(!desk.cargo("run", &[]).contains("Compiling"), "nothing has changed");

    // The rest is in another folder, with the same target folder.
    let (old, desk) = (desk, Desk::new());
    fs::rename(old.0.path(), desk.0.path()).unwrap();
    let inner = |text: &str| desk.write(INNER, text);
    inner("pub const DIGIT: u32 = if cfg!(scripted) || cfg!(test) { 0 } else { 5 };");
    let printed = desk.cargo("run --no-default-features --features extra", &[]);
    assert_has(
        &printed,
        &["[907105011] [true, true]", "`cfg(scripted)`, which is off", "inner.rs has other code under `cfg(test)`"],
    );

    inner("\npub const DIGIT: u32 = std::process::id();");
    let printed = desk.cargo("run", &[]);
    assert_has(&printed, &["src/gpu/kernels/inner.rs:2:24", "It has no `std`"]);
    assert!(!printed.contains("warning:"), "{printed}");

    inner("pub const DIGIT: u32 = only_host::NAME.len() as u32;");
    assert_has(&desk.cargo("run", &[]), &["`only-host` needs `std`", "`only_host`", "`default-features = false`"]);

    inner("use crate::*;\npub const DIGIT: u32 = match 1 { OF_THE_ROOT => 2, _ => 3 };");
    assert_has(&desk.cargo("run", &[]), &["`use crate::*` brings nothing", "`OF_THE_ROOT` is a new variable"]);
}
