//! Names the construct behind a death of LLVM, which gives no source line.

/// A mark of each construct in LLVM's code, and what to tell its author.
const KNOWN: [(&[&str], &str); 2] = [
    (
        &["@llvm.fptosi.sat.i128", "@llvm.fptoui.sat.i128"],
        "casts a float to a 128-bit integer, as in `f64 as i128` or `f32 as u128`. Cast to 64 bits first, \
         or use `to_int_unchecked`",
    ),
    (&["fence syncscope(\"singlethread\")"], "calls `compiler_fence`. Use `thread::block_fence`"),
];

pub(crate) fn is_in_back_end(log: &str) -> bool {
    log.contains("LLVM ERROR")
}

pub(crate) fn explain(log: &str, llvm: &str) -> String {
    let mut found = Vec::new();
    for (name, body) in crate::ptx::llvm_functions(llvm) {
        for (_, advice) in KNOWN.iter().filter(|(marks, _)| marks.iter().any(|mark| body.contains(mark))) {
            found
                .push(format!("error: `{:#}`, or a function that it calls, {advice}.", rustc_demangle::demangle(name)));
        }
    }
    let said = log.lines().find(|line| is_in_back_end(line)).unwrap_or_default();
    match found.is_empty() {
        true => format!("error: the kernels use something that LLVM cannot compile for a GPU.\n{log}"),
        false => format!("{}\nLLVM cannot compile that for a GPU ({said}).", found.join("\n")),
    }
}
