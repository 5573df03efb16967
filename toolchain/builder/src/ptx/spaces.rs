//! Gives each load, store and atomic the address space that its pointer came from.
//!
//! Rust has one kind of pointer. LLVM finds the space of a kernel's own pointer parameters, but not that of a shared
//! array, nor of a pointer that `asm!` uses. The instructions that work in any space are slower, most of all on shared
//! memory. Where a pointer's origin is in doubt, nothing changes.

use std::collections::{BTreeSet, HashMap};

use super::module::{Item, Line};
use super::origins::Traced;

const SPACES: [&str; 5] = ["global", "shared", "local", "const", "param"];
/// The qualifiers that stand before a space.
const ORDERINGS: [&str; 8] = ["volatile", "relaxed", "acquire", "release", "acq_rel", "cta", "gpu", "sys"];
/// For the operands that a twin's instruction needs in 32 bits.
const NARROWED: [&str; 2] = ["%narrow_a", "%narrow_b"];

/// `llvm` is the function's own code.
pub(super) fn name(item: &mut Item, llvm: &str) {
    if !item.lines.iter().any(|line| Access::of(line).is_some()) || makes_pointers_by_arithmetic(llvm) {
        return;
    }
    let (traced, mut twins) = (Traced::new(item), BTreeSet::new());
    for mut line in std::mem::take(&mut item.lines) {
        let (name, operands) = line.instruction();
        if traced.is_shared(operands[0]) {
            twins.insert(twin(operands[0]));
            item.lines.extend(twin_steps(name, &operands, &traced).into_iter().map(Line::new));
        }
        match Access::of(&line) {
            Some(access) if traced.is_shared(access.base) => line.text = access.with("shared", &twin(access.base)),
            Some(access) if traced.is_global(access.base) => line.text = access.with("global", access.base),
            _ => {}
        }
        item.lines.push(line);
    }
    if !twins.is_empty() {
        item.declare(&format!(".reg .b32 {}, {};", NARROWED.join(", "), Vec::from_iter(twins).join(", ")));
    }
}

/// An offset keeps a pointer in its array, but a sum of integers that is cast to a pointer can lead anywhere.
fn makes_pointers_by_arithmetic(llvm: &str) -> bool {
    let definitions = || llvm.lines().filter_map(|line| line.trim().split_once(" = "));
    let by_name: HashMap<&str, &str> = definitions().collect();
    let is_copied = |integer: &str| {
        by_name.get(integer).is_none_or(|how| ["load ", "extractvalue "].iter().any(|name| how.starts_with(name)))
    };
    !definitions().filter_map(|(_, how)| how.strip_prefix("inttoptr i64 ")?.split(' ').next()).all(is_copied)
}

/// Each register that points into shared memory has a twin of 32 bits, which holds the address within that memory.
/// Converting at each access instead would leave the 64-bit arithmetic in the code.
fn twin(register: &str) -> String {
    format!("%twin_{}", &register[1..])
}

/// Does to a twin what an instruction does to its register. Any other value, such as null, is never followed.
fn twin_steps(name: &str, operands: &[&str], traced: &Traced) -> Vec<String> {
    let has_address = operands[1..].iter().any(|source| traced.is_shared(source));
    let narrow_name = match name.split('.').next().unwrap_or_default() {
        "cvta" => "mov",
        "mad" if has_address => "mad.lo",
        same @ ("mov" | "selp" | "add" | "sub") if has_address => same,
        _ => return Vec::new(),
    };
    let (mut steps, mut spare) = (Vec::new(), NARROWED.into_iter());
    let narrowed = |(position, &operand): (usize, &&str)| match operand {
        _ if traced.is_shared(operand) => twin(operand),
        _ if narrow_name == "selp" && position == 3 || name.contains("wide") => operand.to_owned(),
        _ => {
            let register = spare.next().unwrap_or_default();
            steps.push(format!("\tcvt.u32.u64 {register}, {operand};"));
            register.to_owned()
        }
    };
    let operands: Vec<String> = operands.iter().enumerate().map(narrowed).collect();
    steps.push(format!("\t{narrow_name}.s32 {};", operands.join(", ")));
    steps
}

/// An instruction that reaches memory, and names no space.
struct Access<'a> {
    text: &'a str,
    name: &'a str,
    /// The register in its brackets.
    base: &'a str,
}

impl<'a> Access<'a> {
    fn of(line: &'a Line) -> Option<Self> {
        let (name, operands) = line.statement()?;
        let mut parts = name.split('.');
        let is_access = ["ld", "st", "atom", "red"].contains(&parts.next()?);
        // Some of what `asm!` may write, such as a hint for a cache, is not allowed in every space.
        let is_plain =
            |part: &str| !SPACES.contains(&part) && !part.contains("::") && !["async", "mmio"].contains(&part);
        let address = operands.split(['[', ']']).nth(1).filter(|_| is_access && parts.all(is_plain))?;
        Some(Self { text: &line.text, name, base: address.split('+').next()? })
    }

    fn with(&self, space: &str, base: &str) -> String {
        let mut parts: Vec<&str> = self.name.split('.').collect();
        parts.insert(1 + parts[1..].iter().take_while(|part| ORDERINGS.contains(part)).count(), space);
        let text = self.text.replacen(self.name, &parts.join("."), 1);
        text.replacen(&format!("[{}", self.base), &format!("[{base}"), 1)
    }
}
