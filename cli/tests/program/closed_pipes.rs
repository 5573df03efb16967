//! A reader that goes away ends the run, unless files are still due.

use std::process::Output;

use crate::support::*;

/// Runs the program with a standard output that nobody reads.
fn unread(desk: &Desk, args: &str) -> Output {
    let (_, writer) = std::io::pipe().unwrap();
    desk.guarded_shell(&format!("exec $0 {args}")).stdout(writer).output().unwrap()
}

#[test]
fn every_command_ends_quietly() {
    let desk = Desk::new();
    desk.write("x.npy", npy(&[4], &random(4)));
    let long_runs = ["", "--every 1", "--print"].map(|options| format!("{LONG_RUN} {options}"));
    let others = ["reduce x.npy", "study divergence --quick", "bench --quick", "info", "--help"];
    for args in long_runs.iter().map(String::as_str).chain(others) {
        for json in ["", "--json"] {
            let output = unread(&desk, &format!("{args} {json}"));
            let has_message = String::from_utf8_lossy(&output.stderr).contains("gridstride:");
            assert!(output.status.success() && !has_message, "{args} {json}: {output:?}");
        }
    }
}

#[test]
fn a_reader_may_leave_during_the_run() {
    let desk = Desk::new();
    for options in ["--every 1", "--print 2>&1"] {
        let line = format!("{{ $0 {LONG_RUN} {options}; echo $? > status; }} | head -n 2");
        assert_eq!(printed(desk.guarded_shell(&line).output().unwrap()).lines().count(), 2);
        assert_eq!(desk.read("status"), b"0\n");
    }
}

#[test]
fn files_that_were_asked_for_are_still_written() {
    for (args, name) in [
        ("heat --size 9x9 --steps 50 --every 10 --output x.npy", "x.npy"),
        ("heat --size 9x9 --steps 50 --json --png x.png", "x.png"),
        ("heat --size 9x9 --steps 50 --every 10 --frames f.npy", "f-50.npy"),
        ("heat --size 900x900 --steps 1 --print --output x.npy", "x.npy"),
    ] {
        let (heard, unheard) = (Desk::new(), Desk::new());
        printed(heard.run(args));
        printed(unread(&unheard, args));
        assert!(unheard.names() == heard.names() && unheard.read(name) == heard.read(name), "{args}");
    }
    let desk = Desk::new();
    printed(unread(&desk, "study divergence --quick --svg x.svg"));
    assert!(desk.read("x.svg").trim_ascii_end().ends_with(b"</svg>"));
}

#[test]
fn a_file_that_its_reader_did_not_take_is_a_failure() {
    let desk = Desk::new();
    desk.write("x", "earlier");
    for outputs in ["--output /dev/stdout --png x", "--output x --png /dev/fd/7 7>&1 > /dev/null"] {
        assert_refused(unread(&desk, &format!("{LONG_RUN} {outputs}")), &["cannot write /dev/"]);
    }
    let cut_short =
        desk.shell("{ $0 heat --size 900x900 --steps 1 --output /dev/stdout; echo $? > status; } | head -c 1");
    assert!(String::from_utf8_lossy(&cut_short.stderr).contains("cannot write /dev/stdout"));
    assert_eq!([desk.read("status"), desk.read("x")], [&b"1\n"[..], b"earlier"]);
}

#[test]
fn a_closed_pipe_hides_no_failure() {
    let desk = Desk::new();
    assert_refused(unread(&desk, "heat --r 9"), &["unstable"]);
    assert_refused(desk.shell("$0 heat --size 3x3 > /dev/full"), &["standard output"]);
}
