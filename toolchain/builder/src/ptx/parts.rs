//! Divides a module into parts, each of which the driver can compile without the rest.
//!
//! Kernels that share a variable are in one part. So are all that take or call a function's address,
//! since one may pass it to another. Before each item, `// gridstride in PART…` tells which parts need it.

use std::collections::{BTreeSet, HashSet};

use super::module::{Item, Kind, Line, Module};
use super::ptx_name;

/// The variables that can change. PTX declares read-only tables in the same way, but LLVM's code does not.
pub(super) fn variables(module: &Module, llvm: &str) -> BTreeSet<String> {
    let definitions = llvm.lines().filter_map(|line| line.strip_prefix('@')?.split_once(" = "));
    let is_constant =
        |kinds: &str| kinds.split(' ').find(|word| ["global", "constant"].contains(word)) == Some("constant");
    let constants: HashSet<String> =
        definitions.filter(|(_, kinds)| is_constant(kinds)).map(|(name, _)| ptx_name(name.trim_matches('"'))).collect();
    let is_variable = |item: &&Item| {
        let is_data = [".global", ".visible .global", ".visible .const"].iter().any(|start| item.starts_with(start));
        is_data && !constants.contains(&item.name)
    };
    module.items.iter().filter(is_variable).map(|item| item.name.clone()).collect()
}

pub(super) fn mark(module: &mut Module, variables: &BTreeSet<String>) {
    let functions = module.items.iter().filter(|item| item.kind == Kind::Function);
    let functions: HashSet<&str> = functions.map(|item| &*item.name).collect();
    let uses_addresses = |item: &&Item| {
        item.operands().any(|word| functions.contains(word)) || item.callees().any(|callee| callee.starts_with('%'))
    };
    let users_of_addresses: Vec<&str> = module.items.iter().filter(uses_addresses).map(|item| &*item.name).collect();
    let are_tied = |a: &BTreeSet<&str>, b: &BTreeSet<&str>| {
        variables.iter().any(|name| a.contains(&**name) && b.contains(&**name))
            || [a, b].iter().all(|part| users_of_addresses.iter().any(|name| part.contains(name)))
    };
    let (mentions, mut parts) = (module.mentions(), Vec::<BTreeSet<&str>>::new());
    for kernel in module.kernels() {
        let mut part = mentions.reached_from([&*kernel.name]);
        let tied: Vec<_> = parts.extract_if(.., |other| are_tied(&part, other)).collect();
        part.extend(tied.into_iter().flatten());
        parts.push(part);
    }
    let mark = |item: &Item| {
        let numbers = parts.iter().enumerate().filter(|(_, part)| part.contains(&*item.name));
        numbers.fold("// gridstride in".to_owned(), |mark, (number, _)| format!("{mark} {number}"))
    };
    let marks: Vec<String> = module.items.iter().map(mark).collect();
    for (item, text) in module.items.iter_mut().zip(marks) {
        item.lines.insert(0, Line::new(text));
    }
}
