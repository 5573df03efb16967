//! Tells the host what each kernel is and needs, in comments at the top of the PTX:
//!
//! ```text
//! // gridstride unshared-features NAME…
//! // gridstride kernel NAME WORD…
//! ```
//!
//! | Word | Means |
//! |---|---|
//! | `code=N`, `package=N`, `borrowed`, `feature=NAME`, `reference=POSITION` | the stamps that `#[kernel]` left |
//! | `shared=BYTES` | its declared shared memory |
//! | `recurses=BYTES`, `indirect=BYTES` | its stack has no known size; one frame of each function has this much data |
//! | `heap` | it allocates |
//! | `state` | it uses a variable that outlives a launch |

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use super::module::{Item, Kind, Mentions, Module, declared_bytes};

pub(super) fn write(
    module: &Module,
    variables: &BTreeSet<String>,
    stamps: &HashMap<String, Vec<String>>,
    unshared: &[String],
) -> String {
    let mut notes = String::new();
    if !unshared.is_empty() {
        _ = writeln!(notes, "// gridstride unshared-features {}", unshared.join(" "));
    }
    let mentions = module.mentions();
    let calls = module.items.iter().filter(|item| item.kind != Kind::Declaration);
    let calls = Mentions(calls.map(|item| (&*item.name, item.callees().collect())).collect());
    let is_recursive =
        |(name, callees): &(&&str, &BTreeSet<&str>)| calls.reached_from(callees.iter().copied()).contains(*name);
    let recursive: Vec<&str> = calls.0.iter().filter(is_recursive).map(|(name, _)| *name).collect();

    for kernel in module.kernels() {
        let reached = mentions.reached_from([&*kernel.name]);
        let items: Vec<&Item> = module.items.iter().filter(|item| reached.contains(&*item.name)).collect();
        let mut words = stamps.get(&kernel.name).cloned().unwrap_or_default();
        words.push(format!("shared={}", declared_bytes(&items, ".shared")));
        if recursive.iter().any(|name| reached.contains(name)) {
            words.push(format!("recurses={}", declared_bytes(&items, ".local")));
        } else if items.iter().flat_map(|item| item.callees()).any(|callee| callee.starts_with('%')) {
            words.push(format!("indirect={}", declared_bytes(&items, ".local")));
        }
        words.extend(reached.contains("malloc").then(|| "heap".to_owned()));
        words.extend(variables.iter().any(|name| reached.contains(&**name)).then(|| "state".to_owned()));
        _ = writeln!(notes, "// gridstride kernel {} {}", kernel.name, words.join(" "));
    }
    notes
}
