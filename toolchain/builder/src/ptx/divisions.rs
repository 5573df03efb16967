//! Lets a kernel's divisions overlap, if it asks with `// gridstride divisions`.
//!
//! ptxas makes each division a chain of multiply-adds and then a branch, for operands near the ends of the range. It
//! moves nothing across that branch, so the chains run one after another. Here several chains come first, and share one
//! branch to the divisions as they were written. Both ways round correctly, so no bit changes.

use std::collections::HashSet;

use super::module::{Item, Line, words};

const REQUEST: &str = "// gridstride divisions";
/// These only write their first operand, so they can change places with whatever shares no register with them.
const ARITHMETIC: [&str; 18] = [
    "abs", "add", "and", "cvt", "div", "fma", "max", "min", "mov", "mul", "neg", "not", "or", "rcp", "selp", "setp",
    "sub", "xor",
];

struct Float {
    name: &'static str,
    one: &'static str,
    /// With a dividend between these, and a quotient above the first, no step of a chain leaves the normal numbers.
    safe: [&'static str; 2],
    /// A group keeps its operands until its branch, so a larger one takes more registers.
    most_in_a_group: usize,
}

/// The ranges are 2^±60 and 2^±500.
const FLOATS: [Float; 2] = [
    Float { name: "f32", one: "0f3F800000", safe: ["0f21800000", "0f5D800000"], most_in_a_group: 6 },
    Float {
        name: "f64",
        one: "0d3FF0000000000000",
        safe: ["0d20B0000000000000", "0d5F30000000000000"],
        most_in_a_group: 4,
    },
];

struct Division {
    float: &'static Float,
    /// The quotient, the dividend and the divisor.
    operands: [String; 3],
    written: Line,
}

impl Division {
    fn of(line: &Line) -> Option<Self> {
        let (name, operands) = line.instruction();
        let (operation, float) = name.split_once(".rn.")?;
        let float = FLOATS.iter().find(|known| known.name == float)?;
        let [quotient, dividend, divisor] = match (operation, &operands[..]) {
            ("div", &[quotient, dividend, divisor]) => [quotient, dividend, divisor],
            ("rcp", &[quotient, divisor]) => [quotient, float.one, divisor],
            _ => return None,
        };
        let operands = [quotient, dividend, divisor].map(str::to_owned);
        (quotient != dividend && quotient != divisor).then(|| Self { float, operands, written: line.clone() })
    }

    /// Newton's steps on the hardware's reciprocal, and Markstein's correction of the quotient, as ptxas takes them.
    fn chain(&self) -> Vec<String> {
        let (Float { name, one, .. }, [quotient, dividend, divisor]) = (self.float, &self.operands);
        let [negated, inverse, error] = ["negated", "inverse", "error"].map(|role| format!("%{role}_{name}"));
        let fma = |to: &str, a: &str, b: &str, c: &str| format!("fma.rn.{name} {to}, {a}, {b}, {c}");
        let (measure, refine) = (fma(&error, &negated, &inverse, one), fma(&inverse, &inverse, &error, &inverse));
        let mut chain =
            vec![format!("neg.{name} {negated}, {divisor}"), format!("rcp.approx.ftz.{name} {inverse}, {divisor}")];
        if *name == "f64" {
            let cubic = fma(&error, &error, &error, &error);
            chain.extend([format!("or.b64 {inverse}, {inverse}, 1"), measure.clone(), cubic, refine.clone()]);
        }
        chain.extend([measure, refine, format!("mul.rn.{name} {quotient}, {dividend}, {inverse}")]);
        chain.extend([fma(&error, &negated, quotient, dividend), fma(quotient, &inverse, &error, quotient)]);
        chain
    }

    /// What must hold for the chain to be right. A NaN passes none.
    fn tests(&self) -> [String; 3] {
        let (Float { name, safe: [least, most], .. }, [quotient, dividend, _]) = (self.float, &self.operands);
        [(dividend, "ge", least), (dividend, "le", most), (quotient, "ge", least)].map(|(value, comparison, bound)| {
            format!("abs.{name} %error_{name}, {value};\n\tsetp.{comparison}.and.{name} %safe, %error_{name}, {bound}, %safe")
        })
    }
}

/// Divisions that have yet to be placed, and the instructions that must follow them.
#[derive(Default)]
struct Group {
    divisions: Vec<Division>,
    following: Vec<Line>,
    /// The registers that all those write, and that they name.
    written: HashSet<String>,
    named: HashSet<String>,
}

/// The registers that an instruction writes, and all that it names, if it is plain arithmetic.
fn registers(line: &Line) -> Option<[Vec<String>; 2]> {
    let (name, operands) = line.statement().filter(|_| !line.is_inline)?;
    let is_plain = ARITHMETIC.contains(&name.split('.').next()?) && !name.contains(".cc");
    let (first, _) = operands.split_once(if operands.starts_with('{') { '}' } else { ',' }).filter(|_| is_plain)?;
    Some([first, operands].map(|text| words(text).filter(|word| word.starts_with('%')).map(str::to_owned).collect()))
}

impl Group {
    fn must_precede(&self, [written, named]: &[Vec<String>; 2]) -> bool {
        named.iter().any(|register| self.written.contains(register))
            || written.iter().any(|register| self.named.contains(register))
    }

    fn note(&mut self, [written, named]: [Vec<String>; 2]) {
        self.written.extend(written);
        self.named.extend(named);
    }

    fn place(&mut self, lines: &mut Vec<Line>) {
        let Self { divisions, following, .. } = std::mem::take(self);
        let label = (divisions.len() > 1).then(|| format!("$L__divided_{}", lines.len()));
        if let Some(label) = &label {
            let mut seen = HashSet::new();
            let tests = divisions.iter().flat_map(Division::tests).filter(|test| seen.insert(test.clone()));
            let chains = divisions.iter().flat_map(Division::chain).chain(["mov.pred %safe, 1".to_owned()]);
            let all = chains.chain(tests).chain([format!("@%safe bra {label}")]);
            lines.extend(all.map(|text| Line::new(format!("\t{text};"))));
        }
        lines.extend(divisions.into_iter().map(|division| division.written));
        lines.extend(label.map(|label| Line::new(format!("{label}:"))));
        lines.extend(following);
    }
}

pub(super) fn group(item: &mut Item) {
    if item.lines.extract_if(.., |line| line.text.trim() == REQUEST).count() == 0 {
        return;
    }
    let (mut group, count) = (Group::default(), item.lines.len());
    for line in std::mem::take(&mut item.lines) {
        let Some(registers) = registers(&line) else {
            if !line.is_location() {
                group.place(&mut item.lines);
            }
            item.lines.push(line);
            continue;
        };
        match (Division::of(&line), group.must_precede(&registers)) {
            (Some(division), is_dependent) => {
                if is_dependent {
                    group.place(&mut item.lines);
                }
                group.note(registers);
                group.divisions.push(division);
            }
            (None, true) => {
                group.note(registers);
                group.following.push(line);
            }
            (None, false) => item.lines.push(line),
        }
        if group.divisions.iter().any(|division| group.divisions.len() >= division.float.most_in_a_group) {
            group.place(&mut item.lines);
        }
    }
    if item.lines.len() > count {
        item.declare(".reg .pred %safe;");
        item.declare(".reg .b32 %negated_f32, %inverse_f32, %error_f32;");
        item.declare(".reg .b64 %negated_f64, %inverse_f64, %error_f64;");
    }
}
