//! Mends the instructions that LLVM writes for `core`'s atomics.
//!
//! It drops the ordering of every read-modify-write but compare-exchange (rust-lang/rust#136480). And
//! safe code may keep an atomic in a local variable, where a GPU's `atom` faults.

use std::collections::HashMap;

use super::module::{Item, Line};

/// The strongest of what one function asks of one instruction.
#[derive(Clone, Copy, Default)]
struct Ordering {
    acquires: bool,
    releases: bool,
    is_sequential: bool,
}

/// By the name of the instruction, from lines such as `%0 = atomicrmw sub ptr %x, i32 1 release, align 4`.
fn orderings(llvm: &str) -> HashMap<&str, Ordering> {
    let mut found = HashMap::<&str, Ordering>::new();
    for (_, update) in llvm.lines().filter_map(|line| line.split_once(" atomicrmw ")) {
        let words: Vec<&str> = update.split([' ', ',']).filter(|word| *word != "volatile").collect();
        let instruction = match words[0] {
            "xchg" => "exch",
            "sub" => "add",
            "umax" => "max",
            "umin" => "min",
            same => same,
        };
        let has = |names: &[&str]| names.iter().any(|name| words.contains(name));
        let ordering = found.entry(instruction).or_default();
        ordering.acquires |= has(&["acquire", "acq_rel", "seq_cst"]);
        ordering.releases |= has(&["release", "acq_rel", "seq_cst"]);
        ordering.is_sequential |= has(&["seq_cst"]);
    }
    found
}

/// `llvm` is the function's own code. Instructions cannot be matched to it one by one, so each gets
/// the strongest ordering that its kind has there.
pub(super) fn mend(item: &mut Item, llvm: &str) {
    let is_llvms_atom = |line: &Line| !line.is_inline && line.instruction().0.starts_with("atom.");
    if !item.lines.iter().any(is_llvms_atom) {
        return;
    }
    let orderings = orderings(llvm);
    for line in item.lines.iter_mut().filter(|line| is_llvms_atom(line)) {
        let (name, operands) = line.instruction();
        let parts: Vec<&str> = name.split('.').collect();
        let [_, qualifiers @ .., operation, kind] = &parts[..] else { continue };
        let has = |names: &[&str]| qualifiers.iter().any(|qualifier| names.contains(qualifier));
        let is_bare = !has(&["relaxed", "acquire", "release", "acq_rel"]);
        let ordering = orderings.get(operation).copied().filter(|_| is_bare).unwrap_or_default();
        let semantics = match (ordering.acquires, ordering.releases) {
            (true, true) => ".acq_rel",
            (true, false) => ".acquire",
            (false, true) => ".release",
            (false, false) => "",
        };
        let fence = if ordering.is_sequential { "\tfence.sc.gpu;\n" } else { "" };
        let atom = format!("atom{semantics}{} {};", &name["atom".len()..], operands.join(", "));
        line.text = if has(&["global", "shared"]) {
            format!("{fence}\t{atom}")
        } else if has(&["local"]) {
            format!("\t{{\n{}\t}}", plain_update("", ".local", operation, kind, &operands))
        } else {
            let base = operands[1].trim_matches(['[', ']']).split('+').next().unwrap_or_default();
            let test = format!("\t.reg .pred %is_local;\n\tisspacep.local %is_local, {base};\n");
            format!(
                "{fence}\t{{\n{test}\t@!%is_local {atom}\n{}\t}}",
                plain_update("@%is_local ", "", operation, kind, &operands)
            )
        };
    }
}

/// The same update by a load and a store, for memory that no other thread can see.
fn plain_update(guard: &str, space: &str, operation: &str, kind: &str, operands: &[&str]) -> String {
    let (bits, result, address, value) = (format!("b{}", &kind[1..]), operands[0], operands[1], operands[2]);
    let change = match operation {
        "exch" => format!("mov.{bits} %new, {value};"),
        "cas" => format!("setp.eq.{bits} %same, %old, {value};\n\tselp.{bits} %new, {}, %old, %same;", operands[3]),
        _ => format!("{operation}.{kind} %new, %old, {value};"),
    };
    format!(
        "\t.reg .{bits} %old, %new;\n\t.reg .pred %same;\n\t{guard}ld{space}.{bits} %old, {address};\n\t{change}\n\
         \t{guard}st{space}.{bits} {address}, %new;\n\t{guard}mov.{bits} {result}, %old;\n"
    )
}
