//! The options that exist so that rust-cuda's build scripts compile.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{on_file, write};
use crate::{Code, CudaBuilder, CudaBuilderError, warn};

/// What [`CudaBuilder::debug`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugInfo {
    /// Nothing.
    None,
    /// Each instruction's file and line.
    LineTables,
}

/// The forms of LLVM's code, as rust-cuda names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmitOption {
    /// That of [`CudaBuilder::emit_llvm_ir`].
    LlvmIr,
    /// That of [`CudaBuilder::emit_llvm_bitcode`].
    Bitcode,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Extras {
    emits_ir: bool,
    pub emits_bitcode: bool,
    final_module: Option<PathBuf>,
    /// The calls that ask for what this builder does not do, each with what it does instead.
    idle: BTreeMap<&'static str, &'static str>,
}

impl Extras {
    pub fn warn_of_idle_options(&self) {
        self.idle.iter().for_each(|(call, instead)| warn(&format!("`{call}` has no effect here: {instead}.")));
    }

    pub fn write(&self, ptx_file: &Path, code: &Code) -> Result<(), CudaBuilderError> {
        let beside = self.emits_ir.then(|| ptx_file.with_extension("ll"));
        beside.iter().chain(&self.final_module).try_for_each(|file| write(file, &code.llvm))?;
        let file = ptx_file.with_extension("bc");
        code.bitcode.iter().try_for_each(|bitcode| fs::write(&file, bitcode)).map_err(on_file(&file))
    }
}

impl CudaBuilder {
    fn idle_if(mut self, is_asked_for: bool, call: &'static str, instead: &'static str) -> Self {
        self.extras.idle.remove(call);
        self.extras.idle.extend(is_asked_for.then_some((call, instead)));
        self
    }

    /// Another way to set [`CudaBuilder::generate_line_info`].
    pub fn debug(self, debug: DebugInfo) -> Self {
        self.generate_line_info(debug == DebugInfo::LineTables)
    }

    /// Writes the optimised LLVM code as text, beside the PTX and with the extension `ll`.
    pub fn emit_llvm_ir(mut self, emit: bool) -> Self {
        self.extras.emits_ir = emit;
        self
    }

    /// Writes the same as bitcode, with the extension `bc`.
    pub fn emit_llvm_bitcode(mut self, emit: bool) -> Self {
        self.extras.emits_bitcode = emit;
        self
    }

    /// Writes the same as text, to this file.
    pub fn final_module_path(mut self, file: impl AsRef<Path>) -> Self {
        self.extras.final_module = Some(file.as_ref().to_owned());
        self
    }

    /// Kernels are always optimised, so `false` only warns.
    pub fn release(self, release: bool) -> Self {
        self.idle_if(!release, "release(false)", "kernels are always optimised, and debugged on the CPU device")
    }

    /// Kernels are always optimised, so `false` only warns.
    pub fn nvvm_opts(self, optimise: bool) -> Self {
        self.idle_if(!optimise, "nvvm_opts(false)", "kernels are always optimised, by LLVM and not by NVVM")
    }

    /// OptiX is not supported, so `true` only warns.
    pub fn optix(self, optix: bool) -> Self {
        self.idle_if(optix, "optix(true)", "OptiX is not supported")
    }

    /// `libm` is always compiled as it is written, so `true` only warns.
    pub fn override_libm(self, replace: bool) -> Self {
        self.idle_if(replace, "override_libm(true)", "`libm` is compiled as it is written, and `GpuFloat` is faster")
    }

    /// Statics are always in global memory, so `true` only warns.
    pub fn use_constant_memory_space(self, place: bool) -> Self {
        self.idle_if(place, "use_constant_memory_space(true)", "statics stay in global memory, so use `constant!`")
    }
}
