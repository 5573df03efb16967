use super::finish;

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
