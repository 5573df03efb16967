//! Moves `f64` constants into a table in constant memory.
//!
//! An instruction has room for only the top half of one. Any other takes two more instructions at every use, even in a
//! loop, which nearly doubles the time of a polynomial. From the table it takes one, which ptxas moves out of loops.

use std::collections::BTreeSet;

use super::module::{Item, Line, Module, declared_bytes, words};

const TABLE: &str = "gridstride_f64s";
const CONSTANT_MEMORY_BYTES: usize = 64 << 10;
/// The multiprocessor's cache of constants holds no more.
const MOST_BYTES: usize = 8 << 10;

fn wide_constants(line: &Line) -> impl Iterator<Item = &str> {
    let is_arithmetic =
        ["\tfma.", "\tmul.", "\tadd.", "\tsub.", "\tsetp."].iter().any(|name| line.text.starts_with(name));
    let text = if is_arithmetic && !line.is_inline { &line.text[..] } else { "" };
    words(text).filter(|word| word.starts_with("0d") && !word.ends_with("00000000"))
}

pub(super) fn gather(module: &mut Module) {
    // The user's own arrays come first, with room for each to be aligned.
    let arrays: Vec<&Item> = module.items.iter().filter(|item| item.starts_with(".visible .const")).collect();
    let room = CONSTANT_MEMORY_BYTES.saturating_sub(declared_bytes(&arrays, ".visible .const") + 16 * arrays.len());
    let found: BTreeSet<&str> = module.items.iter().flat_map(|item| &item.lines).flat_map(wide_constants).collect();
    if found.is_empty() || 8 * found.len() > room.min(MOST_BYTES) {
        return;
    }
    let table: Vec<String> = found.into_iter().map(str::to_owned).collect();
    module.items.iter_mut().for_each(|item| load_from(&table, item));
    let declaration = format!(".const .align 8 .f64 {TABLE}[{}] = {{{}}};", table.len(), table.join(", "));
    module.items.insert(0, Item::declaration(&declaration));
}

fn load_from(table: &[String], item: &mut Item) {
    let before = item.lines.len();
    for mut line in std::mem::take(&mut item.lines) {
        let constants: Vec<String> = wide_constants(&line).map(str::to_owned).collect();
        for (slot, constant) in constants.iter().enumerate() {
            let offset = 8 * table.partition_point(|entry| entry < constant);
            item.lines.push(Line::new(format!("\tld.const.f64 %constant{slot}, [{TABLE}+{offset}];")));
            line.text = line.text.replacen(constant, &format!("%constant{slot}"), 1);
        }
        item.lines.push(line);
    }
    if item.lines.len() > before {
        item.declare(".reg .f64 %constant<3>;");
    }
}
