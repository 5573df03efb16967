//! Does what `gridstride-std` asks for in comments, each of which starts with `// gridstride`:
//!
//! | Request | For |
//! |---|---|
//! | `declare DECLARATION` | a declaration at module scope |
//! | `shared BYTES SITE REGISTER` | the address of the shared array that belongs to the symbol `SITE` |
//! | `bounds THREADS BLOCKS` | launch bounds on the enclosing kernel, where zero stands for no bound |
//! | `stamp WORD` | a word in the enclosing kernel's note |
//!
//! `divisions` has a module of its own.

use std::collections::{BTreeSet, HashMap};

use super::module::{Item, Line, Module};

/// Returns each kernel's stamps.
pub(super) fn fulfil(module: &mut Module) -> HashMap<String, Vec<String>> {
    let (mut declarations, mut stamps) = (BTreeSet::new(), HashMap::<String, Vec<String>>::new());
    let mut sites: Vec<String> = Vec::new();
    // rustc's order, and the sites' names, depend on where the sources lie. The kernels' names do not.
    let mut items: Vec<&mut Item> = module.items.iter_mut().collect();
    items.sort_by(|a, b| a.name.cmp(&b.name));
    for item in items {
        let mut body_start = 0;
        for line in std::mem::take(&mut item.lines) {
            match line.text.trim().strip_prefix("// gridstride ").and_then(|request| request.split_once(' ')) {
                Some(("declare", declaration)) => _ = declarations.insert(declaration.to_owned()),
                Some(("stamp", word)) => stamps.entry(item.name.clone()).or_default().push(word.to_owned()),
                Some(("bounds", bounds)) => _ = item.lines.splice(body_start..body_start, directives(bounds)),
                Some(("shared", operands)) => {
                    let [bytes, site, register] =
                        std::array::from_fn(|i| operands.split(' ').nth(i).unwrap_or_default());
                    let number = sites.iter().position(|known| known == site).unwrap_or(sites.len());
                    sites.extend((number == sites.len()).then(|| site.to_owned()));
                    declarations.insert(format!(".shared .align 16 .b8 shared${number}[{bytes}];"));
                    item.lines.push(Line { text: format!("\tmov.u32 {register}, shared${number};"), ..line });
                }
                _ => {
                    if line.text == "{" && !line.is_inline {
                        body_start = item.lines.len();
                    }
                    item.lines.push(line);
                }
            }
        }
    }
    module.items.splice(0..0, declarations.iter().map(|text| Item::declaration(text)));
    stamps
}

fn directives(bounds: &str) -> Vec<Line> {
    let given = [".maxntid", ".minnctapersm"].into_iter().zip(bounds.split(' '));
    let given = given.take_while(|(_, value)| *value != "0");
    given.map(|(name, value)| Line::new(format!("{name} {value}"))).collect()
}
