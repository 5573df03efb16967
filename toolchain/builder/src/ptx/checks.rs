//! Lets the loads of a stretch of code be in flight together, although each has its bounds check.
//!
//! A check is a branch to a `trap`, and ptxas moves nothing across a branch. So in `a[i] + b[j]` it waits for one load
//! before it tests the next index. Here a failed check only sets a flag, under which no later access happens, and the
//! trap comes at the end of the stretch.

use std::collections::{HashMap, HashSet};

use super::module::{Item, Line, words};

/// Instructions that only compute, and cannot fault whatever their operands are.
const HARMLESS: [&str; 36] = [
    "abs", "add", "addc", "and", "bfe", "bfi", "brev", "clz", "copysign", "cvt", "cvta", "div", "fma", "mad", "madc",
    "max", "min", "mov", "mul", "neg", "not", "or", "popc", "prmt", "rcp", "rem", "selp", "setp", "shf", "shl", "shr",
    "sqrt", "sub", "subc", "testp", "xor",
];

/// Where the checks all come first, the trap can follow them at once. That ends ptxas's block, which costs a 7-point
/// stencil a tenth of its speed. But a load under a flag holds its register for longer, which costs a 25-point one more.
const MOST_NEEDLESS_FLAGS: usize = 12;

/// What a line, or the lines of a check, mean to a stretch.
enum Step<'a> {
    /// It fails under this predicate.
    Check(String),
    Harmless(&'a Line),
    Access(&'a Line),
    /// A label, a branch, a barrier, or anything else that must not be reached after a failure.
    End(&'a Line),
}

pub(super) fn defer(item: &mut Item) {
    let old = std::mem::take(&mut item.lines);
    let steps = Code::new(&old).steps();
    for stretch in steps.split_inclusive(|step| matches!(step, Step::End(_))) {
        write_stretch(stretch, &mut item.lines);
    }
    if steps.iter().any(|step| matches!(step, Step::Check(_))) {
        item.declare(".reg .pred %failed;");
    }
}

fn write_stretch(steps: &[Step<'_>], lines: &mut Vec<Line>) {
    let is_check = |step: &Step<'_>| matches!(step, Step::Check(_));
    let (first, last) = (steps.iter().position(is_check), steps.iter().rposition(is_check));
    let accesses = |steps: &[Step<'_>]| steps.iter().filter(|step| matches!(step, Step::Access(_))).count();
    let trap_at = first.zip(last).map(|(first, last)| {
        let is_early = accesses(&steps[first..last]) == 0 && accesses(&steps[last..]) > MOST_NEEDLESS_FLAGS;
        if is_early { last + 1 } else { steps.len() - 1 }
    });
    let mut is_pending = false;
    for (position, step) in steps.iter().enumerate() {
        if Some(position) == trap_at {
            lines.push(Line::new("\t@%failed trap;".to_owned()));
            is_pending = false;
        }
        lines.push(match step {
            Step::Check(failure) => {
                let earlier = if std::mem::replace(&mut is_pending, true) { "%failed" } else { failure };
                Line::new(format!("\tor.pred %failed, {failure}, {earlier};"))
            }
            Step::Access(line) if is_pending => Line::new(format!("\t@!%failed {}", line.text.trim_start())),
            Step::Harmless(line) | Step::Access(line) | Step::End(line) => (*line).clone(),
        });
    }
}

fn is_own_parameter(line: &Line) -> bool {
    line.instruction().0.starts_with("ld.param") && line.text.contains("_param_")
}

/// A function's lines, and what is known of its labels.
struct Code<'a> {
    lines: &'a [Line],
    traps: HashSet<&'a str>,
    mentions: HashMap<&'a str, usize>,
}

impl<'a> Code<'a> {
    fn new(lines: &'a [Line]) -> Self {
        let mut code = Self { lines, traps: HashSet::new(), mentions: HashMap::new() };
        for (position, line) in lines.iter().enumerate() {
            if code.after(position).is_some_and(|next| lines[next].text.starts_with("\ttrap;")) {
                code.traps.extend(line.text.strip_suffix(':'));
            }
            words(&line.text)
                .filter(|word| word.starts_with("$L"))
                .for_each(|label| *code.mentions.entry(label).or_default() += 1);
        }
        code
    }

    /// A function's last line is its closing brace, so the last step is an `End`.
    fn steps(&self) -> Vec<Step<'a>> {
        let (mut steps, mut position) = (Vec::new(), 0);
        while let Some(line) = self.lines.get(position) {
            let name = if line.is_inline { "" } else { line.instruction().0 };
            let operation = name.split('.').next().unwrap_or_default();
            let (step, next) = match self.check_at(position) {
                Some((failure, end)) => (Step::Check(failure), end),
                None if line.is_location() || HARMLESS.contains(&operation) || is_own_parameter(line) => {
                    (Step::Harmless(line), position + 1)
                }
                None if ["ld", "st"].contains(&operation) && !name.contains(".param") => {
                    (Step::Access(line), position + 1)
                }
                None => (Step::End(line), position + 1),
            };
            steps.push(step);
            position = next;
        }
        steps
    }

    fn after(&self, position: usize) -> Option<usize> {
        (position + 1..self.lines.len()).find(|&next| !self.lines[next].is_location())
    }

    /// The predicate, which may be empty, and the label of a branch.
    fn branch_at(&self, position: usize) -> Option<(&'a str, &'a str)> {
        let line = self.lines.get(position).filter(|line| !line.is_inline)?;
        match line.text.trim_end_matches(';').split_whitespace().collect::<Vec<_>>()[..] {
            [guard, "bra", label] => Some((guard.strip_prefix('@')?, label)),
            ["bra.uni", label] => Some(("", label)),
            _ => None,
        }
    }

    /// If a check starts here, the predicate under which it fails, and the position after it. LLVM writes a branch to
    /// the trap, or one around a branch to it.
    fn check_at(&self, position: usize) -> Option<(String, usize)> {
        let (condition, label) = self.branch_at(position).filter(|(condition, _)| !condition.is_empty())?;
        if self.traps.contains(label) {
            return Some((condition.to_owned(), position + 1));
        }
        let otherwise = self.after(position)?;
        self.branch_at(otherwise).filter(|(condition, to)| condition.is_empty() && self.traps.contains(to))?;
        let landing = self.after(otherwise)?;
        let is_only_way = self.lines[landing].text.strip_suffix(':') == Some(label) && self.mentions[label] == 2;
        let failure = condition.strip_prefix('!').map_or_else(|| format!("!{condition}"), str::to_owned);
        is_only_way.then_some((failure, landing + 1))
    }
}
