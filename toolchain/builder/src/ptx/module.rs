//! PTX as LLVM lays it out: a header, and then variables and functions.

use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Kernel,
    Function,
    /// A variable, or a function's declaration.
    Declaration,
}

#[derive(Clone)]
pub(crate) struct Line {
    pub text: String,
    /// It came from an `asm!`, and not from LLVM.
    pub is_inline: bool,
}

pub(crate) struct Item {
    pub name: String,
    pub kind: Kind,
    pub lines: Vec<Line>,
}

pub(crate) struct Module {
    pub header: Vec<String>,
    pub items: Vec<Item>,
}

/// The names, registers and numbers in a line.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || "_$%.".contains(c))).filter(|word| !word.is_empty())
}

/// The sum over lines such as `.local .align 4 .b8 name[36];`.
pub(crate) fn declared_bytes(items: &[&Item], space: &str) -> usize {
    let lines = items.iter().flat_map(|item| &item.lines).filter(|line| line.text.trim_start().starts_with(space));
    lines.filter_map(|line| line.text.split(['[', ']']).nth(1)?.parse::<usize>().ok()).sum()
}

impl Line {
    pub fn new(text: String) -> Self {
        Self { text, is_inline: false }
    }

    /// The instruction and its operands.
    pub fn instruction(&self) -> (&str, Vec<&str>) {
        let text = self.text.split(';').next().unwrap_or_default().trim();
        let (name, operands) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        (name, operands.split(',').map(str::trim).collect())
    }

    /// The instruction and the text of its operands, if the line is one instruction with no predicate.
    pub fn statement(&self) -> Option<(&str, &str)> {
        let (text, rest) = self.text.trim().split_once(';')?;
        let (name, operands) = text.split_once(char::is_whitespace)?;
        (!rest.contains(';') && name.starts_with(char::is_alphabetic)).then(|| (name, operands.trim_start()))
    }

    /// Whether it only tells which source line the next instructions are from.
    pub fn is_location(&self) -> bool {
        ["\t.loc\t", "$L__tmp", "$L__func_"].iter().any(|start| self.text.starts_with(start))
    }
}

impl Item {
    pub fn declaration(text: &str) -> Self {
        Self::new(vec![Line::new(text.to_owned())])
    }

    fn new(lines: Vec<Line>) -> Self {
        let first = &lines[0].text;
        // The name is the first word that is no directive or number, and not the result's.
        let is_name =
            |word: &&str| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit()) && *word != "func_retval0";
        let name = words(first).find(is_name).unwrap_or_default().to_owned();
        let kind = match lines.last().is_some_and(|last| last.text == "}") {
            true if words(first).any(|word| word == ".entry") => Kind::Kernel,
            true => Kind::Function,
            false => Kind::Declaration,
        };
        Self { name, kind, lines }
    }

    /// Puts a declaration at the start of a function's body.
    pub fn declare(&mut self, declaration: &str) {
        let start = self.lines.iter().position(|line| line.text == "{").map_or(0, |brace| brace + 1);
        self.lines.insert(start, Line::new(format!("\t{declaration}")));
    }

    pub fn starts_with(&self, directives: &str) -> bool {
        self.lines[0].text.starts_with(directives)
    }

    /// All that it names, other than in a call.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        let lines = self.lines.iter().filter(|line| !line.text.contains("\tcall"));
        lines.flat_map(|line| words(&line.text)).filter(|word| *word != self.name)
    }

    /// The name or register in each of its calls.
    pub fn callees(&self) -> impl Iterator<Item = &str> {
        let calls = self.lines.iter().filter(|line| line.text.trim_start().starts_with("call"));
        calls.filter_map(|line| words(&line.text).skip(1).find(|word| !word.starts_with("retval")))
    }
}

impl Module {
    /// Keeps no comments but the requests, which start with `// gridstride`.
    pub fn parse(ptx: &str) -> Self {
        let mut module = Self { header: Vec::new(), items: Vec::new() };
        let (mut lines, mut is_inline, mut is_in_body) = (Vec::new(), false, false);
        for text in ptx.lines() {
            match text.trim() {
                "// begin inline asm" => is_inline = true,
                "// end inline asm" => is_inline = false,
                trimmed if trimmed.is_empty() || trimmed.starts_with("//") && !trimmed.starts_with("// gridstride") => {
                }
                trimmed
                    if [".version", ".target", ".address_size", ".file"]
                        .iter()
                        .any(|name| trimmed.starts_with(name)) =>
                {
                    module.header.push(text.to_owned());
                }
                _ => {
                    lines.push(Line { text: text.to_owned(), is_inline });
                    is_in_body |= text == "{";
                    if if is_in_body { text == "}" && !is_inline } else { text.ends_with(';') } {
                        module.items.push(Item::new(std::mem::take(&mut lines)));
                        is_in_body = false;
                    }
                }
            }
        }
        module
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.kind == Kind::Kernel)
    }

    /// For each name, the other items' names that its definition mentions.
    pub fn mentions(&self) -> Mentions<'_> {
        let mut all: HashMap<&str, BTreeSet<&str>> =
            self.items.iter().map(|item| (&*item.name, BTreeSet::new())).collect();
        for item in &self.items {
            let found: Vec<&str> =
                item.lines.iter().flat_map(|line| words(&line.text)).filter(|word| all.contains_key(word)).collect();
            all.entry(&item.name).or_default().extend(found);
        }
        Mentions(all)
    }

    pub fn text(&self) -> String {
        let lines = self.items.iter().flat_map(|item| &item.lines).map(|line| &line.text);
        self.header.iter().chain(lines).flat_map(|line| [line, "\n"]).collect()
    }
}

pub(crate) struct Mentions<'a>(pub HashMap<&'a str, BTreeSet<&'a str>>);

impl<'a> Mentions<'a> {
    /// `roots`, and all that they lead to.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
        let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(name) = waiting.pop() {
            if reached.insert(name) {
                waiting.extend(self.0.get(name).into_iter().flatten());
            }
        }
        reached
    }
}
