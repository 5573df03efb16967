//! Traces each register of a function to where its value may have come from. PTX has no pointer type, so this is how
//! to tell an address from an offset.

use std::collections::{HashMap, HashSet};

use super::module::{Item, Kind, Line, words};

/// All that a register may hold, as a set of the bits below. With none, it holds no address.
type Origins = u8;
const SHARED: Origins = 1;
const GLOBAL: Origins = 2;
/// A number, or else a global address.
const FROM_HOST: Origins = 4;
/// A number, or else an address in any space.
const FROM_MEMORY: Origins = 8;
/// An address in another space, or something that could cancel an address or stand in for one.
const OTHER: Origins = 16;

/// What is known of a function's registers.
pub(super) struct Traced {
    origins: HashMap<String, Origins>,
    /// It is a kernel that calls nothing, and takes no address in any other space.
    is_all_global: bool,
}

impl Traced {
    pub fn new(item: &Item) -> Self {
        let pointers = item.lines.iter().filter(|line| line.text.contains(" .ptr "));
        let mut tracer = Tracer {
            origins: HashMap::new(),
            is_kernel: item.kind == Kind::Kernel,
            pointer_params: pointers.filter_map(|line| words(&line.text).last()).collect(),
        };
        // Origins only grow, so the loop ends.
        while item.lines.iter().filter(|line| tracer.learns_from(line)).count() > 0 {}
        let leaves_global =
            |word: &str| word.starts_with("call") || word.starts_with("cvta.") && !word.contains("global");
        Self {
            is_all_global: tracer.is_kernel && !item.lines.iter().flat_map(|line| words(&line.text)).any(leaves_global),
            origins: tracer.origins.into_iter().map(|(register, found)| (register.to_owned(), found)).collect(),
        }
    }

    pub fn is_shared(&self, register: &str) -> bool {
        self.origins.get(register) == Some(&SHARED)
    }

    /// If it is an address at all.
    pub fn is_global(&self, register: &str) -> bool {
        let is_global = |&found: &Origins| self.is_all_global || found != 0 && found & !(GLOBAL | FROM_HOST) == 0;
        self.origins.get(register).is_some_and(is_global)
    }
}

struct Tracer<'a> {
    origins: HashMap<&'a str, Origins>,
    is_kernel: bool,
    pointer_params: HashSet<&'a str>,
}

impl<'a> Tracer<'a> {
    fn learns_from(&mut self, line: &'a Line) -> bool {
        let ((results, found), mut has_grown) = (self.effect(line), false);
        for register in words(results).filter(|word| is_llvms_register(word) || word.starts_with("%SP")) {
            let known = self.origins.entry(register).or_default();
            has_grown |= found & !*known != 0;
            *known |= found;
        }
        has_grown
    }

    fn of(&self, operands: &str) -> Origins {
        words(operands).filter_map(|word| self.origins.get(word)).fold(0, |all, found| all | found)
    }

    /// The registers that a line may write, and with what.
    fn effect(&self, line: &'a Line) -> (&'a str, Origins) {
        let Some((name, operands)) = line.statement() else {
            return (if line.is_inline && !line.text.trim().starts_with("//") { &line.text } else { "" }, OTHER);
        };
        let separator = if operands.starts_with('{') { "}," } else { "," };
        let (results, sources) = operands.split_once(separator).unwrap_or((operands, ""));
        let each: Vec<Origins> = sources.split(',').map(|source| self.of(source)).collect();
        let is_whole = name.ends_with("64") && !operands.contains('{');
        let found = match (name.split('.').next().unwrap_or_default(), &each[..]) {
            _ if results.starts_with('[') => return ("", 0),
            // Assembly may have registers and arrays under any name.
            _ if line.is_inline
                && words(sources)
                    .any(|word| !is_llvms_register(word) && !word.starts_with(|c: char| c.is_ascii_digit())) =>
            {
                OTHER
            }
            ("cvta", _) if name.starts_with("cvta.shared.") => SHARED,
            ("cvta", _) if name.contains("global") => GLOBAL,
            ("cvta" | "call", _) => OTHER,
            ("ld", _) if words(sources).any(|word| self.pointer_params.contains(word)) => GLOBAL,
            ("ld", _) if self.is_kernel && name.starts_with("ld.param") && !sources.contains("retval") => FROM_HOST,
            _ if sources.contains('[') => FROM_MEMORY,
            // What has been scaled is an offset.
            ("setp" | "shl" | "mul", _) if !line.is_inline => 0,
            ("mad", &[_, _, c])
                if is_whole && name.contains(".lo.") || name.contains("wide") && name.ends_with("32") =>
            {
                c
            }
            ("mov", &[a]) if is_whole => a,
            ("selp", &[a, b, _]) if is_whole => a | b,
            ("add", &[a, b]) if is_whole => sum(a, b),
            ("sub", &[a, 0]) if is_whole => a,
            // With this, an address could add up to a distance.
            ("sub" | "neg" | "not" | "xor", _) if self.of(sources) != 0 => OTHER,
            _ => altered(self.of(sources)),
        };
        (results, found)
    }
}

fn is_llvms_register(word: &str) -> bool {
    ["%r", "%rd", "%rs", "%p"].contains(&word.trim_end_matches(|c: char| c.is_ascii_digit()))
}

/// Where one term is certainly an address, the other is an offset.
fn sum(a: Origins, b: Origins) -> Origins {
    match (a.min(b), a.max(b)) {
        (0, other) => other,
        (address @ (SHARED | GLOBAL), offset) if offset & !(FROM_HOST | FROM_MEMORY) == 0 => address,
        _ => altered(a | b),
    }
}

/// What any other arithmetic makes of them.
fn altered(origins: Origins) -> Origins {
    let becomes = |from: Origins, to: Origins| if origins & from == 0 { 0 } else { to };
    origins & !(SHARED | GLOBAL) | becomes(SHARED, OTHER) | becomes(GLOBAL, FROM_HOST)
}
