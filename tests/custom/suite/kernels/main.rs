//! Users' own kernels, in the checking mode and on the device that `GRIDSTRIDE_DEVICE` names.

mod atomics;
mod basics;
mod floats;
mod gathers;
mod generic;
mod layouts;
mod meetings;
mod offsets;
mod primitives;
mod printing;
mod probes;
mod random;
mod safe;
mod spaces;
mod stacks;
mod stencils;

use gridstride::{Device, Result};

/// Declares a crate's `PTX`, and if asked its `PTX_TEXT`.
macro_rules! ptx_of {
    ($name:literal) => {
        #[cfg(has_ptx)]
        static PTX: gridstride::Ptx = gridstride::include_ptx!($name);
        #[cfg(not(has_ptx))]
        static PTX: gridstride::Ptx = gridstride::Ptx::CPU_ONLY;
    };
    ($name:literal, with its text) => {
        crate::ptx_of!($name);

        #[cfg(has_ptx)]
        const PTX_TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/", $name, ".ptx"));
        #[cfg(not(has_ptx))]
        const PTX_TEXT: &str = "";
    };
}
use ptx_of;

ptx_of!("custom_kernels", with its text);

fn device() -> Result<Device> {
    if cfg!(has_ptx) { Device::auto() } else { Ok(Device::cpu()) }
}

fn on_both(test: impl Fn(&Device) -> Result<()>) -> Result<()> {
    test(&Device::cpu_checked()).and_then(|()| test(&device()?))
}

/// The lines of a kernel's or a function's body in the PTX.
fn body_of(ptx: &'static str, name: &str) -> impl Iterator<Item = &'static str> {
    let heading = format!(" {name}(");
    let lines = ptx.lines().skip_while(move |line| !(line.starts_with('.') && line.contains(&heading)));
    lines.take_while(|line| *line != "}").map(str::trim)
}

/// The instructions with which one of `custom_kernels` reaches memory.
fn accesses_of(kernel: &str) -> Vec<&'static str> {
    let names =
        body_of(PTX_TEXT, kernel).filter_map(|line| line.split_whitespace().find(|word| !word.starts_with('@')));
    names.filter(|name| ["ld.", "st.", "atom."].iter().any(|start| name.starts_with(start))).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "`{message}` should have {words:?}");
}
