//! The compiled form of a kernel crate.

use std::borrow::Cow;
use std::io;

use flate2::read::GzDecoder;
use gridstride_std::launch::Entry;

use crate::{Error, Result};

const ENTRY: &str = ".visible .entry ";

macro_rules! built_in {
    ($($module:literal)*) => {
        [$(($module, include_bytes!(concat!(env!("OUT_DIR"), "/", $module, ".ptx.gz")))),*]
    };
}

static BUILT_IN: [(&str, &[u8]); 7] = built_in!("for_f32" "for_f64" "for_i32" "for_i64" "for_u32" "for_u64" "lessons");
/// The one built-in module whose kernels share a constant array.
const LESSONS: usize = 6;

/// A kernel crate, compiled for the GPU. Make one with [`include_ptx!`](crate::include_ptx).
#[derive(Clone, Copy)]
pub struct Ptx(Option<&'static str>);

/// The [`Ptx`] that `CudaBuilder` made of the kernel crate with this library name.
///
/// ```text
/// static PTX: gridstride::Ptx = gridstride::include_ptx!("my_kernels");
/// ```
#[macro_export]
macro_rules! include_ptx {
    ($name:literal) => {
        // SAFETY: build.rs compiled this text from the crate of that name.
        unsafe { $crate::Ptx::new(::core::include_str!(::core::concat!(::core::env!("OUT_DIR"), "/", $name, ".ptx"))) }
    };
}

impl Ptx {
    pub(crate) const BUILT_IN: Self = Self(None);

    /// No PTX at all. Kernels load from it on the CPU device only, which needs no `build.rs`.
    pub const CPU_ONLY: Self = Self(Some(""));

    /// Wraps PTX text, such as a file that `CudaBuilder::copy_to` wrote.
    ///
    /// # Safety
    /// Any kernel that is loaded from it must have been compiled from the source that the host has.
    pub const unsafe fn new(text: &'static str) -> Self {
        Self(Some(text))
    }

    pub(crate) fn identity(self) -> (usize, usize) {
        self.0.map_or((0, 0), |text| (text.as_ptr() as usize, text.len()))
    }

    /// The module that holds this kernel.
    pub(crate) fn part_with(self, entry: &Entry) -> Result<Part> {
        if let Some(text) = self.0 {
            return Ok(Part::Text(text));
        }
        let name = entry.module_path.strip_prefix("gridstride_kernels::").and_then(|path| path.split("::").next());
        let module = BUILT_IN.iter().position(|module| Some(module.0) == name).ok_or_else(|| not_found(entry.name))?;
        Ok(Part::BuiltIn { module, only: (module != LESSONS).then_some(entry.name) })
    }

    /// The module that holds the constant arrays.
    pub(crate) fn part_with_constants(self) -> Part {
        self.0.map_or(Part::BuiltIn { module: LESSONS, only: None }, Part::Text)
    }

    /// Catches the wrong PTX, and PTX that is older than the kernel's signature, on any device.
    pub(crate) fn check_holds(self, entry: &Entry, on_gpu: bool) -> Result<()> {
        let Some(text) = self.0 else { return self.part_with(entry).map(drop) };
        if text.is_empty() && !on_gpu {
            return Ok(());
        }
        let list = kernel_text(text, entry.name)?.split(['(', ')']).nth(1).unwrap_or_default();
        let found: Vec<_> = list.split(',').filter_map(param_bytes).collect();
        if found != entry.param_bytes {
            return Err(Error::Ptx(format!(
                "kernel `{}` has parameters of {:?} bytes, but of {found:?} in the PTX",
                entry.name, entry.param_bytes
            )));
        }
        Ok(())
    }
}

/// What the driver compiles at one time. A user's kernels may share variables, so they stay
/// together. The library's share none, and each is compiled when it is first used.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Text(&'static str),
    BuiltIn { module: usize, only: Option<&'static str> },
}

pub(crate) type PartIdentity = ((usize, usize), Option<&'static str>);

impl Part {
    pub fn identity(self) -> PartIdentity {
        match self {
            Self::Text(text) => (Ptx(Some(text)).identity(), None),
            Self::BuiltIn { module, only } => ((0, module), only),
        }
    }

    pub fn text(self) -> Result<Cow<'static, str>> {
        let (module, only) = match self {
            Self::Text(text) => return Ok(text.into()),
            Self::BuiltIn { module, only } => (module, only),
        };
        let text = io::read_to_string(GzDecoder::new(BUILT_IN[module].1));
        let text = text.map_err(|error| Error::Ptx(format!("the built-in PTX is damaged: {error}")))?;
        let Some(name) = only else { return Ok(text.into()) };
        let declarations = text.split(ENTRY).next().unwrap_or_default();
        Ok([declarations, ENTRY, kernel_text(&text, name)?].concat().into())
    }
}

fn not_found(name: &str) -> Error {
    Error::Ptx(format!("this PTX has no kernel `{name}`: was it built from that kernel's crate?"))
}

fn kernel_text<'a>(text: &'a str, name: &str) -> Result<&'a str> {
    let is_it = |kernel: &&str| kernel.strip_prefix(name).is_some_and(|rest| rest.starts_with('('));
    text.split(ENTRY).skip(1).find(is_it).ok_or_else(|| not_found(name))
}

/// The size of a parameter such as `.param .u64 name` or `.param .align 8 .b8 name[24]`.
fn param_bytes(declaration: &str) -> Option<usize> {
    let bits = |word: &str| word.strip_prefix('.')?.strip_prefix(['b', 'u', 's', 'f'])?.parse::<usize>().ok();
    let count = declaration.split(['[', ']']).nth(1).map_or(Some(1), |count| count.parse().ok())?;
    Some(declaration.split_whitespace().find_map(bits)? / 8 * count)
}

impl std::fmt::Debug for Ptx {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Ptx").finish_non_exhaustive()
    }
}
