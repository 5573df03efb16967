//! Outputs that are standard output, another open file, or a file that one of those is redirected to.

use crate::support::*;

const HEAT: &str = "$0 heat --size 5x5 --steps 4 --every 2";

#[test]
fn an_open_file_is_written_where_the_shell_left_it() {
    let desk = Desk::new();
    printed(desk.shell(&format!("{HEAT} --output field --png picture && ln -s /dev/stdout link")));
    for (flag, name) in [("--output", "field"), ("--png", "picture")] {
        let expected = [b"before\n", &desk.read(name)[..], b"after\n"].concat();
        for path in ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link", "/dev/fd/7 7>&1"] {
            let run = format!("{HEAT} {flag} {path}");
            for line in [
                format!("{{ echo before; {run}; echo after; }} > all"),
                format!("echo before > all; {{ {run}; }} >> all; echo after >> all"),
                format!("{{ echo before; {run}; echo after; }} | cat > all"),
            ] {
                let output = desk.shell(&line);
                assert!(desk.read("all") == expected, "{line}: {output:?}");
                assert!(String::from_utf8_lossy(&output.stderr).contains("sum_squares"), "{line}: {output:?}");
            }
        }
    }
}

#[test]
fn another_descriptor_leaves_standard_output_free() {
    let desk = Desk::new();
    let line =
        format!("{HEAT} --output field > /dev/null; echo before > all; {HEAT} --json --output /dev/fd/7 7>> all");
    assert!(printed(desk.shell(&line)).starts_with('{'));
    assert_eq!(desk.read("all"), [b"before\n", &desk.read("field")[..]].concat());
}

#[test]
fn a_chart_on_standard_output_comes_alone() {
    let desk = Desk::new();
    let output = desk.shell("echo before > all; $0 study divergence --quick --svg /dev/stdout >> all");
    let all = String::from_utf8(desk.read("all")).unwrap();
    assert!(all.starts_with("before\n<svg") && all.trim_end().ends_with("</svg>"), "{all}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("microseconds"));
}

#[test]
fn a_file_shares_its_stream_with_nothing() {
    let desk = Desk::new();
    for (args, words) in [
        ("heat --output /dev/stdout --json", "--json"),
        ("heat --png /dev/fd/1 --print", "--print"),
        ("heat --output /dev/stdout --png /proc/self/fd/1", "same file"),
        ("heat --output /dev/stderr", "standard error"),
        ("study divergence --svg /dev/stdout --json", "--json"),
    ] {
        let output = desk.run(args);
        assert!(output.stdout.is_empty());
        assert_refused(output, &[words]);
    }
    let merged = desk.shell("$0 heat --output /dev/stdout 2>&1");
    assert!(!merged.status.success() && String::from_utf8(merged.stdout).unwrap().contains("standard error"));
}

#[test]
fn a_file_that_is_redirected_to_is_not_replaced() {
    let (desk, field) = (Desk::new(), npy(&[4], &random(4)));
    desk.write("f-2.npy", &field);
    printed(desk.shell("ln -s f-2.npy link; ln f-2.npy hard"));
    for (args, words) in [
        ("heat --output f-2.npy >> f-2.npy", "standard output"),
        ("heat --png link >> hard", "standard output"),
        ("heat --steps 4 --every 2 --frames f.npy >> link", "standard output"),
        ("study divergence --svg link >> f-2.npy", "standard output"),
        ("heat --output /dev/fd/7 --png link 7>> f-2.npy", "same file"),
        ("heat --input hard --output /dev/stdout >> f-2.npy", "--input"),
        ("heat --input /dev/stdin --png link < f-2.npy", "--input"),
    ] {
        assert_refused(desk.shell(&format!("$0 {args}")), &[words]);
        assert_eq!((desk.read("f-2.npy"), desk.names().len()), (field.clone(), 3), "{args}");
    }
    assert!(!desk.shell("echo before > log; $0 heat --output log 2>> log").status.success());
    assert!(desk.read("log").starts_with(b"before\ngridstride: --output log"));

    printed(desk.shell("$0 heat --input /dev/stdin --output f-2.npy < f-2.npy"));
    assert_ne!(desk.read("f-2.npy"), field);
}

#[test]
fn a_descriptor_that_cannot_be_written_is_found_before_the_run() {
    let (desk, field) = (Desk::new(), npy(&[4], &random(4)));
    desk.write("in.npy", &field);
    // Descriptor 3 is where the program opens its input.
    for (output, words) in
        [("/dev/stdin < in.npy", "only for reading"), ("/dev/fd/999", "not open"), ("/dev/fd/3 3>&-", "not open")]
    {
        let line = format!("$0 heat --device cpu --input in.npy --steps 99999999999 --output {output}");
        assert_refused(desk.guarded_shell(&line).output().unwrap(), &["cannot write", words]);
        assert_eq!(desk.read("in.npy"), field);
    }
}
