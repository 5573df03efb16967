//! The compiled form of a kernel crate.

mod built_in;
mod note;

use std::borrow::Cow;

use gridstride_std::launch::Entry;

use self::built_in::Module;
use self::note::Note;
use crate::backend::{Needs, Source, TextId};
use crate::types::{Error, Result};

const ENTRY: &str = ".visible .entry ";
/// Stands before each function and variable, with the numbers of the parts that need it.
const MARK: &str = "// gridstride in";

/// A kernel crate, compiled for the GPU. Make one with [`include_ptx!`](crate::include_ptx).
#[derive(Clone, Copy)]
pub struct Ptx {
    /// `None` for the built-in kernels.
    text: Option<&'static str>,
    /// Unsafe code has promised that it matches the host's kernels.
    is_vouched_for: bool,
}

/// The [`Ptx`] that `CudaBuilder` made of the module, or the kernel crate's library, of this name.
///
/// ```text
/// static PTX: gridstride::Ptx = gridstride::include_ptx!("my_kernels");
/// ```
///
/// Loading a kernel from it fails unless the host has the same source, built with the same features.
#[macro_export]
macro_rules! include_ptx {
    ($name:literal) => {
        // SAFETY: the builder wrote this text, with the notes by which loading tells whose it is.
        unsafe {
            $crate::Ptx::__built(::core::include_str!(::core::concat!(::core::env!("OUT_DIR"), "/", $name, ".ptx")))
        }
    };
}

impl Ptx {
    pub(crate) const BUILT_IN: Self = Self { text: None, is_vouched_for: false };

    /// No PTX at all. Kernels load from it on the CPU device only, which needs no `build.rs`.
    pub const CPU_ONLY: Self = Self { text: Some(""), is_vouched_for: true };

    /// Wraps PTX text, such as a file that `CudaBuilder::copy_to` wrote.
    ///
    /// # Safety
    /// Any kernel that is loaded from it must have been compiled from the source that the host has.
    pub const unsafe fn new(text: &'static str) -> Self {
        Self { text: Some(text), is_vouched_for: true }
    }

    /// # Safety
    /// The text must be as the builder wrote it.
    #[doc(hidden)]
    pub const unsafe fn __built(text: &'static str) -> Self {
        Self { text: Some(text), is_vouched_for: false }
    }

    pub(crate) fn id(self) -> TextId {
        self.text.map_or((0, 0), |text| id(text.as_bytes()))
    }

    /// A kernel's needs, and its code.
    pub(super) fn find(self, entry: &Entry, on_gpu: bool) -> Result<(Needs, Part)> {
        let Some(text) = self.text else {
            let module = Module::of(entry).ok_or_else(|| not_found(entry.name))?;
            let needs = Needs { is_stateless: !module.has_constants(), ..Needs::default() };
            return Ok((needs, Part::BuiltIn { module, only: needs.is_stateless.then_some(entry.name) }));
        };
        let needs = self.check_holds(text, entry, on_gpu)?;
        Ok((needs, Part::of(text, &format!("{ENTRY}{}(", entry.name))))
    }

    /// The module that holds the constant array of this name, if any does.
    pub(super) fn part_with_constant(self, name: &str) -> Part {
        match self.text {
            Some(text) => Part::of(text, &format!(" {name}[")),
            None => Part::BuiltIn { module: Module::with_constants(), only: None },
        }
    }

    /// Catches, on any device, PTX that is not this kernel's, and tells what the kernel needs of a GPU.
    fn check_holds(self, text: &'static str, entry: &Entry, on_gpu: bool) -> Result<Needs> {
        if text.is_empty() && !on_gpu {
            return Ok(Needs::default());
        }
        let list = kernel_text(text, entry.name)?.split(['(', ')']).nth(1).unwrap_or_default();
        let found: Vec<_> = list.split(',').filter_map(param_bytes).collect();
        if found != entry.param_bytes {
            return Err(Error::Ptx(format!(
                "kernel `{}` has parameters of {:?} bytes, but of {found:?} in the PTX",
                entry.name, entry.param_bytes
            )));
        }
        let note = Note::on(text, entry.name);
        if !self.is_vouched_for {
            note.check_describes(entry)?;
        }
        note.needs()
    }
}

/// What the driver compiles at one time: a kernel, and any others that it shares a variable with.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// The builder numbers the parts. Text that it has not marked is all one.
    Text {
        text: &'static str,
        number: Option<&'static str>,
    },
    BuiltIn {
        module: &'static Module,
        only: Option<&'static str>,
    },
}

impl Part {
    /// The part in which `definition` stands.
    fn of(text: &'static str, definition: &str) -> Self {
        let mark = text.split_once(definition).and_then(|(before, _)| before.rsplit_once(MARK)?.1.lines().next());
        Self::Text { text, number: mark.and_then(|numbers| numbers.split_whitespace().next()) }
    }
}

impl Source for Part {
    fn id(&self) -> (TextId, Option<&'static str>) {
        match *self {
            Self::Text { text, number } => (id(text.as_bytes()), number),
            Self::BuiltIn { module, only } => (id(module.gzipped), only),
        }
    }

    fn text(&self) -> Result<Cow<'static, str>> {
        let (module, only) = match *self {
            Self::Text { text, number: None } => return Ok(text.into()),
            Self::Text { text, number: Some(number) } => {
                let mut items = text.split(MARK);
                let header = items.next();
                let marked = items.filter_map(|item| item.split_once('\n'));
                let wanted = marked.filter(|(numbers, _)| numbers.split_whitespace().any(|other| other == number));
                return Ok(header.into_iter().chain(wanted.map(|item| item.1)).collect());
            }
            Self::BuiltIn { module, only } => (module, only),
        };
        let text = module.text()?;
        let Some(name) = only else { return Ok(text.into()) };
        let declarations = text.split(ENTRY).next().unwrap_or_default();
        Ok([declarations, ENTRY, kernel_text(&text, name)?].concat().into())
    }
}

fn id(text: &'static [u8]) -> TextId {
    (text.as_ptr() as usize, text.len())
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
