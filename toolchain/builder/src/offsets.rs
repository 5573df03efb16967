//! LLVM's pass that takes constants out of indices assumes that a narrow signed index does not wrap.
//! The pass is worth up to 5% in a matrix product, so it is turned off only for code that has such an index.

use std::collections::HashSet;

pub(crate) const PASS_OFF: &str = "-Cllvm-args=-disable-separate-const-offset-from-gep";

/// Whether any address in LLVM's code has an index such as `i.wrapping_add(1) as isize`.
pub(crate) fn has_wrapping_index(llvm: &str) -> bool {
    crate::ptx::llvm_functions(llvm).any(|(_, body)| {
        let lines: Vec<Vec<&str>> =
            body.lines().map(|line| line.split([' ', ',']).filter(|word| !word.is_empty()).collect()).collect();
        let results = |is_it: &dyn Fn(&[&str]) -> bool| -> HashSet<&str> {
            lines
                .iter()
                .filter(|words| words.get(1) == Some(&"=") && is_it(&words[2..]))
                .map(|words| words[0])
                .collect()
        };
        let sums = results(&|words| words[0] == "add" && !words.contains(&"nsw") && !words.contains(&"i64"));
        let widened = results(&|words| words[0] == "sext" && words.iter().any(|word| sums.contains(word)));
        let is_wrapping = |word: &&str| sums.contains(word) || widened.contains(word);
        !results(&|words| words[0] == "getelementptr" && words.iter().any(is_wrapping)).is_empty()
    })
}

#[test]
fn only_a_narrow_sum_that_may_wrap_counts() {
    let with = |sum: &str, widen: &str| {
        has_wrapping_index(&format!(
            "\ndefine void @k() {{\n  %a = {sum} %i, 1\n  %b = {widen} i8 %a to i64\n  %c = getelementptr inbounds i32, ptr %x, i64 %b\n}}"
        ))
    };
    assert!(with("add i8", "sext") && with("add nuw i8", "sext"));
    assert!(!with("add nsw i8", "sext") && !with("add i8", "zext"));
}
