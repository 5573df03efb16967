//! The faster arithmetic that a user may choose, at the price of the CPU's bits.
//!
//! It changes LLVM's instructions only. Those in `asm!` stay as they were written.

use std::collections::HashSet;

use super::module::{Item, words};

/// Which have been chosen.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shortcuts {
    pub contraction: bool,
    pub division: bool,
    pub square_root: bool,
    pub flush_to_zero: bool,
    pub hardware_functions: bool,
}

/// The f32 instructions that have a form with `.ftz`.
const FLUSHING: [&str; 13] =
    ["add", "sub", "mul", "fma", "div", "rcp", "sqrt", "min", "max", "abs", "neg", "setp", "cvt"];

impl Shortcuts {
    /// What `gridstride-std` is told.
    pub fn cfg_flags(self) -> Vec<String> {
        let names = [(self.contraction, "gridstride_contraction"), (self.hardware_functions, "gridstride_fast_math")];
        names.iter().filter(|(is_chosen, _)| *is_chosen).map(|(_, name)| format!("--cfg={name}")).collect()
    }

    pub(super) fn take(self, item: &mut Item) {
        // A product that assembly reads stays rounded for all its uses. The maths functions rely on that.
        let inline = item.lines.iter().filter(|line| line.is_inline);
        let kept: HashSet<String> = inline.flat_map(|line| words(&line.text)).map(str::to_owned).collect();
        for line in item.lines.iter_mut().filter(|line| !line.is_inline) {
            let (name, operands) = line.instruction();
            let changed = self.flushing(&self.rounding(name, kept.contains(operands[0])));
            if changed != name {
                line.text = line.text.replacen(name, &changed, 1);
            }
        }
    }

    /// ptxas may fuse a product and a sum only if neither says how it rounds.
    fn rounding(self, name: &str, is_kept: bool) -> String {
        let with = |rounding: &str| name.replace(".rn", rounding);
        match name {
            "add.rn.f32" | "add.rn.f64" | "sub.rn.f32" | "sub.rn.f64" if self.contraction => with(""),
            "mul.rn.f32" | "mul.rn.f64" if self.contraction && !is_kept => with(""),
            "div.rn.f32" if self.division => with(".full"),
            "rcp.rn.f32" if self.division => with(".approx"),
            "sqrt.rn.f32" if self.square_root => with(".approx"),
            _ => name.to_owned(),
        }
    }

    fn flushing(self, name: &str) -> String {
        let mut parts: Vec<&str> = name.split('.').collect();
        if self.flush_to_zero && FLUSHING.contains(&parts[0]) && parts.contains(&"f32") {
            // It follows the rounding or the comparison, and a conversion has two types.
            let is_late = |part: &&&str| ["sat", "NaN"].contains(part);
            let types = if parts[0] == "cvt" { 2 } else { 1 };
            parts.insert(parts.len() - types - parts.iter().filter(is_late).count(), "ftz");
        }
        parts.join(".")
    }
}
