use super::Shortcuts;
use crate::CudaBuilderError;

fn finish(ptx: &str, llvm: &str, unshared: &[String]) -> Result<String, CudaBuilderError> {
    super::finish(ptx, llvm, unshared, Shortcuts::default())
}

/// The instructions and labels that a kernel ends up with. Both lists have `; ` between their items.
fn rewritten(body: &str, llvm: &str, shortcuts: Shortcuts) -> String {
    let line = |text: &str| match text.strip_prefix("asm ") {
        Some(text) => inline(&format!("{text};")),
        None if text.ends_with(':') => format!("{text}\n"),
        None => format!("\t{text};\n"),
    };
    let ptx = super::finish(&kernel(&body.split("; ").map(line).collect::<String>()), llvm, &[], shortcuts).unwrap();
    let lines = ptx.split_once("\n{\n").unwrap().1.lines().map(|line| line.trim().trim_end_matches(';'));
    lines.filter(|line| !line.starts_with(['.', '}'])).collect::<Vec<_>>().join("; ")
}

fn plainly(body: &str) -> String {
    rewritten(body, "", Shortcuts::default())
}

fn kernel(body: &str) -> String {
    format!(
        ".version 7.1\n.target sm_70\n.address_size 64\n.visible .entry k(\n\t.param .u64 k_param_0\n)\n{{\n{body}\n}}\n"
    )
}

fn inline(text: &str) -> String {
    format!("\t// begin inline asm\n\t{text}\n\t// end inline asm\n")
}

fn function(name: &str, body: &str) -> String {
    format!(".func  (.param .b32 func_retval0) {name}(\n\t.param .b32 {name}_param_0\n)\n{{\n{body}\n}}\n")
}

fn note(ptx: &str) -> String {
    let ptx = finish(ptx, "", &[]).unwrap();
    ptx.lines().find_map(|line| line.strip_prefix("// gridstride kernel k ")).unwrap().to_owned()
}

#[test]
fn requests_become_declarations_and_bounds() {
    let requests = ["bounds 64 0", "stamp code=5", "shared 16 a %r1", "shared 32 b %r2", "shared 16 a %r3"];
    let source = kernel(&requests.map(|request| inline(&format!("// gridstride {request}"))).concat());
    let ptx = finish(&(source.clone() + &function("a", "\tret;")), "", &[]).unwrap();
    assert!(ptx.contains(")\n.maxntid 64\n{") && !ptx.contains(".minnctapersm") && !ptx.contains(".func"), "{ptx}");
    assert!(ptx.contains("shared$0[16];") && ptx.contains("shared$1[32];") && ptx.contains("%r3, shared$0;"), "{ptx}");
    assert_eq!(note(&source), "code=5 shared=48");
}

#[test]
fn each_atom_gets_the_ordering_of_its_kind_in_its_function() {
    let llvm = "\ndefine void @k(ptr %x) {\n  %0 = atomicrmw xchg ptr %x, i32 1 acquire, align 4\n  \
                %1 = atomicrmw sub ptr %x, i32 1 release, align 4\n  %2 = atomicrmw or ptr %x, i32 1 monotonic, align 4\n  \
                %3 = atomicrmw umax ptr %x, i32 1 seq_cst, align 4\n}\n\
                define void @other(ptr %x) {\n  %0 = atomicrmw or ptr %x, i32 1 seq_cst, align 4\n}";
    let atoms =
        ["exch.b32", "add.u32", "or.b32", "max.u32"].map(|name| format!("\tatom.global.{name} \t%r1, [%rd1], 1;\n"));
    let ptx = finish(&kernel(&(atoms.concat() + &inline("atom.add.u32 %r2, [%rd1], %r3;"))), llvm, &[]).unwrap();
    let found = ptx.lines().map(str::trim).filter(|line| line.starts_with("atom") || line.starts_with("fence"));
    assert_eq!(
        found.map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>(),
        [
            "atom.acquire.global.exch.b32",
            "atom.release.global.add.u32",
            "atom.global.or.b32",
            "fence.sc.gpu;",
            "atom.acq_rel.global.max.u32",
            "atom.add.u32"
        ]
    );
}

#[test]
fn no_atom_reaches_local_memory() {
    let finished = |atom: &str| finish(&kernel(atom), "", &[]).unwrap();
    assert!(!finished("\tatom.acq_rel.sys.local.cas.b32 \t%r1, [%rd1], 2, 3;").contains("atom"));
    let ptx = finished("\tatom.add.u64 \t%rd2, [%rd1+8], 1;");
    assert!(ptx.contains("isspacep.local %is_local, %rd1;\n\t@!%is_local atom.add.u64 %rd2, [%rd1+8], 1;"), "{ptx}");
}

#[test]
fn only_a_remainder_becomes_a_call() {
    let exact = ".visible ".to_owned() + &function("gridstride_remainder_f32", "\tret;");
    let plain = "\tfma.rn.f32 \t%r7, %r1, %r2, %r1;";
    let remainder = "\tcvt.rzi.f32.f32 \t%r4, %r3;\n\tneg.f32 \t%r5, %r4;\n\tfma.rn.f32 \t%r6, %r5, %r2, %r1;\n";
    let ptx = finish(&(kernel(&format!("{remainder}{plain}")) + &exact), "", &[]).unwrap();
    assert!(ptx.contains("[x], %r1;") && ptx.contains("[y], %r2;") && ptx.matches("fma").count() == 1, "{ptx}");
    assert!(!finish(&(kernel(plain) + &exact), "", &[]).unwrap().contains("remainder"));
}

#[test]
fn notes_tell_what_a_kernel_reaches() {
    let call =
        |name: &str| format!("\t.local .align 4 .b8 \t__local_depot0[10];\n\tcall.uni (retval0), {name}, (param0);");
    let with = |b_calls: &str| kernel(&call("a")) + &function("a", &call("b")) + &function("b", &call(b_calls));
    assert_eq!(note(&with("a")), "shared=0 recurses=30");
    assert_eq!(note(&with("%rd4")), "shared=0 indirect=30");
    assert_eq!(
        note(&(with("malloc") + ".extern .func  (.param .b64 func_retval0) malloc\n(\n)\n;\n")),
        "shared=0 heap"
    );
    assert_eq!(note(&(kernel("\tret;") + &function("a", &call("a")))), "shared=0");
}

#[test]
fn only_kernels_that_share_a_variable_or_use_addresses_share_a_part() {
    let uses = ["table", "table", "counter", "counter", "f", "%rd1"];
    let body = |name: &str| {
        if name.starts_with('%') { format!("\tcall {name}, ();") } else { format!("\tmov.b64 %rd1, {name};") }
    };
    let kernels = uses.iter().enumerate().map(|(i, name)| format!(".visible .entry k{i}()\n{{\n{}\n}}\n", body(name)));
    let data = ".global .align 4 .u32 table;\n.global .align 4 .u32 counter;\n".to_owned() + &function("f", "\tret;");
    let llvm = "@table = internal constant i32 1\n@counter = internal global i32 0";
    let ptx = finish(&kernels.fold(data, |text, kernel| text + &kernel), llvm, &[]).unwrap();
    let marks: Vec<&str> = ptx.lines().filter_map(|line| line.strip_prefix("// gridstride in ")).collect();
    assert_eq!(marks, ["0 1", "2", "3", "0", "1", "2", "2", "3", "3"]);
    assert_eq!(ptx.matches(" state").count(), 2);
}

#[test]
fn unresolved_symbols_are_named() {
    let ptx =
        kernel("") + ".extern .func  (.param .b32 func_retval0) rand\n()\n;\n.extern .global .align 4 .b8 table[4];\n";
    assert!(finish(&ptx, "", &[]).unwrap_err().to_string().contains("`rand`, `table`"));
}

const SHARED: &str = "asm cvta.shared.u64 %rd1, %rd0";

#[test]
fn a_shared_pointer_is_followed_in_32_bits() {
    let body =
        format!("{SHARED}; ld.global.b64 %rd2, [%rd9]; add.s64 %rd3, %rd2, %rd1; ld.volatile.b32 %r1, [%rd3+-4]");
    assert_eq!(
        plainly(&body),
        "cvt.u32.u64 %narrow_a, %rd0; mov.s32 %twin_rd1, %narrow_a; cvta.shared.u64 %rd1, %rd0; \
         ld.global.b64 %rd2, [%rd9]; cvt.u32.u64 %narrow_a, %rd2; add.s32 %twin_rd3, %narrow_a, %twin_rd1; \
         add.s64 %rd3, %rd2, %rd1; ld.volatile.shared.b32 %r1, [%twin_rd3+-4]"
    );
}

#[test]
fn a_comment_hides_no_operand() {
    let body = inline("cvta.shared.u64 %rd1, %rd0;\n\tmov.u64 %rd2, %rd1; // a copy") + "\tst.b32 [%rd2], 0;";
    assert!(finish(&kernel(&body), "", &[]).unwrap().contains("mov.s32 %twin_rd2, %twin_rd1;"));
}

#[test]
fn a_pointer_of_doubtful_origin_stays_generic() {
    let doubtful = [
        "ld.param.b64 %rd2, [k_param_0]; selp.b64 %rd3, %rd1, %rd2, %p1",
        "mov.b64 %rd3, %rd1; cvta.local.u64 %rd3, %SPL",
        "ld.shared.b64 %rd3, [%r1]",
        "ld.shared.v2.b32 {%r1, %r2}, [%r3]; mov.b64 %rd3, {%r1, %r2}",
        "and.b64 %rd3, %rd1, -16",
        "asm add.u64 t, %rd1, 15; asm and.b64 %rd2, t, -16; ld.param.b64 %rd4, [k_param_0]; add.s64 %rd3, %rd2, %rd4",
        "asm cvta.shared.u64 %rd3, mine",
        "ld.shared.b64 %rd2, [%r1]; sub.s64 %rd4, %rd1, %rd2; ld.param.b64 %rd5, [k_param_0]; add.s64 %rd3, %rd5, %rd4",
        "cvta.global.u64 %rd2, a; neg.s64 %rd4, %rd2; add.s64 %rd5, %rd2, %rd4; ld.shared.b64 %rd6, [%r1]; add.s64 %rd3, %rd6, %rd5",
        "ld.param.b64 %rd2, [k_param_0]; sub.s64 %rd4, %rd2, %rd1; add.s64 %rd3, %rd1, %rd4",
        "mov.b64 %rd3, %rd1; asm @%p1 mov.b64 %rd3, %rd7",
    ];
    for steps in doubtful {
        assert!(plainly(&format!("{SHARED}; {steps}; st.b32 [%rd3], 0")).ends_with("st.b32 [%rd3], 0"), "{steps}");
    }
    let llvm = "\ndefine void @k() {\n  %a = add i64 %b, %c\n  %p = inttoptr i64 %a to ptr\n}";
    assert!(
        rewritten(&format!("{SHARED}; st.b32 [%rd1], 0"), llvm, Shortcuts::default()).ends_with("st.b32 [%rd1], 0")
    );
}

#[test]
fn in_a_kernel_with_no_other_memory_every_pointer_is_global() {
    let body = "ld.param.b64 %rd1, [k_param_0+8]; ld.b64 %rd2, [%rd1]; asm atom.relaxed.gpu.add.u32 %r1, [%rd2], 1";
    assert!(plainly(body).ends_with("ld.global.b64 %rd2, [%rd1]; atom.relaxed.gpu.global.add.u32 %r1, [%rd2], 1"));
}

#[test]
fn nothing_is_accessed_after_a_failed_check() {
    let (load, store, end) = ("ld.global.b32 %r1, [%rd1]", "st.shared.b32 [%r2], %r1", "ret; $L0:; trap");
    assert_eq!(
        plainly(&format!(
            "@%p1 bra $L0; {load}; @%p2 bra $L1; bra.uni $L0; $L1:; {store}; barrier.sync 0; {load}; {end}"
        )),
        format!(
            "or.pred %failed, %p1, %p1; @!%failed {load}; or.pred %failed, !%p2, %failed; @!%failed {store}; \
             @%failed trap; barrier.sync 0; {load}; {end}"
        )
    );
    let many = [load; 13].join("; ");
    assert_eq!(
        plainly(&format!("@%p1 bra $L0; @!%p2 bra $L0; {many}; {end}")),
        format!("or.pred %failed, %p1, %p1; or.pred %failed, !%p2, %failed; @%failed trap; {many}; {end}")
    );
    // Other code comes to this label too.
    let joined = format!("@%p1 bra $L1; bra.uni $L0; $L1:; {load}; @%p2 bra $L1; {end}");
    assert_eq!(plainly(&joined), joined);
}

#[test]
fn divisions_share_a_branch_unless_one_needs_another() {
    let grouped = |body: &str| plainly(&format!("// gridstride divisions\n\t{body}"));
    let (first, second) = ("div.rn.f32 %r3, %r1, %r2", "rcp.rn.f32 %r6, %r5");
    let (user, other) = ("add.rn.f32 %r4, %r3, %r3", "add.rn.f32 %r5, %r1, %r2");
    let body = format!("{first}; {user}; {other}; {second}; ret");
    let found = grouped(&body);
    let (chains, rest) = found.split_once("; @%safe bra ").unwrap();
    let label = rest.split_once(';').unwrap().0;
    assert!(chains.starts_with(other) && chains.matches("rcp.approx").count() == 2, "{found}");
    assert_eq!(rest, format!("{label}; {first}; {second}; {label}:; {user}; ret"));
    assert_eq!(plainly(&body), body);

    for between in ["add.rn.f32 %r5, %r3, %r3", "st.shared.b32 [%r2], %r3", "$L1:"] {
        let body = format!("{first}; {between}; {second}; ret");
        assert_eq!(grouped(&body), body);
    }
}

#[test]
fn wide_constants_go_to_a_table_if_there_is_room() {
    let fma = "fma.rn.f64 %rd1, %rd2, 0d3FF0000000000001, 0d3FF0000000000000";
    assert_eq!(
        plainly(fma),
        "ld.const.f64 %constant0, [gridstride_f64s+0]; fma.rn.f64 %rd1, %rd2, %constant0, 0d3FF0000000000000"
    );
    let full = kernel(&format!("\t{fma};")) + ".visible .const .align 16 .b8 constant_1[65536];\n";
    assert!(finish(&full, "", &[]).unwrap().contains(fma));
}

#[test]
fn each_shortcut_changes_only_its_own_instructions() {
    let body = "mul.rn.f32 %r1, %r0, %r0; sub.rn.f64 %rd1, %rd0, %rd0; mul.rn.f32 %r2, %r0, %r0; asm add.rn.f32 %r3, %r2, %r2; \
                div.rn.f32 %r4, %r0, %r0; sqrt.rn.f32 %r5, %r0; cvt.rn.f32.f64 %r6, %rd0; setp.lt.f32 %p1, %r0, %r0";
    let changes = |choose: fn(&mut Shortcuts) -> &mut bool| {
        let mut shortcuts = Shortcuts::default();
        *choose(&mut shortcuts) = true;
        let (before, after) = (plainly(body), rewritten(body, "", shortcuts));
        let changed = std::iter::zip(before.split(' '), after.split(' ')).filter(|(before, after)| before != after);
        changed.map(|(_, after)| after).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(changes(|it| &mut it.contraction), "mul.f32 sub.f64");
    assert_eq!(changes(|it| &mut it.division), "div.full.f32");
    assert_eq!(changes(|it| &mut it.square_root), "sqrt.approx.f32");
    assert_eq!(
        changes(|it| &mut it.flush_to_zero),
        "mul.rn.ftz.f32 mul.rn.ftz.f32 div.rn.ftz.f32 sqrt.rn.ftz.f32 cvt.rn.ftz.f32.f64 setp.lt.ftz.f32"
    );
}
